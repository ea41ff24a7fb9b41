apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: pvc-terminating
spec:
  description: The deletion of a volume claim does not finish.
  details: |
    A finalizer holds a deleted claim, or a pod does, even one that has finished. The wait begins once the grace periods of
    its pods are over. Kubernetes does not record when the last pod left, so a claim with none is timed from when unstick
    first sees that.
  match:
    kinds: [PersistentVolumeClaim]
  let:
    # Any pod that was given a node holds the claim, even after it has finished.
    users: 'known("Pod") ? object.pods().filter(p, p.spec.nodeName != "") : []'
    leaving: users.filter(p, has(p.metadata.deletionTimestamp))
    finished: users.filter(p, !has(p.metadata.deletionTimestamp) && p.status.phase in ["Succeeded", "Failed"])
    others: object.metadata.finalizers.filter(f, f != "kubernetes.io/pvc-protection")
  when: has(object.metadata.deletionTimestamp)
  since: >
    known("Pod") && users.size() == 0 && others.size() == 0 && olderThan(object.metadata.deletionTimestamp, "2m") ? optional.none()
      : optional.of(([object.metadata.deletionTimestamp] + leaving.map(p, p.metadata.deletionTimestamp)).max())
  sinceIsProgress: true
  for: 15m
  summary: Volume claim {{ object.namespacedName() }} is stuck Terminating
  cases:
    - when: users.size() > 0
      summary: "Volume claim {{ object.namespacedName() }} is stuck Terminating: pod {{ users[0].metadata.name }} still refers to it"
    - when: others.size() == 0 && known("Pod")
      advice: No pod refers to it, so check that kube-controller-manager is running.
    - when: others.size() == 0
      advice: Look for pods that refer to it, finished ones too.
  notes:
    - evidence: "Finalizers: {{ object.metadata.finalizers.brief() }}"
    - each: users.take(5)
      evidence: 'Used by pod {{ item.metadata.name }} ({{ item in leaving ? "Terminating" : item.status.phase }})'
    - when: finished.size() > 0
      advice: Delete the finished pods, which hold the claim for as long as they exist. On a Job, ttlSecondsAfterFinished does that.
    - when: leaving.size() > 0
      advice: Clear the Terminating pods; the claim then goes by itself.
    - when: users.size() > finished.size() + leaving.size()
      advice: >
        The claim goes as soon as its pods stop.
        If that was not meant, first set its volume's reclaim policy to Retain, or the data may go too.
    - when: others.size() > 0
      advice: Check the controller behind {{ others.brief(2) }}. If it is gone for good, do its clean-up yourself and remove the finalizer.
  affects:
    - object.pods()
  causedBy:
    - of: leaving
  remediations:
    - action: delete-pod
      target: finished
    - action: remove-finalizer
      when: known("Pod") && users.size() == 0 && object.metadata.finalizers.size() > 0
      with: {finalizer: '{{ (others + object.metadata.finalizers)[0] }}'}
