# Written by `npm run generate`.
# List this in place of components/remedy when the objects are in another cluster. See docs/relay.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
  - service.yaml
  - install-job.yaml
  - relay.yaml
configMapGenerator:
  - name: remedy-install
    namespace: zeroloop
    literals:
      - image=zeroloop
      - manifests=c7a0b9ea50221aa3
    options:
      annotations:
        config.kubernetes.io/local-config: "true"
