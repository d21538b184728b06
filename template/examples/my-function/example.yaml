apiVersion: my-function.example.com/v1
kind: Reminder
metadata:
  name: tea
  namespace: default
spec:
  after: 5s
