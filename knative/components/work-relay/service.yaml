# Written by `npm run generate`.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: work
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: work
    networking.knative.dev/visibility: cluster-local
spec:
  template:
    metadata:
      labels:
        app.kubernetes.io/part-of: zeroloop
        app.kubernetes.io/component: work
      annotations:
        autoscaling.knative.dev/min-scale: "0"
        autoscaling.knative.dev/max-scale: "3"
        autoscaling.knative.dev/window: 20s
    spec:
      serviceAccountName: work
      enableServiceLinks: false
      containerConcurrency: 20
      timeoutSeconds: 130
      containers:
        - name: function
          image: zeroloop
          command:
            - node
            - dist/work.js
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
            - name: ZEROLOOP_OBJECTS_KUBECONFIG
              value: /etc/zeroloop/objects/kubeconfig
            - name: ZEROLOOP_WATCH_NAMESPACES
              valueFrom:
                secretKeyRef:
                  name: work-objects
                  key: namespaces
          volumeMounts:
            - name: objects
              mountPath: /etc/zeroloop/objects
              readOnly: true
          readinessProbe:
            httpGet:
              path: /health/readiness
          livenessProbe:
            httpGet:
              path: /health/liveness
            timeoutSeconds: 5
      volumes:
        - name: objects
          secret:
            secretName: work-objects
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata:
  name: work
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: work
spec:
  broker: zeroloop
  filters:
    - exact:
        function: work
  delivery:
    retry: 8
    backoffPolicy: exponential
    backoffDelay: PT1S
    timeout: PT180S
  subscriber:
    ref:
      apiVersion: serving.knative.dev/v1
      kind: Service
      name: work
---
apiVersion: sources.knative.dev/v1
kind: PingSource
metadata:
  name: work-sweep
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: work
spec:
  schedule: "*/30 * * * *"
  timezone: UTC
  ceOverrides:
    extensions:
      function: work
  sink:
    ref:
      apiVersion: eventing.knative.dev/v1
      kind: Broker
      name: zeroloop
