apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: node-network-failing
spec:
  description: A node's kubelet cannot reach the pods of several workloads on it.
  details: |
    Their probes find no route, or time out before they connect, which is the node's doing and not the application's. It
    takes three workloads, each failing within 15 minutes of the last.
  match:
    kinds: [Pod]
  use: [pod]
  shares:
    kind: NodeNetwork
    rules: [pod-not-ready]
    key: 'pod.unreached.size() > 0 ? object.spec.nodeName : ""'
    within: 15m
  when: shared.owners >= 3
  summary: "The pods of {{ shared.owners }} workloads are not Ready on node {{ shared.key }}: its pod network fails"
  evidence:
    - pod.unreached.take(1)
  advice: |
    Restart the network plugin's pod on {{ shared.key }}, and check the node's routes and firewall.
    Meanwhile, cordon the node and delete these pods so that they start elsewhere.
