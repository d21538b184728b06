# Stand-ins for the sandbox and tests. Never install them on Karmada, which serves Cluster from an aggregated API.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusters.cluster.karmada.io
spec:
  group: cluster.karmada.io
  scope: Cluster
  names: { kind: Cluster, plural: clusters }
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: { status: {} }
      additionalPrinterColumns:
        - { name: Actions, type: string, jsonPath: .status.remedyActions }
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: remedies.remedy.karmada.io
spec:
  group: remedy.karmada.io
  scope: Cluster
  names: { kind: Remedy, plural: remedies }
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              properties:
                actions: { type: array, items: { type: string } }
                clusterAffinity:
                  type: object
                  properties:
                    clusterNames: { type: array, items: { type: string } }
                decisionMatches:
                  type: array
                  items:
                    type: object
                    properties:
                      clusterConditionMatch:
                        type: object
                        required: [conditionType, operator, conditionStatus]
                        properties:
                          conditionType: { type: string }
                          operator: { type: string, enum: [Equal, NotEqual] }
                          conditionStatus: { type: string }
