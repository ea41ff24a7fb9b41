apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: node-pressure
spec:
  description: A Ready node stays short of disk space, memory or process ids.
  details: |
    The kubelet evicts pods to free the resource, and reports pressure for five minutes more. Pressure that outlasts that is
    not being relieved, and keeps new pods off the node. The pods that are evicted from it again and again, or that wait
    for it, join its incident. A node that is not Ready is `node-not-ready`.
  match:
    kinds: [Node]
  use: [node]
  let:
    types: node.pressures.map(c, c.type)
    # Their messages have byte counts, which would make every attempt an update.
    imagesStay: object.recentEvents().exists(e, e.reason in ["FreeDiskSpaceFailed", "ImageGCFailed"])
  when: >
    object.status.conditions.exists(c, c.status == "True" && c.type in ["DiskPressure", "MemoryPressure", "PIDPressure"]) &&
    node.ready.status == "True"
  since: node.pressures.map(c, c.lastTransitionTime).min()
  for: 10m
  summary: Node {{ object.metadata.name }} stays under {{ types.join(" and ") }}
  evidence:
    - 'node.pressures.map(c, c.type + " is True: " + (c.message != "" ? c.message : c.reason))'
  notes:
    - when: '"DiskPressure" in types'
      advice: >
        Find what fills the disk or uses up its inodes: logs, emptyDir volumes, images, or files outside Kubernetes.
        Remove it or enlarge the disk, and give the pods that write much an ephemeral-storage limit.
    - when: '"DiskPressure" in types && imagesStay'
      evidence: Removing unused images does not free enough
    - when: '"MemoryPressure" in types'
      advice: Find the pods that use more memory than they request and raise their requests, or reserve more for the system.
    - when: '"PIDPressure" in types'
      advice: Find the pod that leaks processes or threads, and set the kubelet's podPidsLimit.
  affects:
    - object.pods("Failed").filter(pod, pod.status.reason == "Evicted")
