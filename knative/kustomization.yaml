# Written by `npm run generate`.
# Every function. One missing API group stops the event source: see docs/deploy.md to pick components.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - base
components:
  - components/application
  - components/chaos-schedule
  - components/inspect-plan
  - components/remedy
  - components/work
images:
  - name: zeroloop
    newName: zeroloop
    newTag: latest
