# Written by `npm run generate`.
apiVersion: zeroloop.dev/v1
kind: KustomizeValues
metadata:
  name: oidc
  annotations:
    config.kubernetes.io/local-config: "true"
mountPath: /var/run/secrets/zeroloop
projected:
  sources:
    - serviceAccountToken:
        audience: eventing.knative.dev/broker/zeroloop/zeroloop
        path: token
        expirationSeconds: 3600
