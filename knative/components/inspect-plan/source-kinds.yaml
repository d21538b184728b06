# Written by `npm run generate`.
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
