# Takes traffic away from any member cluster that cannot resolve service names.
apiVersion: remedy.karmada.io/v1alpha1
kind: Remedy
metadata:
  name: dns-outage
spec:
  decisionMatches:
    - clusterConditionMatch:
        conditionType: ServiceDomainNameResolutionReady
        operator: Equal
        conditionStatus: "False"
  actions: [TrafficControl]
