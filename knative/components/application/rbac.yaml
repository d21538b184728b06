# Written by `npm run generate`.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: application
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: application
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zeroloop:application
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
      - patch
  - apiGroups:
      - apps
    resources:
      - deployments
    verbs:
      - get
  - apiGroups:
      - apps
    resources:
      - statefulsets
    verbs:
      - get
  - apiGroups:
      - apps
    resources:
      - daemonsets
    verbs:
      - get
  - apiGroups:
      - batch
    resources:
      - jobs
    verbs:
      - get
  - apiGroups:
      - core.oam.dev
    resources:
      - resourcetrackers
    verbs:
      - get
      - list
      - create
      - patch
      - delete
  - apiGroups:
      - core.oam.dev
    resources:
      - componentdefinitions
    verbs:
      - get
      - list
  - apiGroups:
      - core.oam.dev
    resources:
      - traitdefinitions
    verbs:
      - get
      - list
  - apiGroups:
      - core.oam.dev
    resources:
      - policydefinitions
    verbs:
      - get
      - list
  - apiGroups:
      - core.oam.dev
    resources:
      - applications/status
    verbs:
      - patch
  - apiGroups:
      - core.oam.dev
    resources:
      - componentdefinitions/status
    verbs:
      - patch
  - apiGroups:
      - core.oam.dev
    resources:
      - traitdefinitions/status
    verbs:
      - patch
  - apiGroups:
      - core.oam.dev
    resources:
      - policydefinitions/status
    verbs:
      - patch
  - apiGroups:
      - core.oam.dev
    resources:
      - definitionrevisions
    verbs:
      - get
      - list
      - create
  - apiGroups:
      - core.oam.dev
    resources:
      - workloaddefinitions
    verbs:
      - get
  - apiGroups:
      - core.oam.dev
    resources:
      - workflowstepdefinitions
    verbs:
      - get
  - apiGroups:
      - core.oam.dev
    resources:
      - workflows
    verbs:
      - get
  - apiGroups:
      - core.oam.dev
    resources:
      - policies
    verbs:
      - get
  - apiGroups:
      - cluster.open-cluster-management.io
    resources:
      - managedclusters
    verbs:
      - list
  - apiGroups:
      - core.oam.dev
    resources:
      - applicationrevisions
    verbs:
      - get
      - list
      - create
      - delete
  - apiGroups:
      - core.oam.dev
    resources:
      - applicationrevisions/status
    verbs:
      - patch
  - apiGroups:
      - ""
    resources:
      - configmaps
    verbs:
      - get
      - create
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
  name: zeroloop:application
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: application
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: zeroloop:application
subjects:
  - kind: ServiceAccount
    name: application
    namespace: zeroloop
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: application:alarms
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: application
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
  name: application:alarms
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: application
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: application:alarms
subjects:
  - kind: ServiceAccount
    name: application
    namespace: zeroloop
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: zeroloop:application:vela-system
  namespace: vela-system
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: application
rules:
  - apiGroups:
      - ""
    resources:
      - secrets
    verbs:
      - get
      - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: zeroloop:application:vela-system
  namespace: vela-system
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: application
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: zeroloop:application:vela-system
subjects:
  - kind: ServiceAccount
    name: application
    namespace: zeroloop
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zeroloop:application:workloads
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: application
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
  - apiGroups:
      - ""
    resources:
      - configmaps
      - namespaces
      - persistentvolumeclaims
      - pods
      - serviceaccounts
      - services
    verbs:
      - list
  - apiGroups:
      - apps
    resources:
      - daemonsets
      - deployments
      - replicasets
      - statefulsets
    verbs:
      - list
  - apiGroups:
      - autoscaling
    resources:
      - horizontalpodautoscalers
    verbs:
      - list
  - apiGroups:
      - batch
    resources:
      - cronjobs
      - jobs
    verbs:
      - list
  - apiGroups:
      - networking.k8s.io
    resources:
      - ingresses
      - networkpolicies
    verbs:
      - list
  - apiGroups:
      - policy
    resources:
      - poddisruptionbudgets
    verbs:
      - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: zeroloop:application:workloads
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: application
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: zeroloop:application:workloads
subjects:
  - kind: ServiceAccount
    name: application
    namespace: zeroloop
