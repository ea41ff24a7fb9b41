apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: resource-not-ready
spec:
  description: A custom resource says that it has failed, or does not become ready.
  details: |
    It reads the conditions, phase and errors of any custom kind by the conventions that operators share, and by the kind's
    pack if there is one. A pack may change the wait. What the object owns or refers to, or its controller, heads the
    incident when that is stuck too.

    It is quiet for what is paused, suspended, stopped or scaled to zero, for a run that has ended, however it went, and
    for an object on which one of your own rule files holds. Pausing an object ends its finding, but not as recovered.
  match:
    kinds: ["*.*"]
  use: [resource]
  params:
    # How long a run may go on, such as a pipeline or a backup.
    longestRun: 12h
  let:
    health: resource.health
    began: '[object.metadata.creationTimestamp, health.since].max()'
    overran: health.state == "running" && olderThan(began, params.longestRun)
    failedRuns: object.dependents().filter(d, d.apiVersion.contains(".") && d.health().state == "history")
    unanswered: health.evidence.join(" ").find('failed calling webhook "[^"]+"')
    newestFailedRun: failedRuns.sortBy(d, d.metadata.creationTimestamp).reverse().take(1)
  when: '!resource.terminating && (health.state in ["failed", "progressing"] || overran)'
  ignoreWhen: '!resource.terminating && (health.state in ["paused", "history"] || health.state == "" && !has(object.status))'
  terminalWhen: object.condition("Stalled").status == "True" && health.state == "failed"
  since: 'health.since < timestamp("0002-01-01T00:00:00Z") ? optional.none() : optional.of(began)'
  for: 30m
  summary: "{{ object }} is not ready"
  cases:
    - when: health.summary != ""
      summary: "{{ health.summary }}"
    - when: resource.missing.size() > 0
      summary: "{{ object }} is not ready: {{ resource.missing[0].kind }} {{ resource.missing[0].name }} does not exist"
    - when: overran
      summary: "{{ object }} has been running for over {{ params.longestRun }}"
    - when: health.reason != ""
      summary: "{{ object }} is not ready: {{ health.reason }}"
  evidence:
    - health.evidence
    - resource.warnings
    - resource.controllerNotes
  notes:
    - each: resource.missing.take(3)
      evidence: It refers to {{ item.kind }} {{ item.name }}, which does not exist
      advice: Create {{ item.kind }} {{ item.name }}, or correct the reference to it.
    - each: newestFailedRun
      evidence: "{{ item }} has failed: {{ item.health().evidence.brief(2) }}"
    - when: resource.controllersDown.size() > 0
      advice: Get its controller running again; nothing acts on it until then.
    - each: health.advice
      advice: "{{ item }}"
    - when: health.advice.size() == 0 && resource.missing.size() == 0
      advice: Fix what its status reports. If that says too little, read its events and its controller's log.
  causedBy:
    - of: object.waitsFor()
    - of: object.dependents()
    - of: resource.controllerTrouble
    - rule: webhook-unavailable
      anywhere: true
      when: unanswered != "" && cause.webhooks.exists(w, unanswered.endsWith('"' + w.name + '"'))
  groupBy: >
    resource.missing.size() == 0 ? resource.copies
      : [resource.missing[0].kind, resource.missing[0].namespace, resource.missing[0].name].join(" ")
