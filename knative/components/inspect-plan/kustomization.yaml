# Written by `npm run generate`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
  - source-rbac.yaml
  - service.yaml
  - install-job.yaml
patches:
  - path: source-kinds.yaml
    target:
      kind: ApiServerSource
      name: zeroloop
configMapGenerator:
  - name: inspect-plan-install
    namespace: zeroloop
    literals:
      - image=zeroloop
      - manifests=19225c1e56a43388
    options:
      annotations:
        config.kubernetes.io/local-config: "true"
