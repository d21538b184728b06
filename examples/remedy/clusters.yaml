# For the sandbox, which also applies each status. On Karmada, Clusters and their conditions come from its members.
apiVersion: cluster.karmada.io/v1alpha1
kind: Cluster
metadata:
  name: member1
spec:
  syncMode: Push
status:
  conditions:
    - type: ServiceDomainNameResolutionReady
      status: "False"
      reason: LookupFailed
      message: Service names do not resolve
      lastTransitionTime: "2026-01-01T00:00:00Z"
---
apiVersion: cluster.karmada.io/v1alpha1
kind: Cluster
metadata:
  name: member2
spec:
  syncMode: Push
status:
  conditions:
    - type: ServiceDomainNameResolutionReady
      status: "True"
      reason: LookupSucceeded
      message: Service names resolve
      lastTransitionTime: "2026-01-01T00:00:00Z"
