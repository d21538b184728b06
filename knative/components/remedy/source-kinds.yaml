# Written by `npm run generate`.
# Adds the kinds, and brings the source into the output.
- op: add
  path: /spec/resources/-
  value:
    apiVersion: cluster.karmada.io/v1alpha1
    kind: Cluster
- op: add
  path: /spec/resources/-
  value:
    apiVersion: remedy.karmada.io/v1alpha1
    kind: Remedy
- op: add
  path: /metadata/annotations/config.kubernetes.io~1local-config
  value: "true"
- op: remove
  path: /metadata/annotations/config.kubernetes.io~1local-config
