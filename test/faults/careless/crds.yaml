apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: errands.test.zeroloop.dev
spec:
  group: test.zeroloop.dev
  scope: Namespaced
  names: { kind: Errand, plural: errands }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
