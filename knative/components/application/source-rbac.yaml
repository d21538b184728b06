# Written by `npm run generate`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zeroloop:application:source
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: application
rules:
  - apiGroups:
      - core.oam.dev
    resources:
      - applications
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apps
    resources:
      - deployments
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apps
    resources:
      - statefulsets
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apps
    resources:
      - daemonsets
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - batch
    resources:
      - jobs
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - core.oam.dev
    resources:
      - resourcetrackers
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - core.oam.dev
    resources:
      - componentdefinitions
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - core.oam.dev
    resources:
      - traitdefinitions
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - core.oam.dev
    resources:
      - policydefinitions
    verbs:
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: zeroloop:application:source
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: application
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: zeroloop:application:source
subjects:
  - kind: ServiceAccount
    name: zeroloop.source
    namespace: zeroloop
