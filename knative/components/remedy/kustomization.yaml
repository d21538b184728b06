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
  - name: remedy-install
    namespace: zeroloop
    literals:
      - image=zeroloop
      - manifests=4b884777996798b9
    options:
      annotations:
        config.kubernetes.io/local-config: "true"
