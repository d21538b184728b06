# Written by `npm run generate`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
  - service.yaml
  - install-job.yaml
  - source-rbac.yaml
configMapGenerator:
  - name: application-install
    namespace: zeroloop
    literals:
      - image=zeroloop
      - manifests=979462a938ac8d3d
    options:
      annotations:
        config.kubernetes.io/local-config: "true"
patches:
  - path: source-kinds.yaml
    target:
      kind: ApiServerSource
      name: zeroloop
