apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: pod-config-error
spec:
  description: A container cannot be created from its pod's configuration.
  details: |
    The kubelet cannot create a container, an init container or a sidecar, for example because a Secret or a key is missing.
    One that is created and then fails again and again is `pod-crash-loop`.
  match:
    kinds: [Pod]
  use: [pod]
  let:
    failing: >
      pod.containers.filter(c,
        c.state.waiting.reason in ["CreateContainerConfigError", "CreateContainerError", "PreCreateHookError"] ||
        c.state.waiting.reason == "RunContainerError" && c.restartCount == 0)
    why: failing[0].state.waiting.message
    missingSecret: why.find('secret "[^"]+" not found').find('"[^"]+"').replace('"', "")
  when: pod.containersUnready && failing.size() > 0
  # A busy runtime or kubelet catches up, and an operator may be about to write the Secret.
  terminalWhen: >
    !why.matches("is reserved for|already in use|deadline exceeded|failed to sync .* cache") &&
    object.writersOf(missingSecret).all(writer, writer.health().state == "failed")
  since: pod.startingSince
  sinceIsProgress: true
  for: 10m
  summary: "{{ object }} cannot create container {{ failing[0].name }}"
  cases:
    - when: why.contains("find key")
      advice: Add the key to the Secret or ConfigMap, or correct the pod's reference to it. The kubelet retries by itself.
    - when: why.matches("(?i)(secret|configmap)s? .* not found")
      advice: >
        Create the missing Secret or ConfigMap in the pod's namespace, or repair what should create it.
        The kubelet retries by itself.
    - when: why.contains("runAsNonRoot")
      advice: Set a numeric runAsUser other than 0, or use an image that has one.
    - when: why.contains("subPath")
      advice: Check that the subPath exists in the volume and that the volume is healthy.
    - when: why.matches("is reserved for|already in use|deadline exceeded")
      advice: The container runtime is overloaded or holds a stale container. Check the node's disk, then restart the runtime.
    - when: why.matches("no command specified|executable file not found")
      advice: Give the container a command that exists in its image.
    - advice: Compare the container's environment, mounts and security context with the error.
  notes:
    - each: failing.take(3)
      evidence: >
        Container {{ item.name }} is in {{ [item.state.waiting.reason, item.state.waiting.message].filter(s, s != "").join(": ") }}
    - when: pod.startingSince < pod.rollout.suspectUntil
      evidence: "{{ pod.rollout.summary }}"
  causedBy:
    - rule: node-not-ready
    - of: object.writersOf(missingSecret)
