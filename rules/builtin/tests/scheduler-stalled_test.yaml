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
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: its own pod gets no image
spec:
  rules: [scheduler-stalled]
  objects:
    - {kind: Pod, metadata: {name: a, namespace: shop, creationTimestamp: now}, status: {phase: Pending}}
    - {kind: Pod, metadata: {name: b, namespace: shop, creationTimestamp: now}, status: {phase: Pending}}
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: kube-scheduler-n1, namespace: kube-system, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message:
          'not found'}}}]
  steps:
    - after: 30m
      expect:
        - rule: scheduler-stalled
          object: Scheduler/kube-scheduler
          causedBy: pod-image-pull
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: the scheduler of a hosted control plane is not this cluster's
spec:
  rules: [scheduler-stalled]
  objects:
    - {kind: Pod, metadata: {name: a, namespace: shop, creationTimestamp: now}, status: {phase: Pending}}
    - {kind: Pod, metadata: {name: b, namespace: shop, creationTimestamp: now}, status: {phase: Pending}}
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: kube-scheduler-5d8f, namespace: tenant, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message:
          'not found'}}}]
  steps:
    - after: 30m
      expect:
        - rule: scheduler-stalled
          object: Scheduler/kube-scheduler
          causedBy: none
