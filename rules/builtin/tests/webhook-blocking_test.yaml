apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a webhook that times out stops three namespaces
spec:
  rules: [webhook-blocking]
  objects:
    - kind: ReplicaSet
      metadata: {name: web, namespace: a, generation: 1}
      spec: {replicas: 1}
      status:
        observedGeneration: 1
        conditions: [{type: ReplicaFailure, status: 'True', reason: FailedCreate, lastTransitionTime: now, message: &why
          'failed calling webhook "policy.example": context deadline exceeded'}]
    - kind: ReplicaSet
      metadata: {name: web, namespace: b, generation: 1}
      spec: {replicas: 1}
      status:
        observedGeneration: 1
        conditions: [{type: ReplicaFailure, status: 'True', reason: FailedCreate, lastTransitionTime: now, message: *why }]
    - kind: ReplicaSet
      metadata: {name: web, namespace: c, generation: 1}
      spec: {replicas: 1}
      status:
        observedGeneration: 1
        conditions: [{type: ReplicaFailure, status: 'True', reason: FailedCreate, lastTransitionTime: now, message: *why }]
  steps:
    - after: 15m
      expect:
        - rule: webhook-blocking
          object: Webhook/policy.example
          severity: critical
          mentions: ['Pods cannot be created in 3 namespaces: webhook policy.example does not answer', 'firewall']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: workloads that it refuses on purpose stay apart
spec:
  rules: [webhook-blocking]
  objects:
    - kind: ReplicaSet
      metadata: {name: web, namespace: a, generation: 1}
      spec: {replicas: 1}
      status:
        observedGeneration: 1
        conditions: [{type: ReplicaFailure, status: 'True', reason: FailedCreate, lastTransitionTime: now, message: &why
          'admission webhook "policy.example" denied the request'}]
    - kind: ReplicaSet
      metadata: {name: web, namespace: b, generation: 1}
      spec: {replicas: 1}
      status:
        observedGeneration: 1
        conditions: [{type: ReplicaFailure, status: 'True', reason: FailedCreate, lastTransitionTime: now, message: *why }]
    - kind: ReplicaSet
      metadata: {name: web, namespace: c, generation: 1}
      spec: {replicas: 1}
      status:
        observedGeneration: 1
        conditions: [{type: ReplicaFailure, status: 'True', reason: FailedCreate, lastTransitionTime: now, message: *why }]
  steps:
    - after: 15m
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a webhook that blocks its own pods is a deadlock
spec:
  rules: [webhook-blocking]
  objects:
    - {kind: Service, metadata: {name: policy, namespace: policy}, spec: {selector: {app: policy}}}
    - kind: ReplicaSet
      metadata: {name: policy, namespace: policy, generation: 1}
      spec: {replicas: 1, template: {metadata: {labels: {app: policy}}}}
      status: &refused
        observedGeneration: 1
        conditions:
          - type: ReplicaFailure
            status: 'True'
            reason: FailedCreate
            lastTransitionTime: now
            message: 'failed calling webhook "policy.example": Post "https://policy.policy.svc:443/": no endpoints available'
    - {kind: ReplicaSet, metadata: {name: web, namespace: a, generation: 1}, spec: {replicas: 1}, status: *refused}
  steps:
    - after: 15m
      incidents: 1
      expect:
        - rule: webhook-blocking
          object: Webhook/policy.example
          mentions: [ReplicaSet policy/policy is itself what it waits for, set its failurePolicy to Ignore, exempt namespace policy]
