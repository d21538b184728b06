# Written by `npm run generate`.
apiVersion: batch/v1
kind: Job
metadata:
  name: application-install
  namespace: zeroloop
  labels:
    app.kubernetes.io/part-of: zeroloop
    app.kubernetes.io/component: application
spec:
  activeDeadlineSeconds: 3600
  ttlSecondsAfterFinished: 60
  template:
    metadata:
      labels:
        app.kubernetes.io/part-of: zeroloop
        app.kubernetes.io/component: application
    spec:
      serviceAccountName: zeroloop.install
      enableServiceLinks: false
      restartPolicy: OnFailure
      containers:
        - name: sweep
          image: zeroloop
          command:
            - node
            - dist/install-sweep.js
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
          args:
            - --function=application
            - --url=http://application.zeroloop.svc.cluster.local
