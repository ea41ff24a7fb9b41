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
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: CRI-O holds the names of pods, whatever they are called
spec:
  rules: [node-runtime-failing, pod-network-failing]
  objects:
    - {kind: Node, metadata: {name: n0}, status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: team-0, creationTimestamp: now}
      spec: {nodeName: n0, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: e0, namespace: team-0}, involvedObject: {kind: Pod, namespace: team-0, name: p0},
       type: Warning, reason: FailedCreatePodSandBox, lastTimestamp: now, message: &why
       'Failed to create pod sandbox: error reserving pod name k8s_network-check_team_0 for id 4f1c: name is reserved'}
    - kind: Pod
      metadata: {name: p1, namespace: team-1, creationTimestamp: now}
      spec: {nodeName: n0, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: e1, namespace: team-1}, involvedObject: {kind: Pod, namespace: team-1, name: p1},
       type: Warning, reason: FailedCreatePodSandBox, lastTimestamp: now, message: *why }
  steps:
    - after: 15m
      expect:
        - rule: node-runtime-failing
          object: NodeRuntime/n0
          severity: warning
          mentions: ['on node n0: its container runtime fails']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: nodes that cannot pull the pause image are one incident
spec:
  rules: [node-runtime-failing]
  objects:
    - {kind: Node, metadata: {name: n0}, status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n1}, status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n2}, status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: team-0, creationTimestamp: now}
      spec: {nodeName: n0, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: e0, namespace: team-0}, involvedObject: {kind: Pod, namespace: team-0, name: p0},
       type: Warning, reason: FailedCreatePodSandBox, lastTimestamp: now, message: &why
       'Failed to create pod sandbox: rpc error: code = Unknown desc = failed to get sandbox image "registry.k8s.io/pause:3.9": dial
       tcp 192.0.2.1:443: i/o timeout'}
    - kind: Pod
      metadata: {name: p1, namespace: team-1, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: e1, namespace: team-1}, involvedObject: {kind: Pod, namespace: team-1, name: p1},
       type: Warning, reason: FailedCreatePodSandBox, lastTimestamp: now, message: *why }
    - kind: Pod
      metadata: {name: p2, namespace: team-2, creationTimestamp: now}
      spec: {nodeName: n2, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: e2, namespace: team-2}, involvedObject: {kind: Pod, namespace: team-2, name: p2},
       type: Warning, reason: FailedCreatePodSandBox, lastTimestamp: now, message: *why }
  steps:
    - after: 15m
      expect:
        - rule: node-runtime-failing
          object: NodeRuntime/registry.k8s.io/pause:3.9
          severity: critical
          mentions: ['on 3 nodes: the container runtime cannot pull its pause image']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: commands that do not exist merely coincide
spec:
  rules: [node-runtime-failing]
  objects:
    - {kind: Node, metadata: {name: n0}, status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: team-0, creationTimestamp: now}
      spec: {nodeName: n0, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: RunContainerError, message: &why
       'failed to create containerd task: failed to create shim task: OCI runtime create failed: runc create failed: unable to start
       container process: exec: "serve": executable file not found in $PATH'}}}]}
    - kind: Pod
      metadata: {name: p1, namespace: team-1, creationTimestamp: now}
      spec: {nodeName: n0, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: RunContainerError, message: *why }}}]}
  steps:
    - after: 15m
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: cgroups that have leaked are no full disk
spec:
  rules: [node-runtime-failing, node-disk-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]
    - {kind: Event, metadata: {name: p0, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p0},
       type: Warning, reason: FailedCreatePodContainer, lastTimestamp: now, message: &why
       'unable to ensure pod container exists: mkdir /sys/fs/cgroup/memory/kubepods/pod1: no space left on device'}
    - kind: Pod
      metadata: {name: p1, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]
    - {kind: Event, metadata: {name: p1, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p1},
       type: Warning, reason: FailedCreatePodContainer, lastTimestamp: now, message: *why }
  steps:
    - after: 30m
      expect:
        - rule: node-runtime-failing
          object: NodeRuntime/n1
          mentions: ['no more cgroups']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: memory limits that are too low merely coincide
spec:
  rules: [node-runtime-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]
    - {kind: Event, metadata: {name: p0, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p0},
       type: Warning, reason: FailedCreatePodSandBox, lastTimestamp: now, message: &why
       'failed to create containerd task: failed to create shim task: container init was OOM-killed (memory limit too low?)'}
    - kind: Pod
      metadata: {name: p1, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]
    - {kind: Event, metadata: {name: p1, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p1},
       type: Warning, reason: FailedCreatePodSandBox, lastTimestamp: now, message: *why }
  steps:
    - after: 30m
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a timeout of the scheduler is not the runtime's
spec:
  rules: [node-runtime-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: CreateContainerConfigError, message:
          'secret "db" not found'}}}]
    - {kind: Event, metadata: {name: p0, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p0},
       type: Warning, reason: FailedScheduling, lastTimestamp: now, message: &why
       'running PreBind plugin "VolumeBinding": binding volumes: context deadline exceeded'}
    - kind: Pod
      metadata: {name: p1, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: CreateContainerConfigError, message:
          'secret "db" not found'}}}]
    - {kind: Event, metadata: {name: p1, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p1},
       type: Warning, reason: FailedScheduling, lastTimestamp: now, message: *why }
  steps:
    - after: 30m
      expect: []
