apiVersion: unstick.dev/v1
kind: RuleLibrary
metadata:
  name: drain
spec:
  description: What stands in the way of draining a node, whether or not anyone has begun.
  kinds: [Node]
  let:
    # The pods that a drain must move. It leaves those of DaemonSets, and static pods, alone.
    movable: >
      object.pods().filter(pod,
        !pod.metadata.ownerReferences.exists(owner, owner.kind == "Node" || owner.kind == "DaemonSet" && owner.controller) &&
        !("kubernetes.io/config.mirror" in pod.metadata.annotations))
    # Those that have not finished.
    unfinished: movable.filter(pod, !(pod.status.phase in ["Succeeded", "Failed"]))
    # None of them is left, other than pods that have finished.
    empty: known("Pod") && movable.all(pod, pod.status.phase in ["Succeeded", "Failed"])
    # Those that are being deleted.
    leaving: movable.filter(pod, has(pod.metadata.deletionTimestamp))
    # Those that should be gone by now.
    overdue: leaving.filter(pod, olderThan(pod.metadata.deletionTimestamp, "0s"))
    # Those that should have gone half an hour ago.
    longOverdue: overdue.filter(pod, olderThan(pod.metadata.deletionTimestamp, "30m"))
    # Those that run, or did when they were last heard of, and are not being deleted.
    staying: movable.filter(pod, !has(pod.metadata.deletionTimestamp) && pod.status.phase in ["Running", "Unknown"])
    # Those that may take more than ten minutes to stop.
    slowToStop: unfinished.filter(pod, pod.spec.terminationGracePeriodSeconds > 600 && pod.status.phase != "Pending")
    # Those whose annotation tells Karpenter not to disrupt them: for good, or for a time from their start that is not over.
    pinned: >
      staying.filter(pod, cel.bind(value, pod.metadata.annotations["karpenter.sh/do-not-disrupt"],
        value == "true" || pod.metadata.annotations["karpenter.sh/do-not-evict"] == "true" ||
        value != "" && value.matches("^([0-9]{1,6}([.][0-9]+)?h)?([0-9]{1,7}([.][0-9]+)?(m|s|ms)){0,3}$") &&
          !olderThan(pod.status.startTime, duration(value))))
    # Those whose annotation tells the cluster autoscaler not to evict them.
    unsafeToEvict: staying.filter(pod, pod.metadata.annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"] == "false")

    # Those that no controller would make again. `kubectl drain` asks for --force.
    unmanaged: unfinished.filter(pod, !pod.metadata.ownerReferences.exists(owner, owner.controller))
    # Those that a controller would make again, and that then need another node.
    replaced: unfinished.filter(pod, !has(pod.metadata.deletionTimestamp) && !(pod in unmanaged))
    # Those that lose what is in an emptyDir. `kubectl drain` asks for --delete-emptydir-data.
    withEmptyDir: unfinished.filter(pod, pod.spec.volumes.exists(volume, has(volume.emptyDir)))
    # Those that leave behind what is in a hostPath.
    withHostPath: unfinished.filter(pod, pod.spec.volumes.exists(volume, has(volume.hostPath)))
    # The unfinished pods of DaemonSets. `kubectl drain` asks for --ignore-daemonsets.
    daemons: >
      object.pods().filter(pod,
        !(pod.status.phase in ["Succeeded", "Failed"]) &&
        pod.metadata.ownerReferences.exists(owner, owner.kind == "DaemonSet" && owner.controller))

    # The pods that the eviction API refuses: they have two budgets, or one that allows no disruption or is out of date.
    # A pod that is not Ready may go all the same, if the budget always allows that, or requires some healthy pods and has them.
    protected: >
      !known("PodDisruptionBudget") ? [] : staying.filter(pod,
        pod.budgets().size() > 1 ||
        pod.budgets().exists(budget,
          (budget.status.disruptionsAllowed <= 0 || budget.status.observedGeneration < budget.metadata.generation) && (
            pod.condition("Ready").status == "True" ||
            budget.spec.unhealthyPodEvictionPolicy != "AlwaysAllow" &&
              (budget.status.currentHealthy < budget.status.desiredHealthy || budget.status.desiredHealthy == 0))))
    # Those that have more than one budget.
    doublyProtected: protected.filter(pod, pod.budgets().size() > 1)
    # The pods that it lets go, each for one of the disruptions that their budget allows.
    # One that is not Ready uses up none, unless the budget requires no healthy pod and does not always let it go.
    rationed: >
      !known("PodDisruptionBudget") ? [] : staying.filter(pod, !(pod in protected) && pod.budgets().exists(budget,
        pod.condition("Ready").status == "True" ||
        budget.status.desiredHealthy == 0 && budget.spec.unhealthyPodEvictionPolicy != "AlwaysAllow"))

    # The budgets of the protected pods.
    budgets: protected.map(pod, pod.budgets()).flatten().distinct()
    # Those that their controller cannot work out. The counts in their status are old or missing.
    failedBudgets: budgets.filter(budget, budget.condition("DisruptionAllowed").reason == "SyncFailed")
    # The others.
    soundBudgets: budgets.filter(budget, !(budget in failedBudgets))
    # Those that lack healthy pods.
    shortBudgets: soundBudgets.filter(budget, budget.status.currentHealthy < budget.status.expectedPods)
    # Those whose latest change their controller has not seen.
    staleBudgets: soundBudgets.filter(budget, budget.status.observedGeneration < budget.metadata.generation)
    # Those that allow no disruption even with every pod healthy.
    strictBudgets: soundBudgets.filter(budget, budget.status.disruptionsAllowed == 0 && !(budget in shortBudgets + staleBudgets))
    # Those that have allowed no disruption for half an hour.
    exhaustedBudgets: >
      soundBudgets.filter(budget,
        budget.condition("DisruptionAllowed").status == "False" && olderThan(budget.condition("DisruptionAllowed").since, "30m"))
    # The pods, on any node, that the budgets wait for.
    unhealthy: budgets.map(budget, budget.pods("Pending") + budget.pods("NotReady")).flatten().distinct()
    # The hundred of them that have been so for longest. One budget may wait for thousands.
    longestUnhealthy: >
      unhealthy.sortBy(pod, string([pod.metadata.creationTimestamp, pod.condition("Ready").since].max()) + pod.metadata.name).take(100)
