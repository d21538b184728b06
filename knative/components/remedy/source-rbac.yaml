# Written by `npm run generate`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zeroloop:remedy:source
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
  name: zeroloop:remedy:source
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: remedy
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: zeroloop:remedy:source
subjects:
  - kind: ServiceAccount
    name: zeroloop.source
    namespace: zeroloop
