apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: rollout-stuck
spec:
  description: The rollout of a Deployment, StatefulSet or DaemonSet has stopped making progress.
  details: |
    A Deployment is past its progress deadline, or the update of a StatefulSet or DaemonSet waits for a pod. It is quiet for
    a paused Deployment, for pods below a partition, and for the `OnDelete` strategy. When a pod that it waits for is stuck,
    that pod heads the incident.

    It says what differs from the last revision that worked, and suggests no rollback to a revision that fails too.

    Standbys that are unready on purpose raise nothing once every pod is up to date and one is active.
  match:
    kinds: [Deployment, StatefulSet, DaemonSet]
  use: [standby]
  let:
    status: object.status
    progressing: object.condition("Progressing")
    rolling: object.spec.updateStrategy.rollingUpdate
    leaving: object.pods("Terminating")
    unready: object.pods("Pending") + object.pods("NotReady")
    blockers: leaving + unready

    # A Deployment has its own deadline. Its controller gives the verdict, unless that is not running either.
    timedOut: progressing.reason == "ProgressDeadlineExceeded"
    lastProgress: status.conditions.filter(c, c.type == "Progressing").map(c, c.lastUpdateTime)[0]
    deadline: 'timedOut ? progressing.since : lastProgress + seconds(object.spec.?progressDeadlineSeconds.orValue(600))'
    underWay: timedOut || progressing.reason in ["NewReplicaSetCreated", "FoundNewReplicaSet", "ReplicaSetUpdated"]
    unfinished: >
      status.updatedReplicas < object.spec.replicas || status.updatedReplicas < status.replicas ||
      status.availableReplicas < status.replicas
    deploymentStuck: underWay && !object.spec.paused && unfinished

    # Pods below the partition are meant to stay as they are.
    outdated: >
      object.kind != "StatefulSet" ? [] : object.pods().filter(p,
        !(p.metadata.labels["controller-revision-hash"] in ["", status.updateRevision]) &&
        int("0" + p.metadata.name.find("[0-9]{1,9}$")) - object.spec.ordinals.start >= rolling.partition)
    short: status.readyReplicas < object.spec.replicas || status.updatedReplicas < object.spec.replicas - rolling.partition
    podsToCome: outdated.size() > 0 || status.replicas < object.spec.replicas
    newPodBlocks: >
      status.currentRevision != status.updateRevision &&
      blockers.exists(p, p.metadata.labels["controller-revision-hash"] == status.updateRevision)
    statefulSetStuck: short && blockers.size() > 0 && (podsToCome || newPodBlocks)
    # A StatefulSet waits for a broken pod even when the template that broke it has been replaced.
    abandoned: outdated.filter(p, p in unready && p.metadata.labels["controller-revision-hash"] != status.currentRevision)

    # A DaemonSet goes on until as many pods are down as it may replace at once.
    atOnce: '[rolling.maxUnavailable, rolling.maxSurge].map(n, scaledUp(n, status.desiredNumberScheduled)).max()'
    needed: 'object.kind != "DaemonSet" ? 1 : [1, [atOnce, status.desiredNumberScheduled - status.updatedNumberScheduled].min()].max()'
    daemonSetStuck: status.updatedNumberScheduled < status.desiredNumberScheduled && blockers.size() >= needed

    upToDate: >
      object.kind == "Deployment" ? status.updatedReplicas == object.spec.replicas && status.replicas == object.spec.replicas : !podsToCome
    waitsForStandbys: standby.covered && blockers.all(p, p in standby.pods)
    onlyStandbys: object.kind != "DaemonSet" && upToDate && waitsForStandbys

    blockedSince: >
      leaving.map(p, p.metadata.deletionTimestamp) +
      unready.map(p, [p.metadata.creationTimestamp, p.condition("PodScheduled").since, p.condition("Ready").since].max())
    # Going back helps when the new pods are broken, and not when they have nowhere to run.
    hasHistory: object.metadata.generation > 1 && object.metadata.annotations["deployment.kubernetes.io/revision"] != "1"
    podsFail: >
      unready.exists(p, (p.status.initContainerStatuses + p.status.containerStatuses).exists(c,
        !c.ready && !(c.state.waiting.reason in ["ContainerCreating", "PodInitializing"])))
    rollout: object.rollout()
    newVersionFails: hasHistory && abandoned.size() == 0 && podsFail && !waitsForStandbys
    # A StatefulSet whose pods are all of its current revision is only growing.
    settled: object.kind == "StatefulSet" && status.updateRevision != "" && rollout.baseline == ""
    broken: newVersionFails && !settled && rollout.undoFails == ""
    # Only a Deployment says that its rollout has never finished.
    follows: object.kind == "Deployment" || abandoned.size() == 0 && blockedSince.exists(at, at < rollout.suspectUntil)
  when: >
    !has(object.metadata.deletionTimestamp) && object.spec.updateStrategy.type != "OnDelete" && (
      object.kind == "Deployment" && deploymentStuck ||
      object.kind == "StatefulSet" && statefulSetStuck ||
      object.kind == "DaemonSet" && daemonSetStuck) && !onlyStandbys
  # Every rollout waits for pods. Ten minutes is a Deployment's default deadline.
  normalWhen: 'object.kind == "Deployment" ? !olderThan(deadline, "0s") : !olderThan(blockedSince.earliest(needed), "10m")'
  yieldsTo: [workload-cannot-create-pods]
  since: '([object.kind == "Deployment" ? deadline : blockedSince.earliest(needed)] + standby.changedAt).max()'
  sinceIsProgress: true
  for: 30m
  summary: The rollout of {{ object }} is stuck
  cases:
    - when: abandoned.size() > 0
      advice: Delete the pod of the old revision; the StatefulSet then makes it anew from the current template.
    - when: waitsForStandbys
      evidence: The pods that it waits for are standbys, which do not become Ready while another is active
      advice: Give it a strategy that does not wait for Ready pods, such as Recreate, or OnDelete and replace the pods yourself.
    - advice: Repair what keeps its pods from being created, becoming Ready or going away; the rollout then goes on by itself.
  notes:
    - when: timedOut
      evidence: "{{ progressing.message }}"
    - when: object.kind == "Deployment"
      evidence: >
        Pods: {{ object.spec.replicas }} wanted, {{ status.updatedReplicas }} updated, {{ status.unavailableReplicas }} unavailable
    - when: object.kind == "StatefulSet"
      evidence: >
        Pods: {{ object.spec.replicas }} wanted, {{ status.updatedReplicas }} updated,
        {{ object.spec.replicas - status.readyReplicas }} unavailable
    - when: object.kind == "DaemonSet"
      evidence: >
        Pods: {{ status.desiredNumberScheduled }} wanted, {{ status.updatedNumberScheduled }} updated,
        {{ status.numberUnavailable }} unavailable
    - when: follows
      evidence: "{{ rollout.summary }}"
    - when: blockers.size() > 0
      evidence: It waits for pod {{ blockers.map(p, p.metadata.name).brief(3) }}
    - each: abandoned.take(3)
      evidence: Pod {{ item.metadata.name }} is of a revision that has been given up, and is not replaced while it is not Ready
    - when: broken && object.kind != "StatefulSet"
      advice: If the new version is at fault, roll back.
    - when: broken && object.kind == "StatefulSet"
      advice: If the new version is at fault, roll back, then delete the broken pod, which a StatefulSet does not replace by itself.
    - when: newVersionFails && rollout.undoFails != ""
      evidence: "Going back one revision is not suggested: {{ rollout.undoFails }}"
    - when: newVersionFails && rollout.undoFails != "" && rollout.worked && !rollout.onlyRestart && object.kind == "Deployment"
      advice: >
        Go back to the last revision that worked:
        kubectl rollout undo deployment/{{ object.metadata.name }} -n {{ object.metadata.namespace }} --to-revision={{ rollout.baseline }}
  causedBy:
    - {rule: workload-cannot-create-pods, of: 'object.kind == "Deployment" ? object.children() : []'}
    - rule: workload-not-reconciled
    - rule: workload-eviction-loop
    - of: unready
    - of: leaving
    - {rule: node-not-ready, of: 'blockers.map(p, p.node())'}
  remediations:
    - action: delete-pod
      target: abandoned
    - action: rollout-undo
      when: broken
