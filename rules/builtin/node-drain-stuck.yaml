apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: node-drain-stuck
spec:
  description: A node is being drained, and a pod or a disruption budget keeps it from emptying.
  details: |
    OpenShift, Karpenter, the cluster autoscaler and a Cluster API rollout mark the node that they drain, and kured names
    it in its lock. `kubectl drain` and the deletion of a Cluster API Machine leave only a cordon, so they are known by
    their traces: an evicted pod that lingers, or nothing left to evict but pods that a budget protects. Pods that arrived
    after the cordon do not count, and a plain cordon raises nothing while a pod that could be evicted is left.

    With only protected pods left, a cordon and a blocked drain look the same, so the finding says that a drain would be
    blocked. If such a node is meant to stay cordoned, annotate it with `unstick.dev/ignore`.

    When a budget waits for a broken or unschedulable pod, that pod heads the incident. No remedy is offered while the
    drain makes progress, and a restart only for a Deployment that starts the new pod first.
  match:
    kinds: [Node]
  # lib/drain.yaml says what is in a drain's way, and lib/drainer.yaml who drains the node and since when.
  use: [drain, drainer]
  let:
    # The pods that stay for a reason other than a budget.
    stuckPods: drain.overdue + drainer.spared + drainer.refused
    # What the summary blames: the first budget, or else the first of those pods.
    blocker: >
      drain.budgets.size() > 0 ? "disruption budget " + drain.budgets[0].namespacedName() : "pod " + stuckPods[0].namespacedName()
    # The protected pods whose replacements can start on another node.
    replaceable: drain.protected.filter(pod, !("kubernetes.io/hostname" in pod.spec.nodeSelector))
    # Only a Deployment that may add a pod, and may have none unavailable, starts the new one before it stops the old.
    # `.?field.orValue(x)` reads a field whose default is x.
    surging: >
      replaceable.map(pod, pod.workload()).distinct().filter(workload,
        workload.kind == "Deployment" && workload.spec.strategy.type != "Recreate" &&
        scaledUp(workload.spec.strategy.?rollingUpdate.?maxSurge.orValue("25%"), 1) > 0 &&
        scaledDown(workload.spec.strategy.?rollingUpdate.?maxUnavailable.orValue("25%"), workload.spec.?replicas.orValue(1)) == 0)

  when: drainer.seen && drainer.blocked
  since: drainer.blockedSince
  sinceIsProgress: true
  for: 30m

  summary: The drain of node {{ object.metadata.name }} is blocked by {{ blocker }}
  cases:
    - when: drainer.name != ""
      evidence: It is being drained by {{ drainer.name }}
    - when: drainer.certain
      evidence: It is cordoned, and its pods show the traces of a drain
    - summary: Node {{ object.metadata.name }} is cordoned, and a drain of it would be blocked by {{ blocker }}
      evidence: Only protected pods are left on it. A blocked kubectl drain looks like this, and so does a plain cordon
      advice: If nobody is draining the node, leave its pods alone, and uncordon it once the cordon has served its purpose.
  evidence:
    - object.metadata.annotations["machineconfiguration.openshift.io/reason"]
  notes:
    - when: drainer.name == "" && drainer.machine != ""
      evidence: It belongs to Cluster API's Machine {{ drainer.machine }}
      advice: See whether that Machine is being deleted, in the management cluster. If so, Cluster API is draining the node.
    - each: drain.budgets.take(5)
      evidence: >
        Budget {{ item.namespacedName() }} allows {{ item.status.disruptionsAllowed }} disruptions
        ({{ item.status.currentHealthy }} healthy, {{ item.status.desiredHealthy }} required)
        and covers {{ drain.protected.filter(pod, item in pod.budgets()).map(pod, pod.metadata.name).brief(3) }}
    - each: drain.doublyProtected
      evidence: "{{ item }} has more than one budget, so it can never be evicted"
      advice: Change the budgets' selectors so that each pod has only one.
    - when: drain.unhealthy.size() > 0
      evidence: "Under the same budget and not Ready: {{ drain.unhealthy.map(pod, pod.namespacedName()).brief() }}"
    - when: drain.overdue.size() > 0
      evidence: "Still Terminating: {{ drain.overdue.map(pod, pod.namespacedName()).brief() }}"
      advice: "Clear the Terminating pods: the drain waits for each of them."
    - when: drain.shortBudgets.size() > 0
      advice: Repair the unhealthy pods under the budget; it allows evictions again once they are Ready.
    - when: drain.protected.exists(pod, pod.condition("Ready").status != "True" && !(pod in drain.doublyProtected))
      advice: Set the budget's unhealthyPodEvictionPolicy to AlwaysAllow, so that a pod that is not Ready can be evicted.
    - each: drain.staleBudgets.take(5)
      evidence: The latest change to budget {{ item.namespacedName() }} has not been processed, and until then it refuses evictions
      advice: Check that kube-controller-manager is running and has a leader.
    - each: drain.failedBudgets.take(5)
      evidence: 'Budget {{ item.namespacedName() }} cannot be worked out: {{ item.condition("DisruptionAllowed").message }}'
    - when: drain.strictBudgets.size() > 0
      advice: "Add a replica or relax the budget: as it stands, it never allows an eviction."
    - when: drain.protected.size() > 0
      advice: As a last resort, and only if its owners accept the outage, delete the protected pod. That breaks the budget.
    - when: drainer.spared.size() > 0
      evidence: "Annotated not to be disrupted: {{ drainer.spared.map(pod, pod.namespacedName()).brief() }}"
      advice: Let the annotated pods finish, or remove their do-not-disrupt annotation.
    - when: drainer.refused.size() > 0
      evidence: "Never evicted: {{ drainer.refused.map(pod, pod.namespacedName()).brief() }}"
      advice: "Read the log of {{ drainer.name }} to see what refuses the evictions: a disruption budget or an admission webhook."

  affects:
    - drain.protected + stuckPods
  causedBy:
    - rule: node-not-ready
    - rule: node-kubelet-stalled
    - {rule: pdb-sync-failed, of: drain.failedBudgets}
    - of: drain.overdue
    - of: drain.longestUnhealthy
  remediations:
    - action: rollout-restart
      target: surging
      when: '!drainer.progressing'
    # A controller would only cordon it again.
    - action: uncordon-node
      when: '!drainer.progressing && drainer.name == ""'
    - action: delete-pod
      target: drain.protected
      when: '!drainer.progressing'
