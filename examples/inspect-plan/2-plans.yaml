# No schedule: one task, now.
apiVersion: kubeeye.kubesphere.io/v1alpha2
kind: InspectPlan
metadata:
  name: right-now
spec:
  ruleNames:
    - name: kernel-settings
---
# One task now, then one at 02:30 each night. In between, the function sleeps and an alarm waits.
apiVersion: kubeeye.kubesphere.io/v1alpha2
kind: InspectPlan
metadata:
  name: nightly
spec:
  schedule: "TZ=Europe/Berlin 30 2 * * *"
  maxTasks: 7
  timeout: 30m
  ruleNames:
    - name: kernel-settings
---
# Quick enough to watch: an alarm wakes the function, it creates a task, and it goes back to zero.
# Tasks beyond the newest five are deleted.
apiVersion: kubeeye.kubesphere.io/v1alpha2
kind: InspectPlan
metadata:
  name: heartbeat
spec:
  schedule: "@every 15s"
  maxTasks: 5
  ruleNames:
    - name: kernel-settings
