apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: volume-attachment-stuck
spec:
  description: A volume does not attach to a node, or does not detach from it.
  details: |
    Attachments of one driver share an incident. Removing the finalizer is suggested only when the node is gone, or the
    driver says that the disk or machine does not exist.
  match:
    kinds: [VolumeAttachment]
  let:
    detaching: has(object.metadata.deletionTimestamp)
    why: 'detaching ? object.status.detachError.message : object.status.attachError.message'
    volume: 'object.spec.source.persistentVolumeName != "" ? object.spec.source.persistentVolumeName : object.metadata.name'
    nodeGone: known("Node") && object.node() == null
    persistent: lookup("PersistentVolume", "", object.spec.source.persistentVolumeName)
    claim: >
      persistent != null ? lookup("PersistentVolumeClaim", persistent.spec.claimRef.namespace, persistent.spec.claimRef.name) : null
  when: detaching || !object.status.attached
  since: '[object.metadata.creationTimestamp, object.metadata.deletionTimestamp].max()'
  sinceIsProgress: true
  for: 10m
  summary: 'Volume {{ volume }} does not {{ detaching ? "detach from" : "attach to" }} node {{ object.spec.nodeName }}'
  cases:
    - when: why == ""
      evidence: Driver {{ object.spec.attacher }} has not answered
      advice: Check that the driver's controller, with its csi-attacher container, is running, and read its log.
    - when: detaching
      advice: Look at the disk at the provider, and detach it there if it is still attached.
    - advice: >
        Look at the disk at the provider:
        it may be attached elsewhere, in another zone or gone, or the node may be at its limit of disks.
  notes:
    - when: why != ""
      evidence: "Driver {{ object.spec.attacher }} reports: {{ why }}"
    - when: nodeGone
      evidence: The node no longer exists
    - when: detaching
      advice: Remove the finalizer only once the provider shows the disk as detached, or it may be mounted twice.
  affects:
    - 'claim == null ? [] : claim.pods("Pending")'
  causedBy:
    - rule: node-not-ready
  groupBy: object.spec.attacher
  remediations:
    - action: remove-finalizer
      when: detaching && object.metadata.finalizers.size() > 0 && (nodeGone || why.matches("(?i)not ?found|does not exist"))
      with: {finalizer: '{{ object.metadata.finalizers[0] }}'}
