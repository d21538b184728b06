# Written by `npm run generate`.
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
