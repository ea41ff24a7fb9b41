apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: two workloads time out on one node
spec:
  rules: [node-runtime-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: p0-failedcreatepodsandbox, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p0},
       type: Warning, reason: FailedCreatePodSandBox, lastTimestamp: now, message: &why0
       'Failed to create pod sandbox: rpc error: code = DeadlineExceeded desc = context deadline exceeded'}
    - kind: Pod
      metadata: {name: p1, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: p1-failedcreatepodsandbox, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p1},
       type: Warning, reason: FailedCreatePodSandBox, lastTimestamp: now, message: *why0 }
  steps:
    - after: 15m
      expect:
        - rule: node-runtime-failing
          object: NodeRuntime/n1
          severity: warning
          mentions: ['its container runtime fails', 'Leave the kubelet running']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: on two nodes they stay apart
spec:
  rules: [node-runtime-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n2},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: p0-failedcreatepodsandbox, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p0},
       type: Warning, reason: FailedCreatePodSandBox, lastTimestamp: now, message: &why0
       'Failed to create pod sandbox: rpc error: code = DeadlineExceeded desc = context deadline exceeded'}
    - kind: Pod
      metadata: {name: p1, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n2, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: p1-failedcreatepodsandbox, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p1},
       type: Warning, reason: FailedCreatePodSandBox, lastTimestamp: now, message: *why0 }
  steps:
    - after: 15m
      expect: []
