# Installed in tests and the sandbox. For a kind that another project owns, a small stand-in like this is enough.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: reminders.my-function.example.com
spec:
  group: my-function.example.com
  scope: Namespaced
  names: { kind: Reminder, plural: reminders }
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - { name: Phase, type: string, jsonPath: .status.phase }
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
