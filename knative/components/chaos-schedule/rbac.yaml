# Written by `npm run generate`.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: chaos-schedule
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: chaos-schedule
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zeroloop:chaos-schedule
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: chaos-schedule
rules:
  - apiGroups:
      - litmuschaos.io
    resources:
      - chaosschedules
    verbs:
      - get
      - list
      - patch
  - apiGroups:
      - litmuschaos.io
    resources:
      - chaosengines
    verbs:
      - get
      - list
      - create
      - patch
      - delete
  - apiGroups:
      - litmuschaos.io
    resources:
      - chaosschedules/finalizers
    verbs:
      - update
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - get
      - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: zeroloop:chaos-schedule
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: chaos-schedule
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: zeroloop:chaos-schedule
subjects:
  - kind: ServiceAccount
    name: chaos-schedule
    namespace: zeroloop
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: chaos-schedule:alarms
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: chaos-schedule
rules:
  - apiGroups:
      - sources.knative.dev
    resources:
      - pingsources
    verbs:
      - get
      - list
      - create
      - patch
      - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: chaos-schedule:alarms
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: chaos-schedule
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: chaos-schedule:alarms
subjects:
  - kind: ServiceAccount
    name: chaos-schedule
    namespace: zeroloop
