apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: pod-terminating-node-lost
spec:
  description: A pod is past its deletion deadline, and its node is not Ready or is gone.
  details: |
    A pod's deadline is its `deletionTimestamp`, which includes its grace period. Only a pod's kubelet can confirm that it
    has stopped, so it stays for as long as its node is away. Its containers may still run.

    While the node agent sees a container run, a force delete is suggested only for a stateless pod, and only if the agent sees
    no fault that it can cure.
  match:
    kinds: [Pod]
  use: [pod, agent]
  let:
    # Unlike pod.node, this has no answer while Nodes are not in view.
    node: object.node()
    statefulSets: object.metadata.ownerReferences.filter(o, o.kind == "StatefulSet")
    kill: agent.canKill && agent.shimFrozen
    # node-not-ready suggests the restarts. One of a kubelet that answers is a guess, and does not count.
    curable: kill || agent.canRestartRuntime || agent.canRestartKubelet && agent.kubeletFails
  when: pod.terminating && pod.bound && (node == null || node.condition("Ready").status != "True")
  yieldsTo: [pod-terminating-finalizer]
  since: object.metadata.deletionTimestamp
  for: 10m
  summary: "{{ object }} cannot finish terminating: node {{ object.spec.nodeName }} is not Ready"
  cases:
    - when: node == null
      summary: "{{ object }} cannot finish terminating: node {{ object.spec.nodeName }} is gone"
      evidence: No Node is named {{ object.spec.nodeName }}, so no kubelet can confirm that the pod has stopped
      advice: Check kube-controller-manager, which should remove the pods of a deleted node within a minute or so.
    - when: agent.machineOn
      evidence: The agent of {{ object.spec.nodeName }} still reports, so the machine is on
      advice: Repair the node; the pod then goes by itself.
    - evidence: Only the kubelet of {{ object.spec.nodeName }} can confirm that the pod has stopped, and its containers may still run
      advice: Bring the node back if you can; the pod then goes by itself.
  evidence:
    - agent.podEvidence
  notes:
    - each: statefulSets
      evidence: StatefulSet {{ item.name }} cannot replace it until it is gone
    - when: pod.stateful && !agent.machineOn
      advice: Make sure that the machine is really off before you force anything, or two copies may write the same data.
    - when: pod.stateful && node != null && !agent.machineOn
      advice: Then taint the node out of service, which also detaches its volumes.
    - when: '!pod.stateful && pod.finalizers.size() == 0 && !agent.machineOn'
      advice: If the machine is not coming back, force-delete the pod.
    - when: agent.machineOn && !agent.runs
      advice: A force delete would stop nothing.
    - when: agent.machineOn && agent.runs
      advice: "A force delete removes only the API object: the pod's containers go on running."
    - when: pod.finalizers.size() > 0
      evidence: "It also has finalizers: {{ pod.finalizers.brief() }}"
      advice: "A force delete will not be enough: its finalizers must go too."
  causedBy:
    - {rule: node-not-ready, of: node}
  groupBy: object.spec.nodeName
  remediations:
    - action: kill-container
      when: kill
    - action: force-delete-pod
      when: pod.finalizers.size() == 0 && !(pod.stateful && agent.machineOn) && !(agent.machineOn && agent.runs && curable)
