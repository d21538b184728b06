# Written by `npm run generate`.
# Adds the kinds, and brings the source into the output.
- op: add
  path: /spec/resources/-
  value:
    apiVersion: kubeeye.kubesphere.io/v1alpha2
    kind: InspectPlan
- op: add
  path: /spec/resources/-
  value:
    apiVersion: kubeeye.kubesphere.io/v1alpha2
    kind: InspectTask
- op: add
  path: /spec/resources/-
  value:
    apiVersion: kubeeye.kubesphere.io/v1alpha2
    kind: InspectRule
- op: add
  path: /metadata/annotations/config.kubernetes.io~1local-config
  value: "true"
- op: remove
  path: /metadata/annotations/config.kubernetes.io~1local-config
