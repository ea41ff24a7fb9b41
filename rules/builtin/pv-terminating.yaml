apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: pv-terminating
spec:
  description: The deletion of a persistent volume does not finish.
  details: |
    A claim, an attachment or a finalizer holds a deleted volume. It can go only after its claim, that claim's pods and its
    attachments, so the wait begins with the last of their deletions.
  match:
    kinds: [PersistentVolume]
  let:
    bound: object.status.phase == "Bound"
    claimRef: object.spec.claimRef
    claim: 'bound && known("PersistentVolumeClaim") ? lookup("PersistentVolumeClaim", claimRef.namespace, claimRef.name) : null'
    attachments: 'known("VolumeAttachment") ? object.attachments() : []'
    errors: object.recentEvents().filter(e, e.reason == "VolumeFailedDelete").map(e, e.message)
    finalizers: object.metadata.finalizers
  when: has(object.metadata.deletionTimestamp)
  since: >
    ([object.metadata.deletionTimestamp, object.status.lastPhaseTransitionTime] +
      attachments.map(a, a.metadata.deletionTimestamp) +
      (claim == null ? [] : [claim.metadata.deletionTimestamp]) +
      (claim == null || !known("Pod") ? [] : claim.pods("Terminating").map(p, p.metadata.deletionTimestamp))).max()
  sinceIsProgress: true
  for: 15m
  summary: Volume {{ object.metadata.name }} is stuck Terminating
  cases:
    - when: bound
      advice: The volume goes as soon as its claim does. If that was not meant, set its reclaim policy to Retain now.
    - when: attachments.size() > 0
      advice: Get the volume detached; the deletion then goes on by itself.
    - when: errors.size() > 0
      advice: Fix what the storage driver reports, at the provider if need be.
    - advice: Check that the storage driver's controller is running, and read its log.
  notes:
    - evidence: "Finalizers: {{ finalizers.brief() }}"
    - when: bound
      evidence: It is still bound to claim {{ claimRef.namespace }}/{{ claimRef.name }}
    - when: attachments.size() > 0
      evidence: It is still attached to node {{ attachments.map(a, a.spec.nodeName).brief(3) }}
    - evidence: "{{ errors[?0].orValue(object.status.message) }}"
    - when: '!bound && attachments.size() == 0'
      advice: If you remove a finalizer by hand, see to the disk at the provider yourself, or it stays and is billed.
  affects:
    - 'claim == null ? [] : claim.pods()'
  causedBy:
    - of: attachments
    - of: claim
  remediations:
    - action: remove-finalizer
      when: '!bound && known("VolumeAttachment") && attachments.size() == 0 && finalizers.size() > 0'
      with: {finalizer: '{{ finalizers[0] }}'}
