# The Deployment is listed first, but its ConfigMap is in an earlier wave, and so is applied before it.
apiVersion: multicluster.x-k8s.io/v1alpha1
kind: Work
metadata:
  name: greeter
  namespace: default
spec:
  workload:
    manifests:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: { name: greeter, namespace: default }
        spec:
          selector:
            matchLabels: { app: greeter }
          template:
            metadata:
              labels: { app: greeter }
            spec:
              containers:
                - name: greeter
                  image: example.com/greeter:1.0
                  envFrom:
                    - configMapRef: { name: greeter }
      - apiVersion: v1
        kind: ConfigMap
        metadata: { name: greeter, namespace: default }
        data: { GREETING: hello }
