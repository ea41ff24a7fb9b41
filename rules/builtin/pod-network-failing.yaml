apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: pod-network-failing
spec:
  description: The pods of several workloads get no network.
  details: |
    Pods that get no address are kept apart from those for which the network plugin fails in another way. It is critical
    on three nodes or more. A pod that asks Multus for a network that does not exist has a trouble of its own.
    If the plugin's own pods are stuck, that is the cause.
  match:
    kinds: [Pod]
  use: [pod, sandbox]
  shares:
    kind: PodNetwork
    rules: [pod-sandbox]
    key: 'pod.nodeDown ? "" : sandbox.noAddress ? "addresses" : sandbox.network && !ownNetwork ? plugin : ""'
    direct: true
  let:
    ownNetwork: sandbox.why.contains("cannot find a network-attachment-definition")
    # A plugin's pod that is stuck explains its own node, and must not be blamed for the others.
    plugin: 'sandbox.plugins.exists(p, p.condition("Ready").status != "True") || restarted ? "plugin-pods" : "plugin"'
    restarted: >
      sandbox.plugins.exists(p, p.status.containerStatuses.exists(c,
        has(c.lastState.terminated.finishedAt) && !olderThan(c.lastState.terminated.finishedAt, "10m")))
    oneNode: shared.nodes.size() == 1
    where: 'oneNode ? "node " + shared.nodes[0] : string(shared.nodes.size()) + " nodes"'
  when: shared.owners >= 2
  criticalWhen: shared.nodes.size() >= 3
  summary: "Pods cannot start on {{ where }}: the network plugin fails"
  cases:
    - when: sandbox.noAddress
      summary: "Pods cannot start on {{ where }}: there are no pod addresses left"
      advice: Release leaked addresses, or enlarge the range of the node or the subnet.
    - when: oneNode
      advice: Restart the network plugin's pod on {{ shared.nodes[0] }}, and check its files under /etc/cni/net.d and /opt/cni/bin there.
    - advice: >
        Check the network plugin's DaemonSet, its credentials and what has changed in it.
        Moving the pods will not help, since it fails on several nodes.
  evidence:
    - sandbox.why
  notes:
    - when: oneNode
      evidence: No pod on another node is stuck like this, though none may have tried to start
      advice: Meanwhile, cordon {{ shared.nodes[0] }} and delete these pods so that they start elsewhere.
    - when: '!oneNode'
      evidence: "Nodes: {{ shared.nodes.brief(10) }}"
