# Written by `npm run generate`.
# No part of the component: apply it to the cluster that holds the objects. See docs/relay.md.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: work
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: work
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: zeroloop:work:objects
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: work
rules:
  - apiGroups:
      - multicluster.x-k8s.io
    resources:
      - works
    verbs:
      - get
      - list
      - patch
  - apiGroups:
      - multicluster.x-k8s.io
    resources:
      - works/status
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
kind: RoleBinding
metadata:
  name: zeroloop:work:objects
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: work
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: zeroloop:work:objects
subjects:
  - kind: ServiceAccount
    name: work
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: zeroloop:work:relay
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: work
rules:
  - apiGroups:
      - multicluster.x-k8s.io
    resources:
      - works
    verbs:
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: zeroloop:work:relay
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: work
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: zeroloop:work:relay
subjects:
  - kind: ServiceAccount
    name: work
