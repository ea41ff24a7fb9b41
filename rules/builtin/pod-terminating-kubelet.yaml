apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: pod-terminating-kubelet
spec:
  description: A pod is past its deletion deadline on a Ready node that has not torn it down.
  details: |
    A pod's deadline is its `deletionTimestamp`, which includes its grace period. The kubelet or the container runtime has
    not stopped the pod, or cannot release a volume or the network. When several pods of a node are affected, the node
    heads the incident.

    With the node agent, the finding names what holds the pod: the runtime, the kubelet, its shim, a process or a mount.
    While the agent sees a container run, a force delete is suggested only for a stateless pod that the agent cannot cure.
  match:
    kinds: [Pod]
  use: [pod, agent]
  let:
    # Unlike pod.node, this has no answer while Nodes are not in view.
    node: object.node()
    running: pod.containers.filter(c, has(c.state.running)).map(c, c.name)
    errors: object.recentEvents().filter(e, e.reason in ["FailedKillPod", "FailedPreStopHook", "ExceededGracePeriod"])
    runtimeFails: errors.exists(e, e.reason == "FailedKillPod")
    # All of a pod's mounts stay while its sandbox cannot be torn down, and only one that stays alone is to blame.
    mounts: agent.remains.map(p, p.mounts.filter(m, m.busy || p.sandbox != "ready" && !runtimeFails)).flatten()
    busy: mounts.filter(m, m.busy)
    ownFault: agent.shimFrozen || agent.blocked.size() > 0 || mounts.size() > 0
    kubeletSuspected: agent.kubeletFails || !agent.runtimeFails && !ownFault && !runtimeFails && pod.hooked.size() == 0
    # A runtime can list its pods and yet hang when told to stop one. Other errors, such as a network plugin's, outlast a restart.
    runtimeHangs: >
      !ownFault && !agent.kubeletFails && errors.exists(e, e.reason == "FailedKillPod" && e.message.contains("DeadlineExceeded"))
    # Killing helps where the kubelet has tried and failed, or waits for a hook.
    unkilled: agent.runs && agent.blocked.size() == 0 && (runtimeFails || pod.hooked.size() > 0)
    kill: agent.canKill && !agent.runtimeFails && !agent.kubeletFails && (agent.shimFrozen || unkilled)
    restartRuntime: agent.canRestartRuntime || runtimeHangs && "restart-runtime" in agent.report.actions
    restartKubelet: agent.canRestartKubelet && kubeletSuspected
  when: pod.terminating && node != null && node.condition("Ready").status == "True"
  yieldsTo: [pod-terminating-finalizer]
  # A node that has just come back needs time to catch up.
  since: '[object.metadata.deletionTimestamp, node.condition("Ready").since].max()'
  for: 10m
  summary: "{{ object }} is stuck Terminating: the kubelet of {{ object.spec.nodeName }} has not torn it down"
  cases:
    - when: agent.runtimeFails
      summary: "{{ object }} is stuck Terminating: the container runtime of {{ object.spec.nodeName }} does not answer"
      advice: "Restart the container runtime on {{ object.spec.nodeName }}. Leave the kubelet running: it cannot start without the runtime."
    - when: agent.kubeletFails
      summary: "{{ object }} is stuck Terminating: the kubelet of {{ object.spec.nodeName }} {{ agent.kubeletFault }}"
    - when: agent.blocked.size() > 0
      summary: "{{ object }} is stuck Terminating: process {{ agent.blocked[0].name }} is in uninterruptible sleep"
      advice: No signal ends such a process. Bring back the disk or file server that it waits for, or reboot {{ object.spec.nodeName }}.
    - when: agent.shimFrozen
      summary: "{{ object }} is stuck Terminating: its shim on {{ object.spec.nodeName }} is frozen"
      advice: Kill the pod's containers and its shim. That touches no other pod, and restarting the kubelet or the runtime would not help.
    - when: busy.size() > 0
      summary: "{{ object }} is stuck Terminating: the mount of {{ busy[0].path.find('[^/]+(/mount)?$') }} is busy"
      advice: End what holds the mount on {{ object.spec.nodeName }}, or unmount what is inside it. The kubelet then finishes by itself.
    - when: mounts.size() > 0
      summary: "{{ object }} is stuck Terminating: the mount of {{ mounts[0].path.find('[^/]+(/mount)?$') }} is busy or hangs"
      advice: On {{ object.spec.nodeName }}, find what holds the mount with fuser -vm, and check its disk, file server or driver.
    - when: runtimeFails
      advice: >
        The container runtime fails to stop the pod.
        On the machine, look for a process in uninterruptible sleep or a hung mount, then restart the runtime.
    - when: pod.hooked.size() > 0
      summary: "{{ object }} is stuck Terminating: the postStart hook of container {{ pod.hooked[0] }} seems not to have returned"
      advice: The kubelet stops a pod only once its hook has returned. End the hook's process on {{ object.spec.nodeName }}.
    - when: running.size() == 0
      advice: "Search the kubelet's log for the pod: a volume that will not unmount or a network teardown that fails is the usual cause."
  evidence:
    - agent.evidence
    - agent.podEvidence
  notes:
    - each: 'busy.size() > 0 ? busy : mounts'
      evidence: "Still mounted: {{ item.path }} ({{ item.type }})"
    - each: busy.map(m, m.holders).flatten().take(3)
      evidence: Process {{ item.name }} (pid {{ item.pid }}) holds the mount
    - when: kubeletSuspected
      advice: Restart the kubelet on {{ object.spec.nodeName }}.
    - when: running.size() > 0 && agent.remains.size() == 0
      evidence: "Still reported running, on a Ready node: container {{ running.brief() }}"
    - when: running.size() == 0 && agent.remains.size() == 0
      evidence: No container is reported running, but the kubelet has not released the pod
    - each: errors.take(2)
      evidence: "{{ item.reason }}: {{ item.message }}"
    - when: pod.finalizers.size() > 0
      evidence: "It also has finalizers: {{ pod.finalizers.brief() }}"
    - when: pod.finalizers.size() == 0 && agent.runs
      advice: "A force delete removes only the API object: the pod's containers go on running."
    - when: pod.finalizers.size() == 0 && !agent.runs
      advice: "Force-delete only as a last resort: it removes the API object and stops nothing."
  causedBy:
    - {rule: node-kubelet-stalled, of: node}
    - {rule: node-pod-slots-exhausted, of: node}
  remediations:
    - action: kill-container
      when: kill
    - action: restart-runtime
      target: node
      when: restartRuntime
    - action: restart-kubelet
      target: node
      when: restartKubelet
    - action: call-hook
      target: node
      when: kubeletSuspected
      with: {hook: restart-kubelet}
    - action: force-delete-pod
      when: pod.finalizers.size() == 0 && !agent.restarting && !(agent.runs && (kill || restartRuntime || restartKubelet || pod.stateful))
