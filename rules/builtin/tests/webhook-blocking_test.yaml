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
