# Written by `npm run generate`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zeroloop:chaos-schedule:source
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
      - watch
  - apiGroups:
      - litmuschaos.io
    resources:
      - chaosengines
    verbs:
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: zeroloop:chaos-schedule:source
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: chaos-schedule
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: zeroloop:chaos-schedule:source
subjects:
  - kind: ServiceAccount
    name: zeroloop.source
    namespace: zeroloop
