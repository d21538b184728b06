# Written by `npm run generate`.
# A Job cannot be changed, so an upgrade needs a new one. Kustomize hashes only ConfigMaps' names: each Job takes
# the name of a ConfigMap that is never applied, and that holds the image and a digest of the manifests.
images:
  - kind: ConfigMap
    path: data/image
nameReference:
  - kind: ConfigMap
    version: v1
    fieldSpecs:
      - kind: Job
        path: metadata/name
