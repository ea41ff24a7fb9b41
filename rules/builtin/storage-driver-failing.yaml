apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: storage-driver-failing
spec:
  description: One storage driver fails to provision, attach or mount several volumes.
  details: |
    It takes three claims, attachments or workloads. A claim whose class does not exist, and a volume that another node
    has, are no fault of the driver. Nor is a request that it rejects, or a disk or snapshot that is gone. A volume of which
    it has said nothing counts after five minutes. An NFS server that does not answer stands in place of its driver.
    It is critical in three namespaces or more, or on three nodes or more.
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
    driver: >
      object.kind == "Pod" ? (server != "" ? server : mounter) : object.kind == "VolumeAttachment" ? object.spec.attacher : provisioner
    server: >
      warnings.filter(m, m.matches("mount[.]nfs4?: .*(timed out|refused|No route|unreachable|Failed to resolve)"))[?0].orValue("")
        .find("-t nfs.*").find("[^ ]+:/").replace(":/", "")
    # A node plugin that is stuck must not be blamed for what the controller does.
    unregistered: mountErrors.exists(m, m.contains("registered CSI drivers"))
    ownFault: errors.take(1).exists(m, m.matches("code = (InvalidArgument|NotFound|OutOfRange)|handle for DataSource"))
    merelySlow: errors.size() == 0 && !olderThan([object.metadata.creationTimestamp, object.metadata.deletionTimestamp].max(), "5m")
    marks: object.metadata.annotations
    provisioner: '[marks["volume.kubernetes.io/storage-provisioner"], marks["volume.beta.kubernetes.io/storage-provisioner"]].max()'
    warnings: object.recentEvents().filter(e, e.type == "Warning").map(e, e.message)
    # A volume whose attachment is in view counts as that, and not again as its pod.
    mountErrors: >
      warnings.filter(m, m.matches("registered CSI drivers|MountVolume.*(rpc error|csi[.]sock)") ||
        m.startsWith("AttachVolume.Attach failed") && !known("VolumeAttachment"))
    mounting: object.kind == "Pod" && !mountErrors.take(1).exists(m, m.startsWith("AttachVolume"))
    # A volume that is written out in its pod, as one of secrets is, has settings and rights of its own to get wrong.
    inline: >
      mountErrors[0].matches("(?i)sealed|Code: 50|timeout|deadline exceeded|connection refused|no such host|provider not found|throttl")
        ? object.spec.volumes.filter(v, mountErrors[0].contains('"' + v.name + '"')).map(v, v.csi.driver) : []
    volumes: >
      !known("PersistentVolumeClaim") || !known("PersistentVolume") ? [] :
        object.claims().map(claim, lookup("PersistentVolume", "", claim.spec.volumeName)).filter(volume, volume != null)
    drivers: >
      mountErrors.map(message, message.find("driver name [^ ]+").replace("driver name ", "")) +
      volumes.filter(volume, mountErrors[0].contains(volume.metadata.name)).map(volume, volume.spec.csi.driver) + inline
    mounter: 'mountErrors.size() == 0 ? "" : drivers.filter(name, name != "")[?0].orValue("")'
    errors: (mountErrors + [object.status.attachError.message, object.status.detachError.message] + warnings).filter(m, m != "")
  when: shared.owners >= 3
  criticalWhen: shared.namespaces.size() >= 3 || shared.nodes.size() >= 3
  summary: "{{ shared.count }} volumes cannot be used: storage driver {{ driver }} fails"
  cases:
    - when: object.kind == "Pod" && server != ""
      summary: "The pods of {{ shared.owners }} workloads cannot mount their volumes: NFS server {{ server }} does not answer"
      advice: Check that the server is up, and the DNS, routes and firewall between it and the nodes.
    - when: mounting && shared.nodes.size() == 1
      summary: "Volumes cannot be mounted on node {{ shared.nodes[0] }}: storage driver {{ driver }} fails"
      advice: Get the driver's node plugin running on {{ shared.nodes[0] }}, and read its log.
    - when: mounting
      summary: "The pods of {{ shared.owners }} workloads cannot mount their volumes: storage driver {{ driver }} fails"
      advice: Read the log of the driver's node plugin, and check its DaemonSet and the storage behind it.
    - when: errors.size() == 0
      summary: "{{ shared.count }} volumes cannot be used: storage driver {{ driver }} does not answer"
      evidence: It has reported nothing about {{ object }}
      advice: Check that the driver's controller is installed and running, and has a leader.
    - advice: Read the log of the driver's controller, and check its credentials and the provider's quota and status.
  evidence:
    - errors.take(1)
