# Written by `npm run generate`.
# Knative refuses a source that lists no kind, so it is left out until a component adds one.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - shared.yaml
configurations:
  - job-names.yaml
