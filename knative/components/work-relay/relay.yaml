# Written by `npm run generate`.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: work-relay
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: work
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/part-of: zeroloop
      app.kubernetes.io/component: work
      app.kubernetes.io/name: relay
  template:
    metadata:
      labels:
        app.kubernetes.io/part-of: zeroloop
        app.kubernetes.io/component: work
        app.kubernetes.io/name: relay
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      containers:
        - name: relay
          image: zeroloop
          command:
            - node
            - dist/relay.js
          resources:
            requests:
              cpu: 10m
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
          args:
            - work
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
              port: 8080
          livenessProbe:
            httpGet:
              path: /health/liveness
              port: 8080
            timeoutSeconds: 5
      volumes:
        - name: objects
          secret:
            secretName: work-objects
