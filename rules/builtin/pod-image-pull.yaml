apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: pod-image-pull
spec:
  description: The image of one of a pod's containers cannot be pulled.
  details: |
    It covers init containers and sidecars too, and is quiet for a failure that is over. Pods that fail on the same image
    share an incident.
  match:
    kinds: [Pod]
  use: [pod, pull]
  let:
    reason: pull.failing[0].state.waiting.reason
  when: pod.containersUnready && pull.failing.size() > 0
  terminalWhen: '!pull.limited && !pull.unreachable && !pull.answer.contains("no space left")'
  since: pod.startingSince
  sinceIsProgress: true
  for: 10m
  summary: "{{ object }} cannot pull image {{ pull.image }}"
  cases:
    - when: reason == "InvalidImageName"
      advice: Correct the image's name; look for a variable that was never filled in.
    - when: reason == "ErrImageNeverPull"
      advice: Load the image onto the node, or change imagePullPolicy from Never.
    - when: pull.limited
      advice: Pulls are being rate-limited. Pull with credentials, or through a mirror.
    - when: pull.answer.matches("(?i)no match for platform|no matching manifest")
      advice: Publish the image for the node's architecture, or keep the pod off such nodes.
    - when: pull.refused
      advice: >
        Check the pod's imagePullSecrets or the node's registry credentials.
        Some registries also answer so for a repository that does not exist.
    - when: pull.answer.matches("(?i)not ?found|manifest unknown")
      advice: Correct the image's name or tag, or push the image.
    - when: pull.untrusted
      advice: Renew the registry's certificate, or make the node's runtime trust it.
    - when: pull.answer.contains("no space left")
      advice: Free disk space on the node.
    - when: pull.unreachable
      advice: Check DNS, proxy and firewall between the node and the registry.
    - advice: Check that the name and tag exist, that the pod has credentials for the registry, and that the node can reach it.
  notes:
    - when: pull.why != ""
      evidence: "Container {{ pull.failing[0].name }}: {{ pull.why }}"
    - when: pull.why == ""
      evidence: Container {{ pull.failing[0].name }} is in {{ reason }}
    - when: pull.images.size() > 1
      evidence: "Images that fail: {{ pull.images.distinct().brief() }}"
    - when: pod.startingSince < pod.rollout.suspectUntil
      evidence: "{{ pod.rollout.summary }}"
  causedBy:
    - rule: node-not-ready
    - {rule: node-pressure, when: pull.answer.contains("no space left")}
  groupBy: pull.image
