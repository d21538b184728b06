# Written by `npm run generate`.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: remedy
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: remedy
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zeroloop:remedy
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: remedy
rules:
  - apiGroups:
      - cluster.karmada.io
    resources:
      - clusters
    verbs:
      - get
      - list
  - apiGroups:
      - remedy.karmada.io
    resources:
      - remedies
    verbs:
      - get
      - list
  - apiGroups:
      - cluster.karmada.io
    resources:
      - clusters/status
    verbs:
      - patch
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
  name: zeroloop:remedy
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: remedy
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: zeroloop:remedy
subjects:
  - kind: ServiceAccount
    name: remedy
    namespace: zeroloop
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: remedy:alarms
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: remedy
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
  name: remedy:alarms
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: remedy
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: remedy:alarms
subjects:
  - kind: ServiceAccount
    name: remedy
    namespace: zeroloop
