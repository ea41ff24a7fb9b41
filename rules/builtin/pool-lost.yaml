apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: pool-lost
spec:
  description: Most nodes of one pool stop being Ready together.
  details: |
    It takes three quarters of the pool, and at least two nodes. The parameter `labels` lists the labels that name a pool.
    Where more nodes are lost in their zone than in their pool, `zone-lost` has them.
  match:
    kinds: [Node]
  use: [node]
  params:
    labels:
      [karpenter.sh/nodepool, eks.amazonaws.com/nodegroup, alpha.eksctl.io/nodegroup-name, cloud.google.com/gke-nodepool,
       kubernetes.azure.com/agentpool, agentpool, kops.k8s.io/instancegroup, doks.digitalocean.com/node-pool, nodepool, node-pool, pool]
  shares:
    kind: NodePool
    rules: [node-not-ready]
    key: 'node.joining ? "" : object.metadata.labels[label]'
    within: 15m
  let:
    label: params.labels.filter(name, name in object.metadata.labels)[?0].orValue("")
    pool: objects("Node", "").filter(other, other.metadata.labels[label] == shared.key)
    oneZone: node.zone != "" && pool.all(other, other.metadata.labels["topology.kubernetes.io/zone"] == node.zone)
    where: '"pool " + shared.key + (oneZone ? " in zone " + node.zone : "")'
  when: shared.count >= 2 && shared.count * 4 >= pool.size() * 3
  severity: critical
  summary: "{{ shared.count }} of {{ pool.size() }} nodes of {{ where }} are not Ready"
  evidence:
    - '"Nodes: " + shared.nodes.brief(10)'
    - '"Node " + object.metadata.name + " says: " + node.ready.message'
  advice: Look for what has changed in the pool, such as its image, start-up script, subnet or credentials, and undo that.
  notes:
    - when: oneZone
      advice: The pool is all in zone {{ node.zone }}, so check the provider's status page for that zone too.
    - when: node.ready.status == "Unknown"
      advice: Force nothing until you know that the machines are off. Cut off from the API server, they go on running their pods.
