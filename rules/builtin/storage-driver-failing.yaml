apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: storage-driver-failing
spec:
  description: One storage driver fails to provision, attach or mount several volumes.
  details: |
    It takes three claims, attachments or workloads. A claim whose class does not exist, and a volume that another node
    has, are no fault of the driver. Nor is a request that it rejects, or a disk or snapshot that is gone. A volume of which
    it has said nothing counts after five minutes. It is critical in three namespaces or more, or on three nodes or more.
  match:
    kinds: [PersistentVolumeClaim, VolumeAttachment, Pod]
  shares:
    kind: StorageDriver
    rules: [pvc-pending, volume-attachment-stuck, pod-volume]
    key: 'ownFault || merelySlow || nodeDown ? "" : unregistered ? driver + "/node" : driver'
    direct: true
  let:
    node: 'object.kind != "PersistentVolumeClaim" && known("Node") ? lookup("Node", "", object.spec.nodeName) : null'
    nodeDown: node != null && node.condition("Ready").status != "True"
    driver: 'object.kind == "Pod" ? mounter : object.kind == "VolumeAttachment" ? object.spec.attacher : provisioner'
    # A node plugin that is stuck must not be blamed for what the controller does.
    unregistered: mountErrors.exists(m, m.contains("registered CSI drivers"))
    ownFault: errors.take(1).exists(m, m.matches("code = (InvalidArgument|NotFound|OutOfRange)|handle for DataSource"))
    merelySlow: errors.size() == 0 && !olderThan([object.metadata.creationTimestamp, object.metadata.deletionTimestamp].max(), "5m")
    marks: object.metadata.annotations
    provisioner: '[marks["volume.kubernetes.io/storage-provisioner"], marks["volume.beta.kubernetes.io/storage-provisioner"]].max()'
    warnings: object.recentEvents().filter(e, e.type == "Warning").map(e, e.message)
    mountErrors: warnings.filter(message, message.matches("registered CSI drivers|MountVolume.*(rpc error|csi[.]sock)"))
    volumes: >
      !known("PersistentVolumeClaim") || !known("PersistentVolume") ? [] :
        object.claims().map(claim, lookup("PersistentVolume", "", claim.spec.volumeName)).filter(volume, volume != null)
    drivers: >
      mountErrors.map(message, message.find("driver name [^ ]+").replace("driver name ", "")) +
      volumes.filter(volume, mountErrors[0].contains(volume.metadata.name)).map(volume, volume.spec.csi.driver)
    mounter: 'mountErrors.size() == 0 ? "" : drivers.filter(name, name != "")[?0].orValue("")'
    errors: (mountErrors + [object.status.attachError.message, object.status.detachError.message] + warnings).filter(m, m != "")
  when: shared.owners >= 3
  criticalWhen: shared.namespaces.size() >= 3 || shared.nodes.size() >= 3
  summary: "{{ shared.count }} volumes cannot be used: storage driver {{ driver }} fails"
  cases:
    - when: object.kind == "Pod" && shared.nodes.size() == 1
      summary: "Volumes cannot be mounted on node {{ shared.nodes[0] }}: storage driver {{ driver }} fails"
      advice: Get the driver's node plugin running on {{ shared.nodes[0] }}, and read its log. No other node has this trouble.
    - when: object.kind == "Pod"
      advice: Check the DaemonSet of the driver's node plugin, and read its log.
    - when: errors.size() == 0
      summary: "{{ shared.count }} volumes cannot be used: storage driver {{ driver }} does not answer"
      evidence: It has reported nothing about {{ object }}
      advice: Check that the driver's controller is installed and running, and has a leader.
    - advice: Read the log of the driver's controller, and check its credentials and the provider's quota and status.
  evidence:
    - errors.take(1)
