apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: pod-unschedulable
spec:
  description: The scheduler finds no node for a pod.
  details: |
    It also holds when no scheduler has looked at the pod. A pod with a scheduling gate is waiting on purpose, and raises
    nothing. Kubernetes does not record when a gate was lifted, so unless an event tells, such a pod is timed from when
    unstick first sees it.

    A node that is lost, under pressure, without a network or not initialized heads the incident if its taint keeps the pod
    off, and the pod's node selector and tolerations would otherwise let it go there.
  match:
    kinds: [Pod]
  use: [pod]
  let:
    scheduled: object.condition("PodScheduled")
    why: scheduled.message.split(" preemption:")[0].split(" no new claims")[0]
    autoscaler: >
      object.recentEvents().filter(e,
        e.reason in ["NotTriggerScaleUp", "FailedScaleUp"] || e.source == "karpenter" && e.type == "Warning")
    # Lifting a gate does not move the condition's time, so then only events tell how long the scheduler has tried.
    wasGated: object.metadata.generation > 1 || "kueue.x-k8s.io/managed" in object.metadata.labels
    attempts: object.recentEvents().filter(e, e.reason == "FailedScheduling")

    # What the scheduler's verdict names.
    resources: why.contains("Insufficient")
    slots: why.contains("Too many pods")
    volumeZone: why.matches("volume node affinity|PersistentVolume's node affinity|volume zone")
    claimInUse: why.contains("ReadWriteOncePod")
    claim: '!claimInUse && why.matches("(?i)persistentvolumeclaim|VolumeBinding|persistent volumes to bind")'
    holders: >
      object.claims().filter(c, "ReadWriteOncePod" in c.spec.accessModes).map(c, c.pods()).flatten()
        .filter(p, p.spec.nodeName != "" && !(p.status.phase in ["Succeeded", "Failed"]))
    selector: why.matches("Pod's node affinity|node selector")
    spreading: why.matches("pod (anti-)?affinity|pods anti-affinity|topology spread")
    ports: why.contains("free ports")
    # The control plane's taint is in nearly every verdict.
    taints: why.replace("taint {node-role", "").contains("taint")
    # Newer schedulers do not say which taints.
    unnamedTaints: why.contains("untolerated taint(s)")
    cordons: why.contains("were unschedulable")
    onlyTaints: why.matches("available:( [0-9]+ node[(]s[)] had untolerated taint([(]s[)]| [{][^}]*[}])[,.])+$")
    noNodes: why.contains("no nodes available")

    tolerated: object.spec.tolerations.filter(t, !has(t.tolerationSeconds)).map(t, t.key)
    toleratesAll: object.spec.tolerations.exists(t, t.key == "" && t.effect != "NoExecute")
    # The taints that tell of a node's state, and not of whom it is meant for.
    passing: >
      "(?i)^node[.](cloudprovider[.])?kubernetes[.]io/|uninitiali[sz]ed|unregistered|not-?ready|start-?up|^ignore-taint[.]|^readiness[.]"
  when: >
    !pod.bound && object.status.phase == "Pending" && !pod.terminating &&
    object.spec.schedulingGates.size() == 0 && scheduled.reason != "SchedulingGated" && scheduled.status != "True"
  since: 'wasGated ? attempts.map(e, e.first).earliest(1) : pod.scheduledAt'
  for: 15m
  summary: "{{ object }} cannot be scheduled"
  cases:
    - when: pod.ignored
      summary: "{{ object }} is not scheduled: {{ pod.scheduler }} has not looked at it"
      evidence: Its scheduler, {{ object.spec.schedulerName }}, has not given a verdict on it
      advice: >
        Check that {{ pod.scheduler }} is running and has a leader, and read its log.
        One that renews its lease can still be stuck: restart it, or tell the provider of a managed control plane.
    - when: scheduled.status == "" && attempts.size() == 0
      evidence: Its scheduler, {{ object.spec.schedulerName }}, has not given a verdict on it
      advice: Check that its resource claims or their templates exist, and then that {{ pod.scheduler }} is running.
    - when: claimInUse
      advice: Only one pod may have its volume. Stop the other; if this one is to replace it, give the Deployment the Recreate strategy.
    - when: '!(resources || slots || volumeZone || claim || selector || spreading || ports || taints || cordons || noNodes)'
      advice: Add a node that meets what the scheduler's verdict names, or relax that constraint.
  evidence:
    - why
  notes:
    - when: why == ""
      each: attempts.take(1)
      evidence: "{{ item.message }}"
    - when: resources
      advice: Add nodes that have the missing resource, or lower the pod's requests.
    - when: slots
      advice: Free pod slots or add nodes. Pods that are Terminating still take a slot.
    - when: volumeZone
      advice: "Its volume is tied to a zone or a node: add a node there, or restore the data into a new volume."
    - when: claim
      advice: Get its volume claim created and bound first.
    - when: claimInUse && holders.size() > 0
      evidence: Its ReadWriteOncePod volume is in use by pod {{ holders.map(p, p.metadata.name).brief(3) }}
    - when: selector
      advice: Compare its node selector and affinity with the labels of the nodes that it is meant for.
    - when: spreading
      advice: Add a node in another zone or host group, or make the pod's spreading rules preferred and not required.
    - when: ports
      advice: Another pod holds its host port; move that pod or drop the hostPort.
    - when: taints
      advice: If it is meant for the tainted nodes, clear the cause of the taint or add a toleration.
    - when: unnamedTaints
      advice: "See which taints they are: kubectl get nodes -o 'custom-columns=NAME:.metadata.name,TAINTS:.spec.taints[*].key'"
    - when: cordons
      advice: Uncordon the nodes whose maintenance is over.
    - when: noNodes
      advice: "Add a node: the cluster has none."
    - each: autoscaler.take(1)
      evidence: "{{ item.message }}"
      advice: The autoscaler cannot add a node for it; check the limits of its node groups and your cloud quota.
    - each: object.claims().filter(c, c.status.phase != "Bound")
      evidence: "{{ item }} is {{ item.status.phase }}"
    - when: pod.scheduledAt < pod.rollout.suspectUntil && pod.rollout.differences.size() > 0
      evidence: "{{ pod.rollout.summary }}"
  affects:
    - 'claimInUse ? holders : []'
  causedBy:
    - of: object.claims().filter(c, c.status.phase != "Bound" || has(c.metadata.deletionTimestamp))
    - {rule: node-pod-slots-exhausted, anywhere: true, when: slots}
    # A lost node explains the pods that have had nowhere to go since soon after, and those that nothing but taints keeps off the nodes.
    - rule: node-not-ready
      anywhere: true
      when: >
        why.matches("node.kubernetes.io/(unreachable|not-ready)|untolerated taint[(]s[)]") &&
        (onlyTaints ||
          scheduled.since >= cause.condition("Ready").since && scheduled.since - duration("1h") < cause.condition("Ready").since) &&
        object.spec.nodeSelector.all(key, cause.metadata.labels[key] == object.spec.nodeSelector[key]) &&
        cause.spec.taints.all(t, t.effect == "PreferNoSchedule" || t.key.matches(passing) || toleratesAll || t.key in tolerated)
    # A node that would take the pod, but for the taints that come with its trouble.
    - rule: node-uninitialized
      anywhere: true
      when: &wouldFit >
        taints && object.spec.nodeSelector.all(key, cause.metadata.labels[key] == object.spec.nodeSelector[key]) && !toleratesAll &&
        cel.bind(barriers, cause.spec.taints.filter(t, t.effect != "PreferNoSchedule" && !(t.key in tolerated)),
          barriers.all(t, t.key.matches(passing)) && barriers.exists(t, unnamedTaints || why.contains("{" + t.key + ":")))
    - {rule: node-pressure, anywhere: true, when: *wouldFit}
    - {rule: node-network-unavailable, anywhere: true, when: *wouldFit}
    # A pod that is only named like the scheduler is not it, nor is that of a control plane which this cluster hosts.
    - rule: pod-crash-loop
      anywhere: true
      when: &isScheduler >
        pod.ignored && cause.metadata.name.contains(pod.scheduler) && (pod.scheduler == "kube-scheduler"
          ? cause.spec.hostNetwork || cause.metadata.namespace == "kube-system" : cause.metadata.name.contains("scheduler"))
    - {rule: pod-image-pull, anywhere: true, when: *isScheduler}
