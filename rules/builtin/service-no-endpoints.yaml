apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: service-no-endpoints
spec:
  description: A Service can get no endpoints, because its selector or its ports match nothing.
  details: |
    No pod and no workload's pod template has the labels that it selects, or its pods have none of the ports that it names.
    Pods that exist but are not Ready have their own findings, and a workload that is scaled to zero is not stuck. Nor is a
    KubeVirt machine that is stopped.

    It is quiet for a Service that is headless, has no selector, or is owned by another object, since operators keep
    empty ones by design. It is also quiet when a key of the selector matches the parameter `passingLabels`, a regular
    expression for labels that pods get only while they run or hold a role. Nothing records when a Service lost its pods,
    so the finding is timed from when unstick first sees it.
  match:
    kinds: [Service]
  params:
    passingLabels: "(?i)role$|active$|leader|primary|master|standby|pod-name$|pod-index$|job-name$|-hash$|kubevirt|spark|deploymentconfig"
  let:
    selector: object.spec.selector
    plain: >
      selector.size() > 0 && object.spec.type != "ExternalName" && object.spec.clusterIP != "None" &&
      object.metadata.ownerReferences.size() == 0 && !has(object.metadata.deletionTimestamp)
    backend: object.backend()
    # A stopped machine is like a workload that is scaled to zero.
    machines: 'known("VirtualMachine.kubevirt.io") ? objects("VirtualMachine.kubevirt.io", object.metadata.namespace) : []'
    ofMachine: machines.exists(vm, selector.all(key, vm.?spec.?template.?metadata.?labels[?key].orValue("") == selector[key]))
    # With no workloads in view, one that is scaled to zero would look the same. The join then fails, so the gap is reported.
    workloadsInView: known("StatefulSet") || known("Deployment") || objects("Deployment", object.metadata.namespace).size() > 0
    unmatched: '!selector.exists(key, key.matches(params.passingLabels)) && backend == null && workloadsInView && !ofMachine'
    portNames: object.spec.ports.map(p, string(p.targetPort)).filter(name, name.matches("[a-z]"))
    declared: '(backend.kind == "Pod" ? backend.spec.containers : backend.spec.template.spec.containers).map(c, c.ports).flatten()'
    # The pods are read only if the template lacks the ports, which an injected sidecar may bring.
    portless: >
      portNames.size() > 0 && portNames.size() == object.spec.ports.size() && backend != null &&
      !declared.exists(p, p.name in portNames) && running.size() > 0 &&
      !running.exists(p, (p.spec.containers + p.spec.initContainers).exists(c, c.ports.exists(port, port.name in portNames)))
    running: object.pods("Running")
    namesake: 'known("Deployment") ? lookup("Deployment", object.metadata.namespace, object.metadata.name) : null'
    offered: namesake.spec.template.metadata.labels
  reads:
    - objects("VirtualMachine.kubevirt.io", "")[0].spec.template.metadata.labels
  when: plain && (unmatched || portless)
  since: optional.none()
  for: 15m
  summary: "{{ object }} has no endpoints: its selector matches nothing"
  cases:
    - when: backend != null
      summary: "{{ object }} has no endpoints: its pods have no port named {{ portNames.brief(3) }}"
      advice: Set targetPort to the number or the name of a port that the containers have.
    - advice: Make the selector match the labels of the pods that it is meant for, or delete the Service if they are gone for good.
  evidence:
    - '"It selects " + selector.map(key, key + "=" + selector[key]).sort().join(",")'
  notes:
    - when: backend == null && namesake != null
      evidence: The pods of Deployment {{ object.metadata.name }} have {{ offered.map(key, key + "=" + offered[key]).sort().join(",") }}
  affects:
    - 'backend != null ? backend : dyn(namesake)'
