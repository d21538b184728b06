# What to inspect. The function labels it with the plans that name it, and counts them.
apiVersion: kubeeye.kubesphere.io/v1alpha2
kind: InspectRule
metadata:
  name: kernel-settings
spec:
  sysctl:
    - name: net.ipv4.ip_forward
      rule: net.ipv4.ip_forward = 1
      level: warning
