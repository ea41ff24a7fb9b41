apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: cluster-network-failing
spec:
  description: The kubelets of several nodes cannot reach the pods on them.
  details: |
    It is `node-network-failing` on three nodes or more: each must have three pods that are not Ready, and they must belong
    to three workloads.
  match:
    kinds: [Pod]
  use: [pod]
  shares:
    kind: PodNetwork
    rules: [pod-not-ready]
    key: 'pod.unreached.size() > 0 ? "probes" : ""'
    within: 15m
  let:
    where: 'shared.nodes.size() == 1 ? "node " + shared.nodes[0] : string(shared.nodes.size()) + " nodes"'
    # A few nodes tell whether these are strays, one to a node.
    badNodes: >
      shared.nodes.take(10).map(name, lookup("Node", "", name))
        .filter(n, n != null && n.pods("Running").filter(p, p.condition("Ready").status != "True").size() >= 3)
  when: shared.owners >= 3 && shared.nodes.size() >= 3 && shared.count >= 9 && (!known("Node") || badNodes.size() >= 3)
  severity: critical
  summary: "The pods of {{ shared.owners }} workloads are not Ready on {{ where }}: probes cannot reach them"
  evidence:
    - pod.unreached.take(1)
    - '"Nodes: " + shared.nodes.brief(10)'
  advice: |
    Check the network plugin's DaemonSet, and what has changed in it, in the network policies or in the nodes' firewall.
    Moving the pods may not help, since it has failed on several nodes.
