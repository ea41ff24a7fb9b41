apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: pod-sandbox
spec:
  description: A pod cannot start because its sandbox or network cannot be set up.
  details: |
    Only Events tell of this, so without them the pod is `pod-not-started`. It is quiet for a failure that is over, and
    cannot tell while the pod's node is lost. A network plugin that is stuck on its node, or cannot make a pod for it,
    heads the incident.
  match:
    kinds: [Pod]
  use: [pod, sandbox, cni]
  let:
    nodeUnseen: sandbox.network && pod.node == null
    noPlugin: sandbox.network && pod.node != null && sandbox.plugins.size() == 0
  when: pod.beforeSandbox && pod.bound && sandbox.failures.size() > 0
  unknownWhen: pod.lostWhileStarting
  yieldsTo: [pod-volume, pod-image-pull, pod-config-error, pod-crash-loop]
  since: pod.unreadySince
  sinceIsProgress: true
  for: 15m
  summary: '{{ object }} cannot get a {{ sandbox.network ? "network" : "sandbox" }} on node {{ object.spec.nodeName }}'
  cases:
    - when: sandbox.noAddress
      advice: The node or its subnet has run out of pod addresses. Release leaked ones, or enlarge the range.
    - when: sandbox.network
      advice: Check the network plugin's pod on this node, and its log.
    - when: sandbox.why.matches("no runtime for|RuntimeHandler")
      advice: Install the pod's runtime class on the node, or keep the pod off nodes that lack it.
    - when: sandbox.why.matches("sandbox image|pause")
      advice: The node cannot pull its pause image. Check the runtime's sandbox image setting and its access to that registry.
    - advice: Read the container runtime's log on the node; check its disk space and process limits.
  evidence:
    - sandbox.why
  causedBy:
    - {rule: node-not-ready, of: pod.node}
    - {rule: pod-crash-loop, of: sandbox.plugins}
    - {rule: pod-image-pull, of: sandbox.plugins}
    - {rule: pod-config-error, of: sandbox.plugins}
    - rule: pod-crash-loop
      anywhere: true
      when: nodeUnseen && cause.spec.nodeName == object.spec.nodeName && cause.spec.hostNetwork && cause.metadata.name.matches(cni.names)
    - of: 'noPlugin ? cni.daemonSets : []'
    - {rule: node-network-unavailable, of: pod.node, when: sandbox.network}
    - {rule: node-pressure, of: pod.node, when: '!sandbox.network'}
    - {rule: node-kubelet-stalled, of: pod.node}
