apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: on one node the pods can move
spec:
  rules: [pod-network-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: p0-failedcreatepodsandbox, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p0},
       type: Warning, reason: FailedCreatePodSandBox, lastTimestamp: now, message: &why0
       'failed to setup network for sandbox: failed to find plugin "calico"'}
    - kind: Pod
      metadata: {name: p1, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: p1-failedcreatepodsandbox, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p1},
       type: Warning, reason: FailedCreatePodSandBox, lastTimestamp: now, message: *why0 }
  steps:
    - after: 15m
      expect:
        - rule: pod-network-failing
          object: PodNetwork/plugin
          severity: warning
          mentions: ['Pods cannot start on node n1: the network plugin fails', 'cordon n1']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: on three nodes it is critical, and moving does not help
spec:
  rules: [pod-network-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n2},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n3},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: p0-failedcreatepodsandbox, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p0},
       type: Warning, reason: FailedCreatePodSandBox, lastTimestamp: now, message: &why0
       'failed to setup network for sandbox: failed to find plugin "calico"'}
    - kind: Pod
      metadata: {name: p1, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n2, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: p1-failedcreatepodsandbox, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p1},
       type: Warning, reason: FailedCreatePodSandBox, lastTimestamp: now, message: *why0 }
    - kind: Pod
      metadata: {name: p2, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n3, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: p2-failedcreatepodsandbox, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p2},
       type: Warning, reason: FailedCreatePodSandBox, lastTimestamp: now, message: *why0 }
  steps:
    - after: 15m
      expect:
        - rule: pod-network-failing
          object: PodNetwork/plugin
          severity: critical
          mentions: ['on 3 nodes', 'Moving the pods will not help']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a lack of addresses and a broken plugin merely coincide
spec:
  rules: [pod-network-failing]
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
       'failed to setup network for sandbox: failed to find plugin "calico"'}
    - kind: Pod
      metadata: {name: p1, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n2, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: p1-failedcreatepodsandbox, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p1},
       type: Warning, reason: FailedCreatePodSandBox, lastTimestamp: now, message: &why1
       'failed to setup network for sandbox: no IP addresses available in range set'}
  steps:
    - after: 15m
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: Calico has no addresses left
spec:
  rules: [pod-network-failing]
  objects:
    - {kind: Node, metadata: {name: n0}, status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n1}, status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: team-0, creationTimestamp: now}
      spec: {nodeName: n0, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: e0, namespace: team-0}, involvedObject: {kind: Pod, namespace: team-0, name: p0},
       type: Warning, reason: FailedCreatePodSandBox, lastTimestamp: now, message: &why
       'failed to setup network for sandbox: plugin type="calico" failed (add): failed to request IPv4 addresses: Assigned 0 out of
       1 requested IPv4 addresses; No more free affine blocks and strict affinity enabled'}
    - kind: Pod
      metadata: {name: p1, namespace: team-1, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: e1, namespace: team-1}, involvedObject: {kind: Pod, namespace: team-1, name: p1},
       type: Warning, reason: FailedCreatePodSandBox, lastTimestamp: now, message: *why }
  steps:
    - after: 15m
      expect:
        - rule: pod-network-failing
          object: PodNetwork/addresses
          severity: warning
          mentions: ['there are no pod addresses left']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: networks that Multus does not know merely coincide
spec:
  rules: [pod-network-failing]
  objects:
    - {kind: Node, metadata: {name: n0}, status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n1}, status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: team-0, creationTimestamp: now}
      spec: {nodeName: n0, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: e0, namespace: team-0}, involvedObject: {kind: Pod, namespace: team-0, name: p0},
       type: Warning, reason: FailedCreatePodSandBox, lastTimestamp: now, message: &why
       'failed to setup network for sandbox: plugin type="multus" failed (add): cannot find a network-attachment-definition (data)'}
    - kind: Pod
      metadata: {name: p1, namespace: team-1, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: e1, namespace: team-1}, involvedObject: {kind: Pod, namespace: team-1, name: p1},
       type: Warning, reason: FailedCreatePodSandBox, lastTimestamp: now, message: *why }
  steps:
    - after: 15m
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: the plugin's own pods are the cause, and it is still critical
spec:
  rules: [pod-network-failing]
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
       'failed to setup network for sandbox: plugin type="calico" failed (add): stat /var/lib/calico/nodename: no such file or
       directory'}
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
    - kind: Pod
      metadata: {name: calico-node-0, namespace: kube-system, creationTimestamp: now-1h}
      spec: {nodeName: n0, hostNetwork: true, containers: [{name: app, image: plugin}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull}}}]}
    - kind: Pod
      metadata: {name: calico-node-1, namespace: kube-system, creationTimestamp: now-1h}
      spec: {nodeName: n1, hostNetwork: true, containers: [{name: app, image: plugin}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull}}}]}
    - kind: Pod
      metadata: {name: calico-node-2, namespace: kube-system, creationTimestamp: now-1h}
      spec: {nodeName: n2, hostNetwork: true, containers: [{name: app, image: plugin}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull}}}]}
  steps:
    - after: 15m
      expect:
        - rule: pod-network-failing
          object: PodNetwork/plugin-pods
          causedBy: pod-image-pull
          severity: critical
          mentions: ['on 3 nodes']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a plugin's pod that is stuck is not blamed for another node
spec:
  rules: [pod-network-failing]
  objects:
    - {kind: Node, metadata: {name: n0}, status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n1}, status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: team-0, creationTimestamp: now}
      spec: {nodeName: n0, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: e0, namespace: team-0}, involvedObject: {kind: Pod, namespace: team-0, name: p0},
       type: Warning, reason: FailedCreatePodSandBox, lastTimestamp: now, message: &why
       'failed to setup network for sandbox: plugin type="calico" failed (add): stat /var/lib/calico/nodename: no such file or
       directory'}
    - kind: Pod
      metadata: {name: p1, namespace: team-1, creationTimestamp: now}
      spec: {nodeName: n0, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: e1, namespace: team-1}, involvedObject: {kind: Pod, namespace: team-1, name: p1},
       type: Warning, reason: FailedCreatePodSandBox, lastTimestamp: now, message: *why }
    - kind: Pod
      metadata: {name: p2, namespace: team-2, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: e2, namespace: team-2}, involvedObject: {kind: Pod, namespace: team-2, name: p2},
       type: Warning, reason: FailedCreatePodSandBox, lastTimestamp: now, message: *why }
    - kind: Pod
      metadata: {name: calico-node-1, namespace: kube-system, creationTimestamp: now-1h}
      spec: {nodeName: n1, hostNetwork: true, containers: [{name: app, image: plugin}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull}}}]}
  steps:
    - after: 15m
      expect:
        - rule: pod-network-failing
          object: PodNetwork/plugin
          causedBy: none
          severity: warning
          mentions: ['on node n0']
      incidents: 1
