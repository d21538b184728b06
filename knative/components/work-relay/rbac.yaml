# Written by `npm run generate`.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: work
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: work
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zeroloop:work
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
  - apiGroups:
      - multicluster.x-k8s.io
    resources:
      - appliedworks
    verbs:
      - get
      - list
      - create
      - patch
      - delete
  - apiGroups:
      - multicluster.x-k8s.io
    resources:
      - appliedworks/status
    verbs:
      - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: zeroloop:work
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: work
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: zeroloop:work
subjects:
  - kind: ServiceAccount
    name: work
    namespace: zeroloop
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: work:alarms
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: work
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
  name: work:alarms
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: work
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: work:alarms
subjects:
  - kind: ServiceAccount
    name: work
    namespace: zeroloop
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zeroloop:work:workloads
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: work
rules:
  - apiGroups:
      - ""
    resources:
      - configmaps
      - namespaces
      - persistentvolumeclaims
      - pods
      - secrets
      - serviceaccounts
      - services
    verbs:
      - get
      - create
      - patch
      - delete
  - apiGroups:
      - apps
    resources:
      - daemonsets
      - deployments
      - replicasets
      - statefulsets
    verbs:
      - get
      - create
      - patch
      - delete
  - apiGroups:
      - autoscaling
    resources:
      - horizontalpodautoscalers
    verbs:
      - get
      - create
      - patch
      - delete
  - apiGroups:
      - batch
    resources:
      - cronjobs
      - jobs
    verbs:
      - get
      - create
      - patch
      - delete
  - apiGroups:
      - networking.k8s.io
    resources:
      - ingresses
      - networkpolicies
    verbs:
      - get
      - create
      - patch
      - delete
  - apiGroups:
      - policy
    resources:
      - poddisruptionbudgets
    verbs:
      - get
      - create
      - patch
      - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: zeroloop:work:workloads
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: work
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: zeroloop:work:workloads
subjects:
  - kind: ServiceAccount
    name: work
    namespace: zeroloop
