apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: node-runtime-failing
spec:
  description: The pods of several workloads cannot start on one node, because its container runtime fails.
  details: |
    The runtime times out, cannot be reached, cannot start a shim or holds on to the name of a container, while the node
    says that it is Ready. Once the node is not Ready, `node-not-ready` heads the incident.
  match:
    kinds: [Pod]
  use: [pod]
  shares:
    kind: NodeRuntime
    rules: [pod-sandbox, pod-config-error, pod-not-started]
    key: 'errors.size() > 0 ? object.spec.nodeName : ""'
  let:
    signs: >
      "is reserved for|context deadline exceeded|DeadlineExceeded|(containerd|crio)[.]sock|ttrpc|" +
      "failed to (start|create) shim|failed to create containerd task|sandbox image|resource temporarily unavailable"
    errors: pod.errors.filter(message, message.matches(signs) && !message.matches("(?i)network|cni|volume|no space left"))
  when: shared.owners >= 2
  summary: "Pods cannot start on node {{ shared.key }}: its container runtime fails"
  evidence:
    - errors.take(1).map(message, message.split(" ").filter(word, !word.matches("[0-9a-f]{64}")).join(" "))
  advice: |
    Read the container runtime's log on {{ shared.key }}, check its disk and load, and restart the runtime. Leave the kubelet running.
    Meanwhile, cordon the node and delete these pods so that they start elsewhere.
