# Written by `npm run generate`.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: inspect-plan
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: inspect-plan
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zeroloop:inspect-plan
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: inspect-plan
rules:
  - apiGroups:
      - kubeeye.kubesphere.io
    resources:
      - inspectplans
    verbs:
      - get
      - list
      - patch
  - apiGroups:
      - kubeeye.kubesphere.io
    resources:
      - inspecttasks
    verbs:
      - get
      - list
      - create
      - delete
  - apiGroups:
      - kubeeye.kubesphere.io
    resources:
      - inspectrules
    verbs:
      - get
      - list
      - patch
  - apiGroups:
      - kubeeye.kubesphere.io
    resources:
      - inspectplans/status
    verbs:
      - patch
  - apiGroups:
      - kubeeye.kubesphere.io
    resources:
      - inspectplans/finalizers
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
  name: zeroloop:inspect-plan
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: inspect-plan
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: zeroloop:inspect-plan
subjects:
  - kind: ServiceAccount
    name: inspect-plan
    namespace: zeroloop
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: inspect-plan:alarms
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: inspect-plan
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
  name: inspect-plan:alarms
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: inspect-plan
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: inspect-plan:alarms
subjects:
  - kind: ServiceAccount
    name: inspect-plan
    namespace: zeroloop
