# Written by `npm run generate`.
# Adds the kinds, and brings the source into the output.
- op: add
  path: /spec/resources/-
  value:
    apiVersion: core.oam.dev/v1beta1
    kind: Application
- op: add
  path: /spec/resources/-
  value:
    apiVersion: apps/v1
    kind: Deployment
    selector:
      matchExpressions:
        - key: app.oam.dev/name
          operator: Exists
- op: add
  path: /spec/resources/-
  value:
    apiVersion: apps/v1
    kind: StatefulSet
    selector:
      matchExpressions:
        - key: app.oam.dev/name
          operator: Exists
- op: add
  path: /spec/resources/-
  value:
    apiVersion: apps/v1
    kind: DaemonSet
    selector:
      matchExpressions:
        - key: app.oam.dev/name
          operator: Exists
- op: add
  path: /spec/resources/-
  value:
    apiVersion: batch/v1
    kind: Job
    selector:
      matchExpressions:
        - key: app.oam.dev/name
          operator: Exists
- op: add
  path: /spec/resources/-
  value:
    apiVersion: core.oam.dev/v1beta1
    kind: ResourceTracker
- op: add
  path: /spec/resources/-
  value:
    apiVersion: core.oam.dev/v1beta1
    kind: ComponentDefinition
- op: add
  path: /spec/resources/-
  value:
    apiVersion: core.oam.dev/v1beta1
    kind: TraitDefinition
- op: add
  path: /spec/resources/-
  value:
    apiVersion: core.oam.dev/v1beta1
    kind: PolicyDefinition
- op: add
  path: /metadata/annotations/config.kubernetes.io~1local-config
  value: "true"
- op: remove
  path: /metadata/annotations/config.kubernetes.io~1local-config
