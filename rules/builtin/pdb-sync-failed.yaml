apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: pdb-sync-failed
spec:
  description: The controller cannot work out a PodDisruptionBudget, so it refuses every eviction.
  details: |
    For `maxUnavailable` or a percentage, the controller must ask each pod's owner how many replicas it wants. A Job, a
    DaemonSet or a custom resource without a scale subresource cannot say. No node with such a pod can then be drained.

    It is quiet for a budget that covers no running pod, and for one that is written to allow no eviction anyway. The
    condition's time need not be that of the failure, so the finding is timed from when unstick first sees it.
  match:
    kinds: [PodDisruptionBudget]
  let:
    allowed: object.condition("DisruptionAllowed")
    forbidsAll: >
      has(object.spec.maxUnavailable) ? scaledUp(object.spec.maxUnavailable, 100) == 0 : string(object.spec.minAvailable) == "100%"
    covered: 'known("Pod") ? object.pods("Running") : []'
  when: allowed.reason == "SyncFailed" && !has(object.metadata.deletionTimestamp) && !forbidsAll && (!known("Pod") || covered.size() > 0)
  since: optional.none()
  for: 15m
  summary: Disruption budget {{ object.namespacedName() }} cannot be worked out, and refuses every eviction
  evidence:
    - '"SyncFailed: " + allowed.message'
  advice: Give it a whole number in minAvailable, which needs no owner, or narrow its selector to the pods of workloads that can be scaled.
  affects:
    - covered.map(pod, pod.workload())
