# Written by `npm run generate`.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: inspect-plan
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: inspect-plan
    networking.knative.dev/visibility: cluster-local
spec:
  template:
    metadata:
      labels:
        app.kubernetes.io/part-of: zeroloop
        app.kubernetes.io/component: inspect-plan
      annotations:
        autoscaling.knative.dev/min-scale: "0"
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/window: 20s
    spec:
      serviceAccountName: inspect-plan
      enableServiceLinks: false
      containerConcurrency: 20
      timeoutSeconds: 130
      containers:
        - name: function
          image: zeroloop
          command:
            - node
            - dist/inspect-plan.js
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
  name: inspect-plan
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: inspect-plan
spec:
  broker: zeroloop
  filters:
    - any:
        - exact:
            function: inspect-plan
        - all:
            - prefix:
                type: dev.knative.apiserver.
            - any:
                - all:
                    - exact:
                        kind: InspectPlan
                    - prefix:
                        apiversion: kubeeye.kubesphere.io/
                - all:
                    - exact:
                        kind: InspectTask
                    - prefix:
                        apiversion: kubeeye.kubesphere.io/
                - all:
                    - exact:
                        kind: InspectRule
                    - prefix:
                        apiversion: kubeeye.kubesphere.io/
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
      name: inspect-plan
---
apiVersion: sources.knative.dev/v1
kind: PingSource
metadata:
  name: inspect-plan-sweep
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: inspect-plan
spec:
  schedule: "*/30 * * * *"
  timezone: UTC
  ceOverrides:
    extensions:
      function: inspect-plan
  sink:
    ref:
      apiVersion: eventing.knative.dev/v1
      kind: Broker
      name: zeroloop
