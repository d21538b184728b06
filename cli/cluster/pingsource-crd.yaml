# A stand-in for Knative's PingSource, with the fields that alarms and sweeps use.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pingsources.sources.knative.dev
spec:
  group: sources.knative.dev
  scope: Namespaced
  names: { kind: PingSource, plural: pingsources }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                schedule: { type: string }
                timezone: { type: string }
                contentType: { type: string }
                data: { type: string }
                dataBase64: { type: string }
                sink: { type: object, x-kubernetes-preserve-unknown-fields: true }
                ceOverrides:
                  type: object
                  properties:
                    extensions: { type: object, additionalProperties: { type: string } }
            status: { type: object, x-kubernetes-preserve-unknown-fields: true }
