apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: timers.test.zeroloop.dev
spec:
  group: test.zeroloop.dev
  scope: Namespaced
  names: { kind: Timer, plural: timers }
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
