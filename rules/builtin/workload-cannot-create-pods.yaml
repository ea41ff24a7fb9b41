apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: workload-cannot-create-pods
spec:
  description: The API server refuses the pods that a workload's controller tries to create.
  details: |
    A webhook, a quota or a policy refuses them. It is quiet for a refusal that is over. StatefulSets, DaemonSets and Jobs
    tell of a refusal only in Events, so for them it needs Events in view, as it does for a workload whose status was never
    written. The workloads that one full quota stops share an incident.
  match:
    kinds: [Deployment, ReplicaSet, ReplicationController, StatefulSet, DaemonSet, Job]
  let:
    spec: object.spec
    status: object.status
    # A controller may give up on a refusal before it writes the status, which then counts no missing pods.
    unwritten: status.observedGeneration < object.metadata.generation || !has(status.observedGeneration)
    daemonSetShort: >
      [status.currentNumberScheduled, status.updatedNumberScheduled].min() < status.desiredNumberScheduled ||
      unwritten && (status.desiredNumberScheduled == 0 || has(status.observedGeneration))
    jobShort: >
      !spec.suspend && status.active < spec.?parallelism.orValue(1) &&
      (has(spec.completions) ? status.active + status.succeeded < spec.completions : status.succeeded == 0) &&
      object.condition("Failed").status != "True" && object.condition("Complete").status != "True"
    replicasShort: status.replicas < spec.replicas || object.kind == "Deployment" && status.updatedReplicas < spec.replicas
    short: 'object.kind == "DaemonSet" ? daemonSetShort : object.kind == "Job" ? jobShort : replicasShort'
    # A Deployment only repeats what its ReplicaSet says, unless it cannot create that.
    progressing: object.condition("Progressing")
    failure: 'progressing.reason == "ReplicaSetCreateError" ? progressing : object.condition("ReplicaFailure")'
    reported: >
      failure.reason == "ReplicaSetCreateError" ||
      failure.status == "True" && failure.reason == "FailedCreate" && (object.kind != "Deployment" || !known("ReplicaSet"))
    # The other kinds have only events. A newer pod ends a refusal too, since the event of a success may be dropped.
    lastSuccess: >
      ([object.metadata.creationTimestamp] + object.events().filter(e, e.reason == "SuccessfulCreate").map(e, e.last) +
        (known("Pod") ? object.pods().map(p, p.metadata.creationTimestamp) : [])).max()
    refusals: object.events().filter(e, e.reason == "FailedCreate" && e.last >= lastSuccess)
    refused: >
      (object.kind in ["StatefulSet", "DaemonSet", "Job"] || object.kind != "Deployment" && unwritten && known("Event")) &&
      object.events().exists(e, e.reason == "FailedCreate") && refusals.size() > 0
    why: 'reported ? failure.message : refusals[0].message'
    webhook: why.find('webhook "[^"]+"')
    unanswered: why.contains("failed calling")
    # A webhook that does not answer is named in the error as https://SERVICE.NAMESPACE.svc.
    address: why.find("[a-z0-9-]+[.][a-z0-9-]+[.]svc").split(".")
    service: 'unanswered && address.size() == 3 ? lookup("Service", address[1], address[0]) : null'
    backends: 'service == null ? [] : service.pods()'
    # What should make the webhook's pods, while it has none. That may be this very workload.
    servers: 'service == null || backends.size() > 0 ? [] : [service.backend()].filter(b, b != null).map(b, b.workload())'
    makers: servers.filter(s, s.kind != "Deployment") + servers.filter(s, s.kind == "Deployment").map(s, s.children()).flatten()
  when: '!has(object.metadata.deletionTimestamp) && short && (reported || refused)'
  # A quota often refuses one pod until another has finished.
  normalWhen: '!reported && why.contains("quota") && !olderThan(lastSuccess, "5m")'
  # A webhook may be starting, a busy server catches up, and a pod that ends gives its quota back.
  terminalWhen: >
    !unanswered && !why.matches("etcdserver: |timed out|Timeout: |[Tt]oo many requests|cannot be fulfilled|status unknown for quota") &&
    !(why.contains("exceeded quota") && known("Pod") &&
      (object.kind == "Job" && status.active > 0 || object.workload().pods("Terminating").size() > 0))
  since: 'reported ? failure.since : [lastSuccess, refusals.map(e, e.first).min()].max()'
  sinceIsProgress: true
  for: 15m
  summary: "{{ object }} cannot create pods"
  cases:
    - when: unanswered
      summary: '{{ object }} cannot create pods: {{ webhook != "" ? webhook : "a webhook" }} does not answer'
      advice: >
        Get the webhook's own pods running.
        If it is blocking them too, exempt its namespace, or set its failurePolicy to Ignore until they run.
    - when: webhook != ""
      summary: "{{ object }} cannot create pods: {{ webhook }} refuses them"
      advice: Change the pod template to meet the policy, or ask its owners for an exception.
    - when: why.contains("ValidatingAdmissionPolicy")
      advice: Change the pod template to meet the policy, or ask its owners for an exception.
    - when: why.contains("exceeded quota")
      summary: "{{ object }} cannot create pods: a quota refuses them"
      advice: Raise the quota, or free what the namespace uses. A rolling update needs room for its extra pods.
    - when: why.contains("quota") && why.contains("must specify")
      summary: "{{ object }} cannot create pods: a quota refuses them"
      advice: Give every container the requests and limits that the quota demands, or add a LimitRange with defaults.
    - when: why.matches("PodSecurity|security context constraint|pod security policy")
      advice: Change the pod's security context to what the namespace allows, or allow it more.
    - when: why.matches("(?i)service ?account")
      advice: Create the service account, or correct serviceAccountName.
    - when: why.matches("(maximum|minimum) .* per (Container|Pod)")
      advice: Bring the requests and limits within the namespace's LimitRange.
    - when: why.contains("quota")
      summary: "{{ object }} cannot create pods: a quota refuses them"
      advice: Correct what the error names in the pod template or the namespace.
    - advice: Correct what the error names in the pod template or the namespace.
  evidence:
    - why
  advice: The controller tries again by itself, but may wait up to 17 minutes.
  notes:
    - when: 'object.rollout().differences.size() > 0 && (reported ? failure.since : lastSuccess) < object.rollout().suspectUntil'
      evidence: "{{ object.rollout().summary }}"
  affects:
    - 'service != null ? service.backend() : null'
  causedBy:
    - of: backends.filter(p, !has(p.metadata.deletionTimestamp) && p.condition("Ready").status != "True")
    # A pod that keeps crashing is Ready now and then. Naming its rule would keep this one from explaining a node without a network.
    - of: backends.filter(p, !has(p.metadata.deletionTimestamp) && p.status.containerStatuses.exists(c, c.restartCount > 0))
    - of: makers
    - {rule: webhook-unavailable, anywhere: true, when: 'unanswered && cause.webhooks.exists(w, webhook == "webhook \"" + w.name + "\"")'}
  groupBy: 'why.contains("exceeded quota") ? object.metadata.namespace + " " + why.find("exceeded quota: [^,]+") : ""'
  deadlock: >
    Nothing in this loop heals by itself. Cut it at {{ webhook != "" ? webhook : "the webhook" }}: set its failurePolicy to Ignore, and
    put that back once its own pods run. So that it cannot happen again, exempt namespace {{ object.metadata.namespace }} from it.
