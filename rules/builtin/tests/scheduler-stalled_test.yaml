apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: each scheduler has its own incident
spec:
  rules: [scheduler-stalled]
  objects:
    - {kind: Pod, metadata: {name: a, namespace: shop, creationTimestamp: now}, status: {phase: Pending}}
    - {kind: Pod, metadata: {name: b, namespace: shop, creationTimestamp: now}, status: {phase: Pending}}
    - {kind: Pod, metadata: {name: c, namespace: shop, creationTimestamp: now}, spec: {schedulerName: batch}, status: {phase: Pending}}
    - {kind: Pod, metadata: {name: d, namespace: shop, creationTimestamp: now}, spec: {schedulerName: batch}, status: {phase: Pending}}
  steps:
    - after: 15m
      expect:
        - rule: scheduler-stalled
          object: Scheduler/kube-scheduler
          severity: critical
          mentions: ['Pods are not scheduled in namespace shop: kube-scheduler does not look at them']
        - rule: scheduler-stalled
          object: Scheduler/batch
          severity: warning
          mentions: ['Check that batch is running']
      incidents: 2
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: pods that it has found no room for are not its fault
spec:
  rules: [scheduler-stalled]
  objects:
    - {kind: Pod, metadata: {name: a, namespace: shop, creationTimestamp: now}, status: {phase: Pending,
       conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: Insufficient cpu}]}}
    - {kind: Pod, metadata: {name: b, namespace: shop, creationTimestamp: now}, status: {phase: Pending,
       conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: Insufficient cpu}]}}
  steps:
    - after: 15m
      expect: []
