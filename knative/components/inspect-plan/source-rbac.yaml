# Written by `npm run generate`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zeroloop:inspect-plan:source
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
      - watch
  - apiGroups:
      - kubeeye.kubesphere.io
    resources:
      - inspecttasks
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - kubeeye.kubesphere.io
    resources:
      - inspectrules
    verbs:
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: zeroloop:inspect-plan:source
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: inspect-plan
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: zeroloop:inspect-plan:source
subjects:
  - kind: ServiceAccount
    name: zeroloop.source
    namespace: zeroloop
