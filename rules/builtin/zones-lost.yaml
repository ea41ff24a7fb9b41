apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: zones-lost
spec:
  description: Most of the cluster's nodes stop being Ready together, in several zones.
  details: |
    It takes three quarters of the nodes, and at least three. Half of a zone must be lost, and half of the nodes outside it.
    Unless all are lost, each half needs two nodes. Otherwise each zone is `zone-lost`.
  match:
    kinds: [Node]
  use: [node]
  shares:
    kind: Zones
    rules: [node-not-ready]
    key: 'node.joining || node.zone == "" ? "" : "all"'
    within: 15m
  let:
    nodes: objects("Node", "")
    inZone: nodes.filter(other, other.metadata.labels["topology.kubernetes.io/zone"] == node.zone)
    lostInZone: inZone.filter(other, other.condition("Ready").status != "True").size()
    outside: nodes.size() - inZone.size()
    lostOutside: shared.count - lostInZone
    where: 'lostOutside > 0 ? ", in several zones," : ", now only in zone " + node.zone + ","'
  when: >
    shared.count >= 3 && shared.count * 4 >= nodes.size() * 3 &&
    outside > 0 && lostInZone * 2 >= inZone.size() && lostOutside * 2 >= outside &&
    (lostInZone >= 2 && lostOutside >= 2 || shared.count == nodes.size())
  severity: critical
  summary: "{{ shared.count }} of {{ nodes.size() }} nodes{{ where }} are not Ready"
  cases:
    - when: node.ready.status == "Unknown"
      summary: "{{ shared.count }} of {{ nodes.size() }} nodes{{ where }} have stopped reporting"
      advice: |
        Look at how the kubelets reach the API server: its load balancer, DNS and firewall, and their certificates or credentials.
        Force nothing until you know that the machines are off. Cut off from the API server, they go on running their pods.
    - evidence: "Node {{ object.metadata.name }} says: {{ node.ready.message }}"
      advice: Look for what has changed on all of them, such as a new image, runtime or network plugin, and undo that.
  evidence:
    - '"Nodes: " + shared.nodes.brief(10)'
