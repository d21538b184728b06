# Written by `npm run generate`.
apiVersion: v1
kind: Namespace
metadata:
  name: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
---
apiVersion: eventing.knative.dev/v1
kind: Broker
metadata:
  name: zeroloop
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
  annotations:
    eventing.knative.dev/broker.class: MTChannelBasedBroker
    messaging.knative.dev/async-handler: "true"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: zeroloop.source
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
---
apiVersion: sources.knative.dev/v1
kind: ApiServerSource
metadata:
  name: zeroloop
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
  annotations:
    config.kubernetes.io/local-config: "true"
spec:
  mode: Reference
  namespaceSelector: {}
  serviceAccountName: zeroloop.source
  resources: []
  sink:
    ref:
      apiVersion: eventing.knative.dev/v1
      kind: Broker
      name: zeroloop
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: zeroloop.install
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: zeroloop.install
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
rules:
  - apiGroups:
      - serving.knative.dev
    resources:
      - services
    verbs:
      - get
  - apiGroups:
      - eventing.knative.dev
    resources:
      - triggers
    verbs:
      - get
  - apiGroups:
      - sources.knative.dev
    resources:
      - apiserversources
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: zeroloop.install
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: zeroloop.install
subjects:
  - kind: ServiceAccount
    name: zeroloop.install
    namespace: zeroloop
