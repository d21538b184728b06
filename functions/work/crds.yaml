# Stand-ins for the sandbox and tests. On a real hub and spoke, install the Work API's own CRDs.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: works.multicluster.x-k8s.io
spec:
  group: multicluster.x-k8s.io
  scope: Namespaced
  names: { kind: Work, plural: works }
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: { status: {} }
      additionalPrinterColumns:
        - { name: Applied, type: string, jsonPath: '.status.conditions[?(@.type=="Applied")].status' }
        - { name: Available, type: string, jsonPath: '.status.conditions[?(@.type=="Available")].status' }
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                workload:
                  type: object
                  properties:
                    manifests:
                      type: array
                      items:
                        { type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true }
            status: { type: object, x-kubernetes-preserve-unknown-fields: true }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: appliedworks.multicluster.x-k8s.io
spec:
  group: multicluster.x-k8s.io
  scope: Cluster
  names: { kind: AppliedWork, plural: appliedworks }
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
