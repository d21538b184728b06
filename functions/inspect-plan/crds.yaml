# Stand-ins for the sandbox and the tests. On a real cluster, KubeEye installs its own CRDs.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: inspectplans.kubeeye.kubesphere.io
spec:
  group: kubeeye.kubesphere.io
  scope: Cluster
  names: { kind: InspectPlan, plural: inspectplans }
  versions:
    - name: v1alpha2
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
                one: { type: string, format: date-time }
                schedule: { type: string }
                suspend: { type: boolean }
                timeout: { type: string }
                maxTasks: { type: integer }
                kubeConfig: { type: string }
                ruleNames:
                  type: array
                  items:
                    type: object
                    properties:
                      name: { type: string }
                      nodeName: { type: string }
                      nodeSelector: { type: object, additionalProperties: { type: string } }
                clusterName:
                  type: array
                  items: { type: object, properties: { name: { type: string }, provider: { type: string } } }
            status:
              type: object
              properties:
                lastScheduleTime: { type: string, format: date-time }
                nextScheduleTime: { type: string, format: date-time }
                lastTaskName: { type: string }
                lastTaskStatus: { type: string }
                lastTaskStartTime: { type: string, format: date-time }
                lastTaskEndTime: { type: string, format: date-time }
                TaskNames:
                  type: array
                  items: { type: object, properties: { name: { type: string }, taskStatus: { type: string } } }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: inspecttasks.kubeeye.kubesphere.io
spec:
  group: kubeeye.kubesphere.io
  scope: Cluster
  names: { kind: InspectTask, plural: inspecttasks }
  versions:
    - name: v1alpha2
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: { type: object, x-kubernetes-preserve-unknown-fields: true }
            status: { type: object, x-kubernetes-preserve-unknown-fields: true }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: inspectrules.kubeeye.kubesphere.io
spec:
  group: kubeeye.kubesphere.io
  scope: Cluster
  names: { kind: InspectRule, plural: inspectrules }
  versions:
    - name: v1alpha2
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: { type: object, x-kubernetes-preserve-unknown-fields: true }
            status: { type: object, x-kubernetes-preserve-unknown-fields: true }
