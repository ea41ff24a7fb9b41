apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a frozen kubelet is named, and its machine is not taken for off
spec:
  objects:
    - kind: Node
      metadata: {name: n1, uid: node-1, creationTimestamp: now-48h}
      status:
        nodeInfo: {bootID: boot-1}
        conditions:
          - {type: Ready, status: 'Unknown', lastTransitionTime: now-20m}
    - apiVersion: unstick.dev/v1
      kind: NodeReport
      metadata: {name: n1}
      status:
        nodeUID: node-1
        bootID: boot-1
        lastHeartbeatTime: now
        kubelet: {state: frozen, name: kubelet, since: now-20m}
        syncLoop: unknown
        runtime: {state: answers, name: containerd}
        actions: [kill-container, restart-kubelet, restart-runtime]
        pods:
          - {namespace: shop, name: a, uid: a-1, sandbox: ready, running: [app]}
    - kind: Pod
      metadata: {name: a, namespace: shop, uid: a-1, deletionTimestamp: now-20m, deletionGracePeriodSeconds: 30,
        ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: s}]}
      spec: {nodeName: n1}
      status: {phase: Running, containerStatuses: [{name: app, state: {running: {startedAt: now-48h}}}]}
  steps:
    - expect:
        - rule: node-not-ready
          object: Node/n1
          mentions: ['its kubelet is frozen', 'the machine is on']
          remediations: [restart-kubelet, call-hook]
        - rule: pod-terminating-node-lost
          object: Pod/shop/a
          mentions: ['the machine is on', 'container app still running']
          remediations: []
          causedBy: node-not-ready
    - after: 150s
      expect:
        - rule: node-not-ready
          object: Node/n1
          mentions: ['has stopped reporting', 'Check that the machine is on']
          remediations: [call-hook, taint-out-of-service]
        - rule: pod-terminating-node-lost
          object: Pod/shop/a
          mentions: ['really off']
          remediations: [force-delete-pod]
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a report from before the node was lost does not show that it is on
spec:
  objects:
    - kind: Node
      metadata: {name: n1, uid: node-1, creationTimestamp: now-48h}
      status:
        nodeInfo: {bootID: boot-1}
        conditions:
          - {type: Ready, status: 'Unknown', lastTransitionTime: now-6m}
    - apiVersion: unstick.dev/v1
      kind: NodeReport
      metadata: {name: n1}
      status:
        nodeUID: node-1
        bootID: boot-1
        lastHeartbeatTime: now-7m
        kubelet: {state: answers}
        syncLoop: alive
        runtime: {state: answers, name: containerd}
        actions: [kill-container, restart-kubelet, restart-runtime]
  steps:
    - expect:
        - rule: node-not-ready
          object: Node/n1
          mentions: ['has stopped reporting', 'Check that the machine is on']
          remediations: [call-hook, taint-out-of-service]
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a report of another boot is not used
spec:
  objects:
    - kind: Node
      metadata: {name: n1, uid: node-1, creationTimestamp: now-48h}
      status:
        nodeInfo: {bootID: boot-1}
        conditions:
          - {type: Ready, status: 'Unknown', lastTransitionTime: now-20m}
    - apiVersion: unstick.dev/v1
      kind: NodeReport
      metadata: {name: n1}
      status:
        nodeUID: node-1
        bootID: boot-0
        lastHeartbeatTime: now
        kubelet: {state: frozen, name: kubelet, since: now-20m}
        syncLoop: alive
        runtime: {state: answers, name: containerd}
        actions: [kill-container, restart-kubelet, restart-runtime]
  steps:
    - expect:
        - rule: node-not-ready
          object: Node/n1
          mentions: ['has stopped reporting', 'Check that the machine is on']
          remediations: [call-hook, taint-out-of-service]
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a report of an earlier node of the name is not used
spec:
  objects:
    - kind: Node
      metadata: {name: n1, uid: node-1, creationTimestamp: now-48h}
      status:
        nodeInfo: {bootID: boot-1}
        conditions:
          - {type: Ready, status: 'Unknown', lastTransitionTime: now-20m}
    - apiVersion: unstick.dev/v1
      kind: NodeReport
      metadata: {name: n1}
      status:
        nodeUID: node-0
        bootID: boot-1
        lastHeartbeatTime: now
        kubelet: {state: frozen, name: kubelet, since: now-20m}
        syncLoop: alive
        runtime: {state: answers, name: containerd}
        actions: [kill-container, restart-kubelet, restart-runtime]
  steps:
    - expect:
        - rule: node-not-ready
          object: Node/n1
          mentions: ['has stopped reporting', 'Check that the machine is on']
          remediations: [call-hook, taint-out-of-service]
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a kubelet that answers and does not report is restarted
spec:
  objects:
    - kind: Node
      metadata: {name: n1, uid: node-1, creationTimestamp: now-48h}
      status:
        nodeInfo: {bootID: boot-1}
        conditions:
          - {type: Ready, status: 'Unknown', lastTransitionTime: now-20m}
    - apiVersion: unstick.dev/v1
      kind: NodeReport
      metadata: {name: n1}
      status:
        nodeUID: node-1
        bootID: boot-1
        lastHeartbeatTime: now
        kubelet: {state: answers}
        syncLoop: alive
        runtime: {state: answers, name: containerd}
        actions: [kill-container, restart-kubelet, restart-runtime]
  steps:
    - expect:
        - rule: node-not-ready
          object: Node/n1
          mentions: ['but its machine is on']
          remediations: [restart-kubelet, call-hook]
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a restart that the agent would refuse is not suggested
spec:
  objects:
    - kind: Node
      metadata: {name: n1, uid: node-1, creationTimestamp: now-48h}
      status:
        nodeInfo: {bootID: boot-1}
        conditions:
          - {type: Ready, status: 'Unknown', lastTransitionTime: now-20m}
    - apiVersion: unstick.dev/v1
      kind: NodeReport
      metadata: {name: n1}
      status:
        nodeUID: node-1
        bootID: boot-1
        lastHeartbeatTime: now
        kubelet: {state: frozen, since: now-20m, obstacle: it was started once}
        syncLoop: unknown
        runtime: {state: answers, name: containerd}
        actions: []
  steps:
    - expect:
        - rule: node-not-ready
          object: Node/n1
          mentions: ['The agent cannot restart it: it was started once']
          remediations: [call-hook]
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a frozen runtime is blamed though the kubelet has fallen with it
spec:
  objects:
    - kind: Node
      metadata: {name: n1, uid: node-1, creationTimestamp: now-48h}
      status:
        nodeInfo: {bootID: boot-1}
        conditions:
          - {type: Ready, status: 'Unknown', lastTransitionTime: now-20m}
    - apiVersion: unstick.dev/v1
      kind: NodeReport
      metadata: {name: n1}
      status:
        nodeUID: node-1
        bootID: boot-1
        lastHeartbeatTime: now
        kubelet: {state: down, since: now-10m}
        syncLoop: unknown
        runtime: {state: frozen, name: containerd, since: now-20m}
        actions: [kill-container, restart-kubelet, restart-runtime]
  steps:
    - expect:
        - rule: node-not-ready
          object: Node/n1
          mentions: ['its container runtime does not answer', 'containerd runs and does not answer']
          remediations: [restart-runtime]
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a frozen shim is blamed for a node whose PLEG is unhealthy
spec:
  objects:
    - kind: Node
      metadata: {name: n1, uid: node-1, creationTimestamp: now-48h}
      status:
        nodeInfo: {bootID: boot-1}
        conditions:
          - {type: Ready, status: 'False', lastTransitionTime: now-20m, message: PLEG is not healthy}
    - apiVersion: unstick.dev/v1
      kind: NodeReport
      metadata: {name: n1}
      status:
        nodeUID: node-1
        bootID: boot-1
        lastHeartbeatTime: now
        kubelet: {state: answers}
        syncLoop: stalled
        runtime: {state: answers, name: containerd}
        actions: [kill-container, restart-kubelet, restart-runtime]
        pods:
          - {namespace: shop, name: a, uid: a-1, sandbox: ready, running: [app], shim: {state: frozen, name: containerd-shim, pid: 83}}
    - kind: Pod
      metadata: {name: a, namespace: shop, uid: a-1, deletionTimestamp: now-20m, deletionGracePeriodSeconds: 30}
      spec: {nodeName: n1}
      status: {phase: Running, containerStatuses: [{name: app, state: {running: {startedAt: now-48h}}}]}
  steps:
    - expect:
        - rule: node-not-ready
          object: Node/n1
          mentions: ['the shim of pod shop/a is frozen']
          remediations: [kill-container]
        - rule: pod-terminating-node-lost
          object: Pod/shop/a
          remediations: [kill-container]
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a stalled sync loop needs no stuck pod, and a silent agent is no recovery
spec:
  objects:
    - kind: Node
      metadata: {name: n1, uid: node-1, creationTimestamp: now-48h}
      status:
        nodeInfo: {bootID: boot-1}
        conditions:
          - {type: Ready, status: 'True', lastTransitionTime: now-48h}
    - apiVersion: unstick.dev/v1
      kind: NodeReport
      metadata: {name: n1}
      status:
        nodeUID: node-1
        bootID: boot-1
        lastHeartbeatTime: now
        kubelet: {state: answers, since: now-20m}
        syncLoop: stalled
        runtime: {state: answers, name: containerd}
        actions: [kill-container, restart-kubelet, restart-runtime]
  steps:
    - expect:
        - rule: node-kubelet-stalled
          object: Node/n1
          mentions: ['is Ready, but its kubelet has a stalled sync loop']
          remediations: [restart-kubelet, call-hook, cordon-node]
    - after: 2h
      expect:
        - rule: node-kubelet-stalled
          object: Node/n1
          state: unknown
    - patch: [{apiVersion: unstick.dev/v1, kind: NodeReport, metadata: {name: n1}, status: {lastHeartbeatTime: now, syncLoop: alive}}]
    - after: 1m
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a daemon that restarts raises nothing
spec:
  objects:
    - kind: Node
      metadata: {name: n1, uid: node-1, creationTimestamp: now-48h}
      status:
        nodeInfo: {bootID: boot-1}
        conditions:
          - {type: Ready, status: 'True', lastTransitionTime: now-48h}
    - apiVersion: unstick.dev/v1
      kind: NodeReport
      metadata: {name: n1}
      status:
        nodeUID: node-1
        bootID: boot-1
        lastHeartbeatTime: now
        kubelet: {state: down, since: now-30s}
        syncLoop: unknown
        runtime: {state: answers, name: containerd}
        actions: [kill-container, restart-kubelet, restart-runtime]
  steps:
    - expect: []
    - after: 1m
      patch: [{apiVersion: unstick.dev/v1, kind: NodeReport, metadata: {name: n1}, status: {lastHeartbeatTime: now, kubelet: {state: answers}}}]
    - after: 2h
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a frozen runtime under a Ready node is not answered with a restart of the kubelet
spec:
  objects:
    - kind: Node
      metadata: {name: n1, uid: node-1, creationTimestamp: now-48h}
      status:
        nodeInfo: {bootID: boot-1}
        conditions:
          - {type: Ready, status: 'True', lastTransitionTime: now-48h}
    - apiVersion: unstick.dev/v1
      kind: NodeReport
      metadata: {name: n1}
      status:
        nodeUID: node-1
        bootID: boot-1
        lastHeartbeatTime: now
        kubelet: {state: answers}
        syncLoop: stalled
        runtime: {state: frozen, name: containerd, since: now-20m}
        actions: [kill-container, restart-kubelet, restart-runtime]
    - kind: Pod
      metadata: {name: a, namespace: shop, uid: a-1, deletionTimestamp: now-20m, deletionGracePeriodSeconds: 30}
      spec: {nodeName: n1}
      status: {phase: Running, containerStatuses: [{name: app, state: {running: {startedAt: now-48h}}}]}
  steps:
    - expect:
        - rule: node-kubelet-stalled
          object: Node/n1
          mentions: ['its container runtime does not answer']
          remediations: [restart-runtime, cordon-node]
        - rule: pod-terminating-kubelet
          object: Pod/shop/a
          mentions: ['container runtime of n1 does not answer']
          remediations: [restart-runtime, force-delete-pod]
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: pods with troubles of their own are no stall
spec:
  objects:
    - kind: Node
      metadata: {name: n1, uid: node-1, creationTimestamp: now-48h}
      status:
        nodeInfo: {bootID: boot-1}
        conditions:
          - {type: Ready, status: 'True', lastTransitionTime: now-48h}
    - apiVersion: unstick.dev/v1
      kind: NodeReport
      metadata: {name: n1}
      status:
        nodeUID: node-1
        bootID: boot-1
        lastHeartbeatTime: now
        kubelet: {state: answers}
        syncLoop: alive
        runtime: {state: answers, name: containerd}
        actions: [kill-container, restart-kubelet, restart-runtime]
        pods:
          - {namespace: shop, name: a, uid: a-1, sandbox: ready, running: [app], shim: {state: frozen, name: containerd-shim, pid: 83}}
          - namespace: shop
            name: b
            uid: b-1
            sandbox: stopped
            mounts: [{path: /k/pods/b-1/volumes/csi/data/mount, type: ext4, busy: true, holders: [{pid: 7, name: backup}]}]
    - kind: Pod
      metadata: {name: a, namespace: shop, uid: a-1, deletionTimestamp: now-20m, deletionGracePeriodSeconds: 30}
      spec: {nodeName: n1}
      status: {phase: Running, containerStatuses: [{name: app, state: {running: {startedAt: now-48h}}}]}
    - kind: Pod
      metadata: {name: b, namespace: shop, uid: b-1, deletionTimestamp: now-20m, deletionGracePeriodSeconds: 30}
      spec: {nodeName: n1}
      status: {phase: Running, containerStatuses: [{name: app, state: {running: {startedAt: now-48h}}}]}
  steps:
    - expect:
        - rule: pod-terminating-kubelet
          object: Pod/shop/a
          mentions: ['its shim on n1 is frozen', 'pid 83']
          remediations: [kill-container]
        - rule: pod-terminating-kubelet
          object: Pod/shop/b
          mentions: ['the mount of data/mount is busy', '/k/pods/b-1/volumes/csi/data/mount', 'backup (pid 7)']
          remediations: [force-delete-pod]
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a mount that stays is named though its holder cannot be seen
spec:
  objects:
    - kind: Node
      metadata: {name: n1, uid: node-1, creationTimestamp: now-48h}
      status:
        nodeInfo: {bootID: boot-1}
        conditions:
          - {type: Ready, status: 'True', lastTransitionTime: now-48h}
    - apiVersion: unstick.dev/v1
      kind: NodeReport
      metadata: {name: n1}
      status:
        nodeUID: node-1
        bootID: boot-1
        lastHeartbeatTime: now
        kubelet: {state: answers}
        syncLoop: alive
        runtime: {state: answers, name: containerd}
        actions: [kill-container, restart-kubelet, restart-runtime]
        pods:
          - {namespace: shop, name: a, uid: a-1, sandbox: stopped, mounts: [{path: /k/pods/a-1/volumes/empty/cache, type: tmpfs}]}
    - kind: Pod
      metadata: {name: a, namespace: shop, uid: a-1, deletionTimestamp: now-20m, deletionGracePeriodSeconds: 30}
      spec: {nodeName: n1}
      status: {phase: Running, containerStatuses: [{name: app, state: {running: {startedAt: now-48h}}}]}
    - kind: Pod
      metadata: {name: b, namespace: shop, uid: b-1, deletionTimestamp: now-20m, deletionGracePeriodSeconds: 30}
      spec: {nodeName: n1}
      status: {phase: Running, containerStatuses: [{name: app, state: {running: {startedAt: now-48h}}}]}
  steps:
    - expect:
        - rule: pod-terminating-kubelet
          object: Pod/shop/a
          mentions: ['the mount of cache is busy or hangs']
          remediations: [force-delete-pod]
        - rule: pod-terminating-kubelet
          object: Pod/shop/b
          mentions: ['has not torn it down']
          remediations: [restart-kubelet, call-hook, force-delete-pod]
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: nothing is offered that cannot end a blocked process
spec:
  objects:
    - kind: Node
      metadata: {name: n1, uid: node-1, creationTimestamp: now-48h}
      status:
        nodeInfo: {bootID: boot-1}
        conditions:
          - {type: Ready, status: 'True', lastTransitionTime: now-48h}
    - apiVersion: unstick.dev/v1
      kind: NodeReport
      metadata: {name: n1}
      status:
        nodeUID: node-1
        bootID: boot-1
        lastHeartbeatTime: now
        kubelet: {state: answers}
        syncLoop: alive
        runtime: {state: answers, name: containerd}
        actions: [kill-container, restart-kubelet, restart-runtime]
        pods:
          - {namespace: shop, name: a, uid: a-1, sandbox: ready, running: [app], blocked: [{pid: 9, name: db, waitsIn: rpc_wait}]}
    - kind: Pod
      metadata: {name: a, namespace: shop, uid: a-1, deletionTimestamp: now-20m, deletionGracePeriodSeconds: 30}
      spec: {nodeName: n1}
      status: {phase: Running, containerStatuses: [{name: app, state: {running: {startedAt: now-48h}}}]}
  steps:
    - expect:
        - rule: pod-terminating-kubelet
          object: Pod/shop/a
          mentions: ['process db is in uninterruptible sleep', 'rpc_wait', 'containers go on running']
          remediations: [force-delete-pod]
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: node-problem-detector names the runtime unless the agent sees it answer
spec:
  objects:
    - kind: Node
      metadata: {name: n1, uid: node-1, creationTimestamp: now-48h}
      status:
        nodeInfo: {bootID: boot-1}
        conditions:
          - {type: Ready, status: 'True', lastTransitionTime: now-48h}
          - {type: ContainerRuntimeUnhealthy, status: 'True', message: containerd was found unhealthy}
          - {type: KernelDeadlock, status: 'False'}
    - kind: Pod
      metadata: {name: a, namespace: shop, uid: a-1, deletionTimestamp: now-20m, deletionGracePeriodSeconds: 30}
      spec: {nodeName: n1}
      status: {phase: Running, containerStatuses: [{name: app, state: {running: {startedAt: now-48h}}}]}
    - apiVersion: unstick.dev/v1
      kind: NodeReport
      metadata: {name: n1}
      status:
        nodeUID: node-1
        bootID: boot-1
        lastHeartbeatTime: now-3h
        kubelet: {state: answers}
        syncLoop: alive
        runtime: {state: answers, name: containerd}
        actions: [kill-container, restart-kubelet, restart-runtime]
  steps:
    - expect:
        - rule: pod-terminating-kubelet
          object: Pod/shop/a
          mentions: ['container runtime of n1 does not answer', 'node-problem-detector reports ContainerRuntimeUnhealthy']
          remediations: [force-delete-pod]
    - patch: [{apiVersion: unstick.dev/v1, kind: NodeReport, metadata: {name: n1}, status: {lastHeartbeatTime: now}}]
      expect:
        - rule: pod-terminating-kubelet
          object: Pod/shop/a
          mentions: ['has not torn it down']
          remediations: [restart-kubelet, call-hook, force-delete-pod]
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a frozen runtime does not recover by the silence of its agent
spec:
  objects:
    - kind: Node
      metadata: {name: n1, uid: node-1, creationTimestamp: now-48h}
      status:
        nodeInfo: {bootID: boot-1}
        conditions:
          - {type: Ready, status: 'True', lastTransitionTime: now-48h}
    - apiVersion: unstick.dev/v1
      kind: NodeReport
      metadata: {name: n1}
      status:
        nodeUID: node-1
        bootID: boot-1
        lastHeartbeatTime: now
        kubelet: {state: answers}
        runtime: {state: frozen, since: now-20m}
        actions: [kill-container, restart-kubelet, restart-runtime]
  steps:
    - expect:
        - {rule: node-kubelet-stalled, object: Node/n1}
    - after: 2h
      expect:
        - {rule: node-kubelet-stalled, object: Node/n1, state: unknown}
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: pods with troubles of their own become a stall only when the agent has long been silent
spec:
  objects:
    - kind: Node
      metadata: {name: n1, uid: node-1, creationTimestamp: now-48h}
      status:
        nodeInfo: {bootID: boot-1}
        conditions:
          - {type: Ready, status: 'True', lastTransitionTime: now-48h}
    - apiVersion: unstick.dev/v1
      kind: NodeReport
      metadata: {name: n1}
      status:
        nodeUID: node-1
        bootID: boot-1
        lastHeartbeatTime: now
        kubelet: {state: answers}
        runtime: {state: answers}
        actions: [kill-container, restart-kubelet, restart-runtime]
        pods:
          - {namespace: shop, name: a, uid: a-1, sandbox: ready, running: [app], blocked: [{pid: 9, name: db}]}
          - {namespace: shop, name: b, uid: b-1, sandbox: ready, running: [app], blocked: [{pid: 9, name: db}]}
    - kind: Pod
      metadata: {name: a, namespace: shop, uid: a-1, deletionTimestamp: now-20m, deletionGracePeriodSeconds: 30}
      spec: {nodeName: n1}
    - kind: Pod
      metadata: {name: b, namespace: shop, uid: b-1, deletionTimestamp: now-20m, deletionGracePeriodSeconds: 30}
      spec: {nodeName: n1}
  steps:
    - after: 9m
      expect:
        - {rule: pod-terminating-kubelet, object: Pod/shop/a}
        - {rule: pod-terminating-kubelet, object: Pod/shop/b}
    - after: 2m
      expect:
        - {rule: node-kubelet-stalled, object: Node/n1}
        - {rule: pod-terminating-kubelet, object: Pod/shop/a}
        - {rule: pod-terminating-kubelet, object: Pod/shop/b}
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: nor do they become one while a daemon or the agent restarts
spec:
  objects:
    - kind: Node
      metadata: {name: n1, uid: node-1, creationTimestamp: now-48h}
      status:
        nodeInfo: {bootID: boot-1}
        conditions:
          - {type: Ready, status: 'True', lastTransitionTime: now-48h}
    - apiVersion: unstick.dev/v1
      kind: NodeReport
      metadata: {name: n1}
      status:
        nodeUID: node-1
        bootID: boot-1
        lastHeartbeatTime: now
        kubelet: {state: answers}
        runtime: {state: answers}
        actions: [kill-container, restart-kubelet, restart-runtime]
        pods:
          - {namespace: shop, name: a, uid: a-1, sandbox: ready, running: [app], blocked: [{pid: 9, name: db}]}
          - {namespace: shop, name: b, uid: b-1, sandbox: ready, running: [app], blocked: [{pid: 9, name: db}]}
    - kind: Pod
      metadata: {name: a, namespace: shop, uid: a-1, deletionTimestamp: now-20m, deletionGracePeriodSeconds: 30}
      spec: {nodeName: n1}
    - kind: Pod
      metadata: {name: b, namespace: shop, uid: b-1, deletionTimestamp: now-20m, deletionGracePeriodSeconds: 30}
      spec: {nodeName: n1}
  steps:
    - patch:
        - apiVersion: unstick.dev/v1
          kind: NodeReport
          metadata: {name: n1}
          status: {lastHeartbeatTime: now, runtime: {state: down, since: now}}
      expect:
        - {rule: pod-terminating-kubelet, object: Pod/shop/a, remediations: [restart-runtime]}
        - {rule: pod-terminating-kubelet, object: Pod/shop/b, remediations: [restart-runtime]}
    - patch:
        - apiVersion: unstick.dev/v1
          kind: NodeReport
          metadata: {name: n1}
          status: {lastHeartbeatTime: now, runtime: {state: answers, since: now}, pods: [{uid: a-1}, {uid: b-1}]}
      expect:
        - {rule: pod-terminating-kubelet, object: Pod/shop/a}
        - {rule: pod-terminating-kubelet, object: Pod/shop/b}
    - after: 30s
      expect:
        - {rule: node-kubelet-stalled, object: Node/n1}
        - {rule: pod-terminating-kubelet, object: Pod/shop/a}
        - {rule: pod-terminating-kubelet, object: Pod/shop/b}
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a runtime that answers is restarted only if it hangs, and after the kill
spec:
  objects:
    - kind: Node
      metadata: {name: n1, uid: node-1, creationTimestamp: now-48h}
      status:
        nodeInfo: {bootID: boot-1}
        conditions:
          - {type: Ready, status: 'True', lastTransitionTime: now-48h}
    - apiVersion: unstick.dev/v1
      kind: NodeReport
      metadata: {name: n1}
      status:
        nodeUID: node-1
        bootID: boot-1
        lastHeartbeatTime: now
        kubelet: {state: answers}
        runtime: {state: answers}
        actions: [kill-container, restart-kubelet, restart-runtime]
        pods:
          - {namespace: shop, name: a, uid: a-1, sandbox: ready, running: [app]}
          - {namespace: shop, name: b, uid: b-1, sandbox: ready, running: []}
    - kind: Pod
      metadata: {name: a, namespace: shop, uid: a-1, deletionTimestamp: now-20m, deletionGracePeriodSeconds: 30}
      spec: {nodeName: n1}
    - kind: Pod
      metadata: {name: b, namespace: shop, uid: b-1, deletionTimestamp: now-20m, deletionGracePeriodSeconds: 30}
      spec: {nodeName: n1}
    - kind: Event
      metadata: {name: a, namespace: shop}
      involvedObject: {kind: Pod, namespace: shop, name: a, uid: a-1}
      type: Warning
      reason: FailedKillPod
      message: 'rpc error: code = DeadlineExceeded desc = context deadline exceeded'
      lastTimestamp: now
    - kind: Event
      metadata: {name: b, namespace: shop}
      involvedObject: {kind: Pod, namespace: shop, name: b, uid: b-1}
      type: Warning
      reason: FailedKillPod
      message: 'rpc error: code = Unknown desc = failed to destroy network for sandbox'
      lastTimestamp: now
  steps:
    - expect:
        - {rule: node-kubelet-stalled, object: Node/n1, remediations: [cordon-node]}
        - {rule: pod-terminating-kubelet, object: Pod/shop/a, remediations: [kill-container, restart-runtime]}
        - {rule: pod-terminating-kubelet, object: Pod/shop/b, remediations: [force-delete-pod]}
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a report that is dated far ahead is not used
spec:
  objects:
    - kind: Node
      metadata: {name: n1, uid: node-1, creationTimestamp: now-48h}
      status:
        nodeInfo: {bootID: boot-1}
        conditions:
          - {type: Ready, status: 'Unknown', lastTransitionTime: now-20m}
    - apiVersion: unstick.dev/v1
      kind: NodeReport
      metadata: {name: n1}
      status:
        nodeUID: node-1
        bootID: boot-1
        lastHeartbeatTime: now+24h
        kubelet: {state: answers}
        runtime: {state: answers}
        actions: [kill-container, restart-kubelet, restart-runtime]
  steps:
    - expect:
        - {rule: node-not-ready, object: Node/n1, remediations: [call-hook, taint-out-of-service]}
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a node whose clock is ahead is on
spec:
  objects:
    - kind: Node
      metadata: {name: n1, uid: node-1, creationTimestamp: now-48h}
      status:
        nodeInfo: {bootID: boot-1}
        conditions:
          - {type: Ready, status: 'False', lastTransitionTime: now+1h}
    - apiVersion: unstick.dev/v1
      kind: NodeReport
      metadata: {name: n1}
      status:
        nodeUID: node-1
        bootID: boot-1
        lastHeartbeatTime: now
        kubelet: {state: answers}
        runtime: {state: answers}
        actions: [kill-container, restart-kubelet, restart-runtime]
    - kind: Pod
      metadata: {name: a, namespace: shop, uid: a-1, deletionTimestamp: now-20m, deletionGracePeriodSeconds: 30,
        ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: s}]}
      spec: {nodeName: n1}
  steps:
    - expect:
        - {rule: pod-terminating-node-lost, object: Pod/shop/a, mentions: [the machine is on], remediations: []}
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: what node-problem-detector last said does not hide that a node is silent
spec:
  objects:
    - kind: Node
      metadata: {name: n1, uid: node-1, creationTimestamp: now-48h}
      status:
        nodeInfo: {bootID: boot-1}
        conditions:
          - {type: Ready, status: 'Unknown', lastTransitionTime: now-20m}
          - {type: ContainerRuntimeUnhealthy, status: 'True'}
          - {type: XfsShutdown, status: 'True'}
  steps:
    - expect:
        - rule: node-not-ready
          object: Node/n1
          mentions: [has stopped reporting, 'When it last reported, its container runtime', XfsShutdown]
          remediations: [taint-out-of-service]
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: on a Ready node a force delete of a pod that runs gives way to a cure
spec:
  objects:
    - kind: Node
      metadata: {name: n1, uid: node-1, creationTimestamp: now-48h}
      status:
        nodeInfo: {bootID: boot-1}
        conditions:
          - {type: Ready, status: 'True', lastTransitionTime: now-20m}
    - apiVersion: unstick.dev/v1
      kind: NodeReport
      metadata: {name: n1}
      status:
        nodeUID: node-1
        bootID: boot-1
        lastHeartbeatTime: now
        kubelet: {state: frozen, since: now-20m}
        runtime: {state: answers}
        actions: [kill-container, restart-kubelet, restart-runtime]
        pods:
          - {namespace: shop, name: a, uid: a-1, sandbox: ready, running: [app]}
    - kind: Pod
      metadata: {name: a, namespace: shop, uid: a-1, deletionTimestamp: now-20m, deletionGracePeriodSeconds: 30}
      spec: {nodeName: n1}
  steps:
    - expect:
        - {rule: node-kubelet-stalled, object: Node/n1}
        - rule: pod-terminating-kubelet
          object: Pod/shop/a
          mentions: [containers go on running]
          remediations: [restart-kubelet, call-hook]
    # The agent is allowed nothing.
    - patch:
        - apiVersion: unstick.dev/v1
          kind: NodeReport
          metadata: {name: n1}
          status: {actions: []}
      expect:
        - {rule: node-kubelet-stalled, object: Node/n1}
        - rule: pod-terminating-kubelet
          object: Pod/shop/a
          mentions: [containers go on running]
          remediations: [call-hook, force-delete-pod]
    # A second copy would write the same data.
    - patch: [{kind: Pod, metadata: {name: a, namespace: shop}, spec: {volumes: [{name: d, persistentVolumeClaim: {claimName: d}}]}}]
      expect:
        - {rule: node-kubelet-stalled, object: Node/n1}
        - rule: pod-terminating-kubelet
          object: Pod/shop/a
          mentions: [containers go on running]
          remediations: [call-hook]
    # Nothing of it runs.
    - patch:
        - apiVersion: unstick.dev/v1
          kind: NodeReport
          metadata: {name: n1}
          status: {actions: [restart-kubelet], pods: [{uid: a-1, sandbox: ready}]}
      expect:
        - {rule: node-kubelet-stalled, object: Node/n1}
        - rule: pod-terminating-kubelet
          object: Pod/shop/a
          mentions: [last resort]
          remediations: [restart-kubelet, call-hook, force-delete-pod]
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: on a lost node a force delete of a pod that runs gives way only to the cure of a fault that is seen
spec:
  objects:
    - kind: Node
      metadata: {name: n1, uid: node-1, creationTimestamp: now-48h}
      status:
        nodeInfo: {bootID: boot-1}
        conditions:
          - {type: Ready, status: 'Unknown', lastTransitionTime: now-20m}
    - apiVersion: unstick.dev/v1
      kind: NodeReport
      metadata: {name: n1}
      status:
        nodeUID: node-1
        bootID: boot-1
        lastHeartbeatTime: now
        kubelet: {state: frozen, since: now-20m}
        runtime: {state: answers}
        actions: [kill-container, restart-kubelet, restart-runtime]
        pods:
          - {namespace: shop, name: a, uid: a-1, sandbox: ready, running: [app]}
    - kind: Pod
      metadata: {name: a, namespace: shop, uid: a-1, deletionTimestamp: now-20m, deletionGracePeriodSeconds: 30}
      spec: {nodeName: n1}
  steps:
    - expect:
        - {rule: node-not-ready, object: Node/n1}
        - rule: pod-terminating-node-lost
          object: Pod/shop/a
          mentions: [containers go on running]
          remediations: []
    # The agent is allowed nothing.
    - patch:
        - apiVersion: unstick.dev/v1
          kind: NodeReport
          metadata: {name: n1}
          status: {actions: []}
      expect:
        - {rule: node-not-ready, object: Node/n1}
        - rule: pod-terminating-node-lost
          object: Pod/shop/a
          mentions: [containers go on running]
          remediations: [force-delete-pod]
    - patch:
        - apiVersion: unstick.dev/v1
          kind: NodeReport
          metadata: {name: n1}
          status: {actions: [restart-runtime], runtime: {state: frozen}}
      expect:
        - {rule: node-not-ready, object: Node/n1}
        - rule: pod-terminating-node-lost
          object: Pod/shop/a
          mentions: [containers go on running]
          remediations: []
    # A restart is only a guess.
    - patch:
        - apiVersion: unstick.dev/v1
          kind: NodeReport
          metadata: {name: n1}
          status: {actions: [restart-kubelet], kubelet: {state: answers}, runtime: {state: answers}}
      expect:
        - {rule: node-not-ready, object: Node/n1}
        - rule: pod-terminating-node-lost
          object: Pod/shop/a
          mentions: [containers go on running]
          remediations: [force-delete-pod]
    - patch:
        - apiVersion: unstick.dev/v1
          kind: NodeReport
          metadata: {name: n1}
          status: {kubelet: {state: frozen}}
      expect:
        - {rule: node-not-ready, object: Node/n1}
        - rule: pod-terminating-node-lost
          object: Pod/shop/a
          mentions: [containers go on running]
          remediations: []
    # The report is old.
    - after: 150s
      expect:
        - {rule: node-not-ready, object: Node/n1}
        - rule: pod-terminating-node-lost
          object: Pod/shop/a
          mentions: [If the machine is not coming back]
          remediations: [force-delete-pod]
