# Written by `npm run generate`.
# Needs at least one component, since Knative refuses a source that lists no kind.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - shared.yaml
configurations:
  - job-names.yaml
