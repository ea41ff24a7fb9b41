apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a pull and a sandbox fail on one full disk
spec:
  rules: [node-disk-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: a, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: 
       'write /var/lib/containerd/blob: no space left on device'}}}]}
    - kind: Pod
      metadata: {name: b, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: b-failedcreatepodsandbox, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: b},
       type: Warning, reason: FailedCreatePodSandBox, lastTimestamp: now, message: 'mkdir /var/log/pods/b: no space left on device'}
  steps:
    - after: 15m
      expect:
        - rule: node-disk-failing
          object: NodeDisk/n1
          severity: warning
          mentions: ['Pods cannot start on node n1: its disk is full']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: two full nodes stay apart
spec:
  rules: [node-disk-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n2},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: team-0, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'ghcr.io/acme/app0:1'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: &why
       'write /var/lib/containerd/blob: no space left on device'}}}]}
    - kind: Pod
      metadata: {name: p1, namespace: team-1, creationTimestamp: now}
      spec: {nodeName: n2, containers: [{name: app, image: 'ghcr.io/acme/app1:1'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: *why }}}]}
  steps:
    - after: 15m
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: errors of the pods' own volumes are not the node's
spec:
  rules: [node-disk-failing]
  objects:
    - {kind: Node, metadata: {name: n0}, status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: team-0, creationTimestamp: now}
      spec: {nodeName: n0, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: e0, namespace: team-0}, involvedObject: {kind: Pod, namespace: team-0, name: p0},
       type: Warning, reason: FailedMount, lastTimestamp: now, message: &why
       'MountVolume.SetUp failed for volume "pvc-1" : rpc error: code = Internal desc = stat /mnt/share: input/output error'}
    - kind: Pod
      metadata: {name: p1, namespace: team-1, creationTimestamp: now}
      spec: {nodeName: n0, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: e1, namespace: team-1}, involvedObject: {kind: Pod, namespace: team-1, name: p1},
       type: Warning, reason: FailedMount, lastTimestamp: now, message: *why }
  steps:
    - after: 15m
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a hostPath on a system that is read-only by design is no fault of the disk
spec:
  rules: [node-disk-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: CreateContainerError, message:
          'failed to generate spec: failed to mkdir "/mnt/0": mkdir /mnt/0: read-only file system'}}}]
    - kind: Pod
      metadata: {name: p1, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: CreateContainerError, message:
          'failed to generate spec: failed to mkdir "/mnt/1": mkdir /mnt/1: read-only file system'}}}]
  steps:
    - after: 30m
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: the kubelet cannot write its own folders
spec:
  rules: [node-disk-failing]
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
       'Failed to create pod sandbox: mkdir /var/log/pods/shop_p: read-only file system'}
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
      expect:
        - rule: node-disk-failing
          object: NodeDisk/n1
          mentions: ['its disk fails']
      incidents: 1
