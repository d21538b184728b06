# Written by `npm run generate`.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: application
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: application
    networking.knative.dev/visibility: cluster-local
spec:
  template:
    metadata:
      labels:
        app.kubernetes.io/part-of: zeroloop
        app.kubernetes.io/component: application
      annotations:
        autoscaling.knative.dev/min-scale: "0"
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/window: 20s
    spec:
      serviceAccountName: application
      enableServiceLinks: false
      containerConcurrency: 20
      timeoutSeconds: 130
      containers:
        - name: function
          image: zeroloop
          command:
            - node
            - dist/application.js
          resources:
            requests:
              cpu: 100m
              memory: 96Mi
            limits:
              memory: 512Mi
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
            seccompProfile:
              type: RuntimeDefault
          env:
            - name: K_SINK
              value: http://broker-ingress.knative-eventing.svc.cluster.local/zeroloop/zeroloop
          readinessProbe:
            httpGet:
              path: /health/readiness
          livenessProbe:
            httpGet:
              path: /health/liveness
            timeoutSeconds: 5
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: application
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: application
spec:
  broker: zeroloop
  filters:
    - any:
        - exact:
            function: application
        - all:
            - prefix:
                type: dev.knative.apiserver.
            - any:
                - all:
                    - exact:
                        kind: Application
                    - prefix:
                        apiversion: core.oam.dev/
                - all:
                    - exact:
                        kind: Deployment
                    - prefix:
                        apiversion: apps/
                - all:
                    - exact:
                        kind: StatefulSet
                    - prefix:
                        apiversion: apps/
                - all:
                    - exact:
                        kind: DaemonSet
                    - prefix:
                        apiversion: apps/
                - all:
                    - exact:
                        kind: Job
                    - prefix:
                        apiversion: batch/
                - all:
                    - exact:
                        kind: ResourceTracker
                    - prefix:
                        apiversion: core.oam.dev/
                - all:
                    - exact:
                        kind: ComponentDefinition
                    - prefix:
                        apiversion: core.oam.dev/
                - all:
                    - exact:
                        kind: TraitDefinition
                    - prefix:
                        apiversion: core.oam.dev/
                - all:
                    - exact:
                        kind: PolicyDefinition
                    - prefix:
                        apiversion: core.oam.dev/
            - cesql: NOT (EXISTS function)
  delivery:
    retry: 8
    backoffPolicy: exponential
    backoffDelay: PT1S
    timeout: PT180S
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: application
---
apiVersion: sources.knative.dev/v1
kind: PingSource
metadata:
  name: application-sweep
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: application
spec:
  schedule: "*/30 * * * *"
  timezone: UTC
  ceOverrides:
    extensions:
      function: application
  sink:
    ref:
      apiVersion: eventing.knative.dev/v1
      kind: Broker
      name: zeroloop
