apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: node-runtime-failing
spec:
  description: The pods of several workloads cannot start on one node, because its container runtime fails.
  details: |
    The runtime times out, cannot be reached, cannot start a shim or holds on to the name of a container, while the node
    says that it is Ready. Once the node is not Ready, `node-not-ready` heads the incident.

    Nodes that cannot pull the same pause image share one cause, which is critical on three nodes or more.
  match:
    kinds: [Pod]
  use: [pod]
  shares:
    kind: NodeRuntime
    rules: [pod-sandbox, pod-config-error, pod-not-started]
    key: 'pause != "" ? pause : errors.size() > 0 ? object.spec.nodeName : ""'
  let:
    signs: >
      "is reserved|context deadline exceeded|DeadlineExceeded|(containerd|crio)[.]sock|ttrpc|" +
      "failed to (start|create) shim|failed to create containerd task|resource temporarily unavailable"
    # The runtime only passes these on, from the network plugin, a volume, a registry or the container's own settings.
    others: >
      "(?i)network for|pod network|CNI (network|request|plugin)|stage (sandbox network|container volume)|(Mount|Attach|Map)Volume|" +
      "no space left|pull image|probe failed|exec: |error mounting|chdir to cwd|unable to (find|setup) user|OOM-killed|sysctl|/proc/sys/"
    noCgroup: '"mkdir /sys/fs/cgroup.*(no space left|cannot allocate memory)"'
    errors: pod.errors.filter(message, message.matches(signs) && !message.matches(others) || message.matches(noCgroup))
    pauseErrors: 'pod.beforeSandbox ? pod.errors.take(1).filter(message, !message.contains("no space left")) : []'
    pause: >
      pauseErrors.map(m, m.find('sandbox image "[^"]+|docker://[^ ]+/pause:[^ :]+'))[?0].orValue("")
        .replace('sandbox image "', "").replace("docker://", "")
    where: 'shared.nodes.size() == 1 ? "node " + shared.nodes[0] : string(shared.nodes.size()) + " nodes"'
  when: shared.owners >= 2
  criticalWhen: shared.nodes.size() >= 3
  summary: "Pods cannot start on {{ where }}: its container runtime fails"
  cases:
    - when: pause != ""
      summary: "Pods cannot start on {{ where }}: the container runtime cannot pull its pause image {{ pause }}"
      evidence: "{{ pauseErrors[0] }}"
      advice: Check the runtime's sandbox image setting, and its access to that registry. It does not use the pods' pull secrets.
    - when: errors[0].matches(noCgroup)
      summary: "Pods cannot start on {{ where }}: its kernel can create no more cgroups"
      evidence: "{{ errors[0] }}"
      advice: Drain and reboot {{ shared.key }}, which frees the cgroups that have leaked.
    - evidence: '{{ errors[0].split(" ").filter(word, !word.matches("[0-9a-f]{64}")).join(" ") }}'
      advice: >
        Read the container runtime's log on {{ shared.key }}, check its disk and load, and restart the runtime. Leave the kubelet running.
  notes:
    - when: shared.nodes.size() == 1
      advice: Meanwhile, cordon the node and delete these pods so that they start elsewhere.
    - when: shared.nodes.size() > 1
      evidence: "Nodes: {{ shared.nodes.brief(10) }}"
