# Written by `npm run generate`.
# No part of the component: apply it to the cluster that holds the objects. See docs/relay.md.
apiVersion: v1
kind: Namespace
metadata:
  name: zeroloop
---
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
  name: zeroloop:remedy:objects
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
  name: zeroloop:remedy:objects
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: remedy
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: zeroloop:remedy:objects
subjects:
  - kind: ServiceAccount
    name: remedy
    namespace: zeroloop
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zeroloop:remedy:relay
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
      - watch
  - apiGroups:
      - remedy.karmada.io
    resources:
      - remedies
    verbs:
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: zeroloop:remedy:relay
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: remedy
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: zeroloop:remedy:relay
subjects:
  - kind: ServiceAccount
    name: remedy
    namespace: zeroloop
