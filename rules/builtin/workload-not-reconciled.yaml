apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: workload-not-reconciled
spec:
  description: The controller manager has not acted on a new or changed workload.
  details: |
    A working controller notes the generation of a workload, or starts a Job, within seconds. One that does not leaves the
    old status in place, so the workload may look well. Pods that outlive a scale to zero are `pod-surplus`.

    Kubernetes does not record when a workload was changed. Unless it is new, or is a Deployment that `kubectl rollout
    restart` has stamped, the finding is timed from when unstick first sees it.
  match:
    kinds: [Deployment, ReplicaSet, ReplicationController, StatefulSet, DaemonSet, Job]
  let:
    # A Job reports no generation. Its controller gives it a start time, or the Suspended condition.
    jobIgnored: >
      !has(object.status.startTime) && !has(object.status.conditions) && !object.spec.suspend &&
      object.spec.managedBy in ["", "kubernetes.io/job-controller"] && object.metadata.generation > 0 &&
      object.status.active + object.status.succeeded + object.status.failed == 0
    neverSeen: >
      object.status.observedGeneration + object.status.replicas + object.status.desiredNumberScheduled == 0 &&
      !has(object.status.conditions)
    behind: object.status.observedGeneration < object.metadata.generation && (has(object.status.observedGeneration) || neverSeen)
    stamp: object.spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]
    # The stamp stays for good, so it dates only a restart that no ReplicaSet has yet.
    restartIgnored: >
      object.kind == "Deployment" && !object.spec.paused &&
      stamp.matches("^20[0-9]{2}-(0[1-9]|1[0-2])-([0-2][0-9]|3[01])T([01][0-9]|2[0-3])(:[0-5][0-9]){2}(Z|[-+][01][0-9]:[0-5][0-9])$") &&
      object.status.conditions.all(c, c.type != "Progressing" || c.lastUpdateTime < timestamp(stamp)) &&
      (!known("ReplicaSet") ||
        object.children().all(set, set.spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"] != stamp))
    surplus: object.kind in ["ReplicaSet", "ReplicationController"] && object.spec.replicas == 0 && object.status.readyReplicas > 0
  when: '!has(object.metadata.deletionTimestamp) && (object.kind == "Job" ? jobIgnored : behind && !surplus)'
  # Every new workload passes through this.
  normalWhen: neverSeen && !olderThan(object.metadata.creationTimestamp, "1m")
  # A controller whose pods are refused may write no status either.
  yieldsTo: [workload-cannot-create-pods]
  since: 'neverSeen ? optional.of(object.metadata.creationTimestamp) : restartIgnored ? optional.of(timestamp(stamp)) : optional.none()'
  for: 15m
  summary: kube-controller-manager has not acted on {{ object }}
  cases:
    - when: neverSeen
      evidence: Its controller has never written its status
    - evidence: >
        Its controller has seen generation {{ object.status.observedGeneration }} of {{ object.metadata.generation }},
        so its status is out of date
  advice: |
    Check that kube-controller-manager is running and has a leader, and search its log for the workload.
    One that renews its lease can still be stuck: restart it, or tell the provider of a managed control plane.
  causedBy:
    # That of a control plane which this cluster hosts runs in another namespace, and not on the host's network.
    - rule: pod-crash-loop
      anywhere: true
      when: &isManager >
        cause.metadata.name.startsWith("kube-controller-manager") && (cause.spec.hostNetwork || cause.metadata.namespace == "kube-system")
    - {rule: pod-image-pull, anywhere: true, when: *isManager}
