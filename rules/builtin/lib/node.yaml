apiVersion: unstick.dev/v1
kind: RuleLibrary
metadata:
  name: node
spec:
  description: A node's readiness, version and network plugin.
  kinds: [Node]
  use: [cni]
  let:
    # Its Ready condition.
    ready: object.condition("Ready")
    # Its conditions that tell of a lack of disk, memory or process ids.
    pressures: object.status.conditions.filter(c, c.status == "True" && c.type in ["DiskPressure", "MemoryPressure", "PIDPressure"])
    # The taints that it is meant to have only until something has set it up.
    startupTaints: >
      object.spec.taints.filter(t, t.effect != "PreferNoSchedule" && !t.key.startsWith("node.kubernetes.io/") &&
        t.key.matches("(?i)uninitiali[sz]ed|unregistered|not-?ready|start-?up|^ignore-taint[.]|^readiness[.]k8s[.]io/"))
    # The pods of DaemonSets on it.
    daemons: '!known("Pod") ? [] : object.pods().filter(pod, pod.metadata.ownerReferences.exists(owner, owner.kind == "DaemonSet"))'
    # Those of a network plugin.
    networkPods: daemons.filter(pod, pod.metadata.name.matches(cni.names))
    # It is so new that it need not be Ready yet.
    joining: ready.status == "False" && has(object.metadata.creationTimestamp) && !olderThan(object.metadata.creationTimestamp, "4m")
    # Its zone, or "".
    zone: object.metadata.labels["topology.kubernetes.io/zone"]
    # Its kubelet's version.
    kubelet: object.status.nodeInfo.kubeletVersion
    # The minor versions of the API server and of the kubelet. One that cannot be read is left out.
    minors: >
      [cluster.version, kubelet].map(v, v.find("[0-9]+[.][0-9]+")).filter(v, v != "").map(v, int(v.split(".")[1]))
