apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: pod-volume
spec:
  description: A pod cannot start because a volume does not attach or mount.
  details: |
    It needs Events, unless a volume attachment shows the trouble, or a pod on another node has its ReadWriteOnce volume.
    Otherwise the pod is `pod-not-started`. It is quiet for a failure that is over, and cannot tell while the pod's node is lost.

    A rolling update is deadlocked when the old pod has such a volume, because that pod stays until the new one is Ready.
    If the volume's driver is not registered, and its plugin on the node crashes or gets no image, that heads the incident.
  match:
    kinds: [Pod]
  use: [pod]
  let:
    events: object.recentEvents()
    # Volumes come first, so any later step shows that an earlier failure is over.
    laterSteps: events.filter(e, e.reason in ["FailedCreatePodSandBox", "AddedInterface", "Pulling", "Pulled", "Created", "Started"])
    movedOn: ([timestamp(0)] + laterSteps.map(e, e.last)).max()
    attachedAt: ([timestamp(0)] + events.filter(e, e.reason == "SuccessfulAttachVolume").map(e, e.last)).max()
    # The kubelet does not fetch a pod's Secrets and ConfigMaps while the node has no network.
    noNetwork: events.exists(e, e.reason == "NetworkNotReady")
    errors: >
      events.filter(e, e.last > movedOn && e.reason in ["FailedMount", "FailedMapVolume", "FailedAttachVolume"] &&
        !(noNetwork && e.message.endsWith("not registered")))
    # An attach ends the failures to attach, and the kubelet's "Unable to …: timed out waiting", which names no cause.
    failures: errors.filter(e, e.last > attachedAt || e.reason != "FailedAttachVolume" && !e.message.startsWith("Unable to "))
    specific: failures.filter(e, !e.message.startsWith("Unable to "))
    messages: '(specific.size() > 0 ? specific : failures).map(e, e.message)'
    why: messages.join(" ")
    claims: 'known("PersistentVolumeClaim") ? object.claims() : []'
    # Newer releases say "Waiting for detach". It is reported once and expires, but the attachments still show it.
    multiAttach: why.matches("Multi-Attach|Waiting for detach")
    attachmentsInView: known("PersistentVolume") && known("VolumeAttachment")
    unattached: >
      !attachmentsInView ? [] :
        claims.map(c, lookup("PersistentVolume", "", c.spec.volumeName))
          .filter(v, v != null && !v.attachments().exists(a, a.spec.nodeName == object.spec.nodeName && a.status.attached))
          .map(v, v.attachments()).flatten()
    elsewhere: unattached.filter(a, a.spec.nodeName != object.spec.nodeName && a.status.attached)
    otherUsers: claims.map(c, c.pods("Terminating")).flatten()
    rivals: >
      claims.filter(c, !c.spec.accessModes.exists(mode, mode.endsWith("Many")))
        .map(c, c.pods("Running")).flatten().filter(p, p.spec.nodeName != object.spec.nodeName)
    # With neither attachments nor events to go by, the other pod is all that shows.
    onlyRivals: '!attachmentsInView && events.all(e, e.reason == "Scheduled") && rivals.size() > 0'
    holders: rivals.filter(p, multiAttach || onlyRivals || elsewhere.exists(a, a.spec.nodeName == p.spec.nodeName)).distinct()
    # A CSI driver's node plugin keeps its socket in a folder of the node that is named after the driver.
    driver: why.find("driver name [^ ]+").replace("driver name ", "")
    nodePlugins: >
      driver == "" || pod.node == null ? [] :
        pod.node.pods().filter(p, p.spec.volumes.exists(v, v.hostPath.path.contains("/plugins/" + driver)))
    predecessors: holders.filter(p, p.owner() != object.owner() && p.workload() == object.workload() && p.workload().kind == "Deployment")
  when: pod.beforeSandbox && has(object.status.containerStatuses) && (failures.size() > 0 || unattached.size() > 0 || onlyRivals)
  unknownWhen: pod.lostWhileStarting
  yieldsTo: [pod-image-pull, pod-config-error, pod-crash-loop]
  terminalWhen: >
    why.matches("(?i)(secret|configmap)s? [^ ]+ not found|non-existent (secret|config) key") &&
    object.writersOf(why.find('secret "[^"]+" not found').find('"[^"]+"').replace('"', "")).all(w, w.health().state == "failed")
  since: pod.unreadySince
  sinceIsProgress: true
  for: 15m
  summary: "{{ object }} cannot mount a volume on node {{ object.spec.nodeName }}"
  cases:
    - when: why.matches("(?i)(secret|configmap)s? [^ ]+ not found|non-existent (secret|config) key")
      advice: >
        Create the missing Secret, ConfigMap or key in the pod's namespace, or repair what should create it.
        The kubelet retries by itself.
    - when: predecessors.size() > 0
      summary: "{{ object }} cannot mount a volume: pod {{ predecessors[0].metadata.name }}, which it is to replace, still has it"
      evidence: "The rolling update is deadlocked: the old pod stays until the new one is Ready"
      advice: Change the Deployment's strategy to Recreate, which stops the old pod and lets the volume move.
    - when: multiAttach || holders.size() > 0 || why == "" && elsewhere.size() > 0
      advice: Another node still has the volume. Stop the pod that uses it there; if that machine is off, taint it out of service.
    - when: why.contains("registered CSI drivers")
      advice: Get the CSI driver's node plugin running on this node.
    - when: why.contains("hostPath")
      advice: Create the path on the node, or correct the hostPath and its type.
    - when: why.matches("(?i)mount[.]nfs|access denied by server")
      advice: Check that the file server is reachable from the node and exports the path to it.
    - when: unattached.size() > 0 || why.contains("AttachVolume")
      advice: Read the log of the CSI driver's controller, and check the disk's state and the node's attachment limit at the provider.
    - advice: Read the logs of the kubelet and of the volume's driver on this node.
  evidence:
    - messages.take(3)
  notes:
    - each: unattached.take(3)
      evidence: >
        Volume {{ item.spec.source.persistentVolumeName }} is {{ item.status.attached ? "attached" : "not yet attached" }}
        to node {{ item.spec.nodeName }}
    - when: holders.size() > 0
      evidence: It is in use on node {{ holders[0].spec.nodeName }} by pod {{ holders.map(p, p.metadata.name).brief(3) }}
    - when: holders.size() > 0 && predecessors.size() == 0
      advice: If both pods belong to one Deployment, give it one replica and the Recreate strategy, or a volume that nodes can share.
    - when: pod.scheduledAt < pod.rollout.suspectUntil && pod.rollout.differences.size() > 0
      evidence: "{{ pod.rollout.summary }}"
  affects:
    - holders
  causedBy:
    - {rule: node-not-ready, of: pod.node}
    # A pod that only a finalizer holds has let go of its volumes.
    - {rule: pod-terminating-node-lost, of: otherUsers}
    - {rule: pod-terminating-kubelet, of: otherUsers}
    - of: unattached
    - {rule: node-not-ready, of: 'elsewhere.map(a, a.node())'}
    - {rule: pvc-pending, of: claims}
    - {rule: pod-crash-loop, of: nodePlugins}
    - {rule: pod-image-pull, of: nodePlugins}
    - {rule: node-kubelet-stalled, of: pod.node}
