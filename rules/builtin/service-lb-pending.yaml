apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: service-lb-pending
spec:
  description: A Service of type LoadBalancer gets no address.
  details: |
    A Service with `externalIPs` has an address, whatever its status says. Kubernetes does not record when a Service became
    a LoadBalancer, so without an error or an event the finding is timed from when unstick first sees it.
  match:
    kinds: [Service]
  let:
    events: object.recentEvents()
    errors: >
      events.filter(e, e.type == "Warning").map(e, e.message) + object.status.conditions.filter(c, c.status == "False").map(c, c.message)
    why: errors[?0].orValue("")
    retyped: events.filter(e, e.reason == "Type").map(e, e.last)
    began: ([object.metadata.creationTimestamp] + retyped).max()
    attempts: events.filter(e, e.reason == "EnsuringLoadBalancer").map(e, e.first)
  when: >
    object.spec.type == "LoadBalancer" && object.status.loadBalancer.ingress.size() == 0 &&
    object.spec.externalIPs.size() == 0 && !has(object.metadata.deletionTimestamp)
  since: 'errors.size() > 0 || retyped.size() > 0 ? began : attempts.earliest(1)'
  for: 15m
  summary: "{{ object }} gets no load balancer address"
  cases:
    - when: why == ""
      advice: >
        Check that a load balancer controller serves this Service: the cloud's own, or one such as MetalLB.
        If none should, change its type.
    - when: why.matches("(?i)no available IPs|out of IPs|no pool")
      advice: Add addresses to the pool, or release one that another Service holds.
    - when: why.matches("(?i)quota|limit ?exceeded|TooMany")
      advice: Raise the quota at the provider, or delete load balancers that are no longer used.
    - when: why.matches("(?i)subnet")
      advice: Check that the cluster's subnets are tagged for load balancers and have free addresses.
    - when: why.matches("(?i)denied|authoriz|forbidden")
      advice: Give the load balancer controller the permission that the error names.
    - advice: Fix what the controller reports; the Service's annotations are the first place to look.
  evidence:
    - why
  notes:
    - when: why == "" && known("Event")
      evidence: No controller reports an error for it
    - when: object.spec.loadBalancerClass != ""
      evidence: It asks for load balancer class {{ object.spec.loadBalancerClass }}
  affects:
    - object.backend()
