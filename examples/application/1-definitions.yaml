# Small definitions for this example. On a real cluster, KubeVela's built-in ones and your own work as they are.
apiVersion: core.oam.dev/v1beta1
kind: ComponentDefinition
metadata: { name: settings, namespace: default }
spec:
  workload:
    definition: { apiVersion: v1, kind: ConfigMap }
  schematic:
    cue:
      template: |
        output: {
          apiVersion: "v1"
          kind:       "ConfigMap"
          data:       parameter.values
        }
        parameter: values: [string]: string
  status:
    customStatus: |
      message: "\(len(context.output.data)) values"
---
apiVersion: core.oam.dev/v1beta1
kind: ComponentDefinition
metadata: { name: nightly-job, namespace: default }
spec:
  workload:
    definition: { apiVersion: batch/v1, kind: CronJob }
  schematic:
    cue:
      template: |
        output: {
          apiVersion: "batch/v1"
          kind:       "CronJob"
          spec: {
            schedule: "0 \(parameter.hour) * * *"
            jobTemplate: spec: template: spec: {
              restartPolicy: "Never"
              containers: [{name: context.name, image: parameter.image}]
            }
          }
        }
        parameter: {
          image: string
          hour:  *2 | int & >=0 & <24
        }
  status:
    healthPolicy: |
      isHealth: !context.output.spec.suspend
    customStatus: |
      message: "runs at \(context.output.spec.schedule)"
---
apiVersion: core.oam.dev/v1beta1
kind: TraitDefinition
metadata: { name: env-from, namespace: default }
spec:
  schematic:
    cue:
      template: |
        patch: spec: jobTemplate: spec: template: spec: {
          // +patchKey=name
          containers: [{name: context.name, envFrom: [{configMapRef: name: parameter.settings}]}]
        }
        parameter: settings: string
