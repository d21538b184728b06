# Written by `npm run generate`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zeroloop:work:source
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
kind: ClusterRoleBinding
metadata:
  name: zeroloop:work:source
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: work
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: zeroloop:work:source
subjects:
  - kind: ServiceAccount
    name: zeroloop.source
    namespace: zeroloop
