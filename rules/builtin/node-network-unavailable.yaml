apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: node-network-unavailable
spec:
  description: A node is Ready, but says that its pod network is not set up.
  details: |
    The network plugin or the cloud provider's route controller sets the `NetworkUnavailable` condition, and while it is
    True only pods on the host's network are scheduled there. If the plugin's pod on the node is stuck, that pod heads the
    incident. Nodes that give the same reason share one.
  match:
    kinds: [Node]
  use: [node]
  let:
    network: object.condition("NetworkUnavailable")
  when: network.status == "True" && node.ready.status == "True"
  since: '[network.since, node.ready.since].max()'
  for: 15m
  summary: Node {{ object.metadata.name }} has no pod network
  cases:
    - when: network.reason == "NoRouteCreated"
      advice: Read the route controller's errors in the log of the cloud controller manager, and check the provider's quota of routes.
    - advice: Check that the network plugin has a pod on this node, and read its log.
  evidence:
    - '"NetworkUnavailable is True: " + (network.message != "" ? network.message : network.reason)'
  notes:
    - each: object.recentEvents().filter(e, e.reason in ["FailedToCreateRoute", "CIDRNotAvailable"]).take(1)
      evidence: The node has the event {{ item.reason }}
  affects:
    - object.pods().filter(pod, !(pod.status.phase in ["Succeeded", "Failed"]) && !pod.spec.hostNetwork)
  causedBy:
    - {rule: pod-crash-loop, of: node.networkPods}
    - {rule: pod-image-pull, of: node.networkPods}
    - {rule: pod-config-error, of: node.networkPods}
  groupBy: network.reason
