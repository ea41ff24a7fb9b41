apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: pvc-resize-stuck
spec:
  description: A volume does not grow to the size that its claim asks for.
  details: |
    The driver refuses or fails, no resizer runs, or the node does not grow the file system. It is quiet when only the file
    system is left and no running pod uses the claim, since that is done at the next mount.
  match:
    kinds: [PersistentVolumeClaim]
  let:
    wanted: object.spec.resources.requests["storage"]
    actual: object.status.capacity["storage"]
    short: wanted != actual && wanted != "" && actual != "" && quantity(wanted).isGreaterThan(quantity(actual))
    conditions: object.status.conditions.filter(c, c.status == "True" && string(c.type).contains("Resiz"))
    events: object.recentEvents()
    unclaimed: events.filter(e, e.reason == "ExternalExpanding")
    class: 'known("StorageClass") ? lookup("StorageClass", "", object.spec.storageClassName) : null'
    # A volume can also be smaller than its claim from the start.
    asked: conditions.size() > 0 || unclaimed.size() > 0 || class != null && class.allowVolumeExpansion
    state: string(object.status.allocatedResourceStatuses["storage"])
    onNode: object.condition("FileSystemResizePending").status == "True" || state.startsWith("NodeResize")
    users: 'known("Pod") ? object.pods("Running") : []'
    # The kubelet reports on the pod, and one that fails to grow the volume may fail to mount it.
    nodeErrors: >
      (known("Pod") ? object.pods() : []).take(5).map(p, p.recentEvents()).flatten().filter(e,
        e.reason in ["FileSystemResizeFailed", "VolumeResizeFailed"] && e.message.contains(object.spec.volumeName))
    errors: >
      conditions.filter(c, string(c.type).endsWith("Error")).map(c, c.message) +
      (onNode ? nodeErrors : events.filter(e, e.reason == "VolumeResizeFailed")).map(e, e.message)
    why: errors[?0].orValue("")
    began: >
      (conditions.size() > 0 ? conditions.map(c, c.lastTransitionTime) : unclaimed.map(e, e.first)).earliest(1)
  when: >
    object.status.phase == "Bound" && short && !has(object.metadata.deletionTimestamp) && asked &&
    (!onNode || users.size() > 0 || object.condition("NodeResizeError").status == "True")
  since: 'onNode && users.size() > 0 ? [began, users.map(p, p.metadata.creationTimestamp).min()].max() : began'
  for: 30m
  summary: Volume claim {{ object.namespacedName() }} does not grow from {{ actual }} to {{ wanted }}
  cases:
    - when: state.endsWith("Infeasible") && !onNode || why.matches("(?i)quota|exceed.* (max|limit)|OutOfRange")
      advice: Raise the provider's limit, or ask for less. From Kubernetes 1.32 the request can be lowered to any size above {{ actual }}.
    - when: why.matches("(?i)offline|in.use|attached|published")
      advice: The driver grows only volumes that are not in use. Stop the pods that use it until the resize is done.
    - when: why != ""
      advice: Fix what the driver reports, and read the log of its resizer or node plugin. Kubernetes keeps trying.
    - when: onNode
      evidence: The volume has grown, but its file system has not
      advice: Restart pod {{ users.map(p, p.metadata.name).brief(3) }}, so that the file system is grown as it is mounted.
    - when: conditions.size() == 0
      evidence: No resizer has taken up the request
      advice: Check that the storage driver can expand volumes, and that its controller runs with the csi-resizer sidecar.
    - advice: Read the log of the storage driver's resizer, and look at the volume at the provider.
  evidence:
    - why
  notes:
    - when: object.spec.storageClassName != ""
      evidence: Its storage class is {{ object.spec.storageClassName }}
  affects:
    - users
  causedBy:
    - {rule: node-not-ready, of: 'onNode && known("Node") ? users.map(p, p.node()) : []'}
  groupBy: 'onNode ? "" : object.spec.storageClassName'
