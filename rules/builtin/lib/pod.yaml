apiVersion: unstick.dev/v1
kind: RuleLibrary
metadata:
  name: pod
spec:
  description: Where a pod stands in its life, and how its node is.
  kinds: [Pod]
  let:
    # It is being deleted.
    terminating: has(object.metadata.deletionTimestamp)
    # It has not finished, and is not being deleted.
    active: object.status.phase in ["Pending", "Running"] && !terminating
    # It has been given a node.
    bound: object.spec.nodeName != ""
    # Its Ready condition.
    ready: object.condition("Ready")
    # Something other than a kubelet owns it, and would make another.
    controlled: object.metadata.ownerReferences.exists(owner, owner.kind != "Node")
    # It belongs to a StatefulSet or has a claim, so a second copy could write the same data.
    stateful: >
      object.metadata.ownerReferences.exists(owner, owner.kind == "StatefulSet") ||
      object.spec.volumes.exists(v, has(v.persistentVolumeClaim))
    # Its finalizers, but for the one that the Job controller removes once the pod is deleted.
    finalizers: object.metadata.finalizers.filter(name, name != "batch.kubernetes.io/job-tracking")

    # The statuses of its init containers, and then of the others.
    containers: object.status.initContainerStatuses + object.status.containerStatuses
    # It is active, and not all of its containers are ready.
    containersUnready: object.condition("ContainersReady").status != "True" && active
    # It is active, and has not got as far as a sandbox.
    beforeSandbox: >
      ready.status != "True" && active && object.condition("PodReadyToStartContainers").status != "True" &&
      !containers.exists(c, has(c.state.running))
    # The containers with a postStart hook whose turn it is to start. Until a hook returns, the kubelet neither reports nor stops the pod.
    hooked: >
      object.status.phase != "Pending" ? [] :
        (object.condition("Initialized").status == "False" ? object.spec.initContainers : object.spec.containers)
          .filter(s, has(s.lifecycle.postStart)).map(s, s.name)
          .filter(name, containers.exists(c, c.name == name && c.state.waiting.reason in ["ContainerCreating", "PodInitializing"]))
    # What its waiting containers and its newest warnings say. A back-off names no error, and the scheduler's are not the node's.
    errors: >
      containers.map(c, c.state.waiting.message).filter(message, message != "") +
      object.recentEvents().filter(e, e.type == "Warning" && !(e.reason in ["BackOff", "FailedScheduling"])).take(3).map(e, e.message)
    # Those that say that a probe cannot connect to the pod's own address. A command may fail to connect to something else.
    unreached: >
      object.spec.hostNetwork ? [] :
        errors.filter(m, m.matches("probe failed.*dial tcp.*(no route to host|network is unreachable|i/o timeout|invalid argument)") &&
          (object.status.podIP == "" || m.contains(" " + object.status.podIP + ":") || m.contains("[" + object.status.podIP + "]")))
    # The rollout that made it, if it is of its workload's newest revision.
    rollout: object.rollout()
    # The start of a command that shows its logs.
    logs: '"kubectl logs " + object.metadata.name + " -n " + object.metadata.namespace'

    # Its node, or null if it has none, that is gone, or Nodes are not in view.
    node: 'known("Node") ? object.node() : null'
    # Its node exists, and is not Ready.
    nodeDown: node != null && node.condition("Ready").status != "True"
    # No Node has the name that it gives.
    nodeGone: known("Node") && node == null
    # Its node is down or gone, so what the pod last reported may no longer be true.
    nodeLost: nodeGone || nodeDown
    # It was still coming up when its node was lost.
    lostWhileStarting: >
      (object.status.phase == "Pending" || object.status.phase == "Running" && ready.status == "False") &&
      bound && !terminating && nodeLost

    # The name of its scheduler's program.
    scheduler: 'object.spec.schedulerName in ["", "default-scheduler"] ? "kube-scheduler" : object.spec.schedulerName'
    # Its scheduler has said nothing of it. One that works also says nothing of a pod whose resource claims do not exist yet.
    ignored: >
      object.condition("PodScheduled").status == "" && object.spec.resourceClaims.size() == 0 &&
      !object.recentEvents().exists(e, e.reason == "FailedScheduling")

    # When it was scheduled, or else created.
    scheduledAt: '[object.metadata.creationTimestamp, object.condition("PodScheduled").since].max()'
    # When each of its init containers ended.
    initsEndedAt: object.status.initContainerStatuses.map(c, c.state.terminated.finishedAt)
    # When its node last came back or went away, as a list of one time or none. A node needs time to catch up.
    nodeChangedAt: 'node == null ? [] : [node.condition("Ready").since]'
    # Since when its next container has been due. One is not tried until the init containers before it are done.
    startingSince: ([scheduledAt, object.condition("ContainersReady").since] + initsEndedAt).max()
    # Since when it has not been Ready, on a node that has not changed.
    unreadySince: ([scheduledAt, ready.since] + nodeChangedAt).max()
