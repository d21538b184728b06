# The job waits for its settings. Neither needs a running pod to be healthy.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: reports
  namespace: default
spec:
  components:
    - name: report-settings
      type: settings
      properties:
        values: { FORMAT: pdf, RECIPIENT: team@example.com }
    - name: report-job
      type: nightly-job
      dependsOn: [report-settings]
      properties: { image: example.com/report:1.0, hour: 3 }
      traits:
        - type: env-from
          properties: { settings: report-settings }
