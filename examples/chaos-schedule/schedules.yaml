# One engine, now. The schedule completes when that has finished.
apiVersion: litmuschaos.io/v1alpha1
kind: ChaosSchedule
metadata:
  name: smoke
  namespace: default
spec:
  schedule:
    now: true
  engineTemplateSpec:
    appinfo: { appns: shop, applabel: app=checkout, appkind: deployment }
    chaosServiceAccount: pod-delete
    experiments:
      - name: pod-delete
---
# At 9:30, 12:30 and 15:30 on working days in Berlin, and at once if it is created in those hours.
# In between, the function sleeps and an alarm waits.
apiVersion: litmuschaos.io/v1alpha1
kind: ChaosSchedule
metadata:
  name: office-hours
  namespace: default
  annotations:
    zeroloop.dev/timezone: Europe/Berlin
    zeroloop.dev/history-limit: "5"
    zeroloop.dev/starting-deadline: 10m
spec:
  concurrencyPolicy: Forbid
  schedule:
    repeat:
      properties:
        minChaosInterval:
          hour: { everyNthHour: 3, minuteOfTheHour: 30 }
      workHours: { includedHours: 9-17 }
      workDays: { includedDays: Mon-Fri }
  engineTemplateSpec:
    appinfo: { appns: shop, applabel: app=checkout, appkind: deployment }
    chaosServiceAccount: pod-delete
    experiments:
      - name: pod-delete
