apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: pvc-pending
spec:
  description: A volume claim that should be bound by now has no volume.
  details: |
    It is quiet for a claim that waits for its first consumer, and for one that a populator is filling. Kubernetes does not
    record when a node was picked for a claim, so unless an event tells, such a claim is timed from when unstick first sees
    it. Claims of one storage class share an incident.
  match:
    kinds: [PersistentVolumeClaim]
  let:
    marks: object.metadata.annotations
    className: 'object.spec.storageClassName != "" ? object.spec.storageClassName : marks["volume.beta.kubernetes.io/storage-class"]'
    class: 'known("StorageClass") ? lookup("StorageClass", "", className) : null'
    classMissing: className != "" && known("StorageClass") && class == null
    provisioner: '[marks["volume.kubernetes.io/storage-provisioner"], marks["volume.beta.kubernetes.io/storage-provisioner"]].max()'
    events: object.recentEvents()
    attempts: >
      events.filter(e, e.reason in ["ExternalProvisioning", "Provisioning", "ProvisioningFailed", "FailedBinding", "VolumeMismatch"])
    errors: attempts.filter(e, !(e.reason in ["ExternalProvisioning", "Provisioning"]))
    consumers: 'known("Pod") ? object.pods("Pending") : []'
    noVolumeFor: consumers.filter(p, p.condition("PodScheduled").message.contains("available persistent volumes to bind"))
    selected: marks["volume.kubernetes.io/selected-node"] != ""
    # Without its class, only what has happened to the claim tells that it does not wait for a consumer.
    seemsImmediate: >
      !selected && !events.exists(e, e.reason.startsWith("WaitFor")) &&
      (classMissing || provisioner != "" || errors.size() > 0 ||
        consumers.exists(p, p.condition("PodScheduled").message.contains("unbound immediate")))
    # Any other claim waits by design until the scheduler has picked a node for a pod that uses it.
    immediate: >
      className == "" || object.spec.volumeName != "" ||
      (class != null ? class.volumeBindingMode != "WaitForFirstConsumer" : seemsImmediate)
    wanted: selected || noVolumeFor.size() > 0 || provisioner != "" && consumers.size() > 0
    # A populator may take hours to fill a volume.
    filling: '!(object.spec.dataSourceRef.apiGroup in ["", "snapshot.storage.k8s.io"]) && !classMissing && errors.size() == 0'
    # No node was picked before there was a pod, but an older pod may have waited for something else.
    newcomers: 'attempts.size() > 0 || consumers.exists(p, olderThan(p.metadata.creationTimestamp, "5m")) ? [] : consumers'
    wantedSince: >
      noVolumeFor.map(p, p.condition("PodScheduled").since) + attempts.map(e, e.first) + newcomers.map(p, p.metadata.creationTimestamp)
  when: object.status.phase == "Pending" && !has(object.metadata.deletionTimestamp) && (immediate || wanted) && !filling
  terminalWhen: classMissing
  since: 'immediate ? object.metadata.creationTimestamp : wantedSince.earliest(1)'
  for: 10m
  summary: Volume claim {{ object.namespacedName() }} gets no volume
  cases:
    - when: object.spec.volumeName != ""
      advice: Check that the volume exists, matches the claim's class, size and access modes, and has no claimRef to an earlier claim.
    - when: classMissing
      advice: Create the storage class, or make the claim anew with one that exists.
    - when: className == ""
      advice: Mark a storage class as the default, or create a volume that matches the claim.
    - when: noVolumeFor.size() > 0 || class != null && class.provisioner == "kubernetes.io/no-provisioner"
      advice: Create a volume of this class that matches the claim; nothing provisions one by itself.
    - when: errors.size() > 0
      advice: Fix what the provisioner reports; its credentials, the provider's quota and the class's parameters are the usual causes.
    - advice: Check that the class's provisioner is installed and that its controller is running, then read its log.
  notes:
    - when: classMissing
      evidence: Storage class {{ className }} does not exist
    - when: className == ""
      evidence: It has no storage class
    - when: object.spec.volumeName != ""
      evidence: It asks for volume {{ object.spec.volumeName }}
    - when: object.spec.volumeName == "" && provisioner != ""
      evidence: It waits for provisioner {{ provisioner }}
    - each: (errors + attempts).take(1)
      evidence: "{{ item.message }}"
    - when: noVolumeFor.size() > 0
      evidence: The scheduler finds no free volume of class {{ className }} on any node that suits the pod
    - when: consumers.size() > 0
      evidence: Needed by pod {{ consumers.map(p, p.metadata.name).brief(3) }}
  affects:
    - consumers
  groupBy: 'object.spec.volumeName == "" ? className : ""'
