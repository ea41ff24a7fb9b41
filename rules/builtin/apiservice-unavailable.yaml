apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: apiservice-unavailable
spec:
  description: An aggregated API does not answer.
  details: |
    The APIService's Available condition is False or Unknown. Discovery then fails for every client, and no namespace can
    finish deleting. When a pod behind its Service is stuck, or that pod's node is lost, that heads the incident.
  match:
    kinds: [APIService]
  let:
    available: object.condition("Available")
    serviceName: object.spec.service.namespace + "/" + object.spec.service.name
    service: lookup("Service", object.spec.service.namespace, object.spec.service.name)
    backends: 'service == null ? [] : service.pods()'
  when: available.status in ["False", "Unknown"]
  since: '[object.metadata.creationTimestamp, available.since].max()'
  for: 15m
  summary: API {{ object.spec.group }}/{{ object.spec.version }} is unavailable
  cases:
    - when: available.reason == "ServiceNotFound"
      advice: >
        Its Service is gone. Install its server again, or delete the APIService:
        kubectl delete apiservice {{ object.metadata.name }}
    - when: available.reason in ["MissingEndpoints", "EndpointsNotFound"]
      advice: Get the pods behind its Service running and Ready.
    - when: available.reason == "ServicePortError"
      advice: Make the APIService's port one that its Service has.
    - when: available.message.contains("x509")
      advice: Renew its server's certificate, or correct the APIService's caBundle.
    - advice: Check that the control plane can reach its pods' port through firewalls and network policies, and read their logs.
  evidence:
    - 'available.reason + ": " + available.message'
  advice: "Do not leave it so: no namespace can finish deleting meanwhile."
  notes:
    - when: has(object.spec.service)
      evidence: It is served by Service {{ serviceName }}
  affects:
    - 'service != null ? service.backend() : null'
  causedBy:
    - of: backends.filter(p, !has(p.metadata.deletionTimestamp) && p.condition("Ready").status != "True")
    # A pod that keeps crashing is Ready now and then.
    - {rule: pod-crash-loop, of: backends}
    - {rule: node-not-ready, of: 'backends.map(p, p.node())'}
    - {rule: service-no-endpoints, of: service}
  groupBy: serviceName
