# Written by `npm run generate`.
# List this in place of components/work when the objects are in another cluster. See docs/relay.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
  - service.yaml
  - install-job.yaml
  - relay.yaml
configMapGenerator:
  - name: work-install
    namespace: zeroloop
    literals:
      - image=zeroloop
      - manifests=755f1fdd0605ca42
    options:
      annotations:
        config.kubernetes.io/local-config: "true"
