# A workflow that hands a value from one step to the next, and a policy that keeps an object when the Application goes.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: archive
  namespace: default
spec:
  components:
    - name: archive-index
      type: settings
      properties:
        values: { BUCKET: archive-2030 }
  policies:
    - name: keep-the-index
      type: garbage-collect
      properties:
        rules:
          - selector: { componentNames: [archive-index] }
            strategy: never
  workflow:
    steps:
      - name: index
        type: apply-component
        properties: { component: archive-index }
        outputs: [{ name: bucket, valueFrom: output.data.BUCKET }]
      - name: announce
        type: export2config
        inputs: [{ from: bucket, parameterKey: data.BUCKET }]
        properties: { configName: archive-location }
