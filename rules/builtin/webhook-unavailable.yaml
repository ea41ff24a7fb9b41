apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: webhook-unavailable
spec:
  description: An admission webhook that fails closed has nothing to answer for it.
  details: |
    Its Service is gone or has no ready pod, so the API server refuses every request that the webhook matches. It is quiet
    for a webhook with `failurePolicy: Ignore`, with no rules or with a URL, and for a Service that has no selector.
    When a workload should have pods behind the Service and has none at all, that workload's own finding tells why.
  match:
    kinds: [ValidatingWebhookConfiguration, MutatingWebhookConfiguration]
  let:
    closed: object.webhooks.filter(w, w.failurePolicy == "Fail" && has(w.clientConfig.service) && w.rules.size() > 0)
    addresses: closed.map(w, w.clientConfig.service.namespace + "/" + w.clientConfig.service.name).distinct()
    dead: >
      addresses.filter(a, cel.bind(s, lookup("Service", a.split("/")[0], a.split("/")[1]),
        s == null || s.spec.type != "ExternalName" && s.spec.selector.size() > 0 && cel.bind(running, s.pods(),
          running.exists(p, p.status.phase in ["Pending", "Running"])
            ? !s.spec.publishNotReadyAddresses && !running.exists(p, p.condition("Ready").status == "True")
            : cel.bind(b, s.backend(), b == null || b.kind != "DaemonSet" && b.spec.replicas == 0))))
    broken: closed.filter(w, w.clientConfig.service.namespace + "/" + w.clientConfig.service.name == dead[0])
    service: lookup("Service", broken[0].clientConfig.service.namespace, broken[0].clientConfig.service.name)
    backends: 'service == null ? [] : service.pods().filter(p, p.status.phase in ["Pending", "Running"])'
    resources: broken.map(w, w.rules.map(r, r.resources)).flatten(2).distinct()
  when: '!has(object.metadata.deletionTimestamp) && known("Service") && dead.size() > 0'
  # Nothing records when a Service or its last pod went.
  since: >
    backends.size() == 0 ? optional.none() : optional.of(([object.metadata.creationTimestamp] +
      backends.map(p, [p.metadata.creationTimestamp, p.condition("Ready").since].max())).max())
  for: 15m
  summary: "Webhook {{ broken[0].name }} refuses every request: Service {{ dead[0] }} has no ready pod"
  cases:
    - when: service == null
      summary: "Webhook {{ broken[0].name }} refuses every request: Service {{ dead[0] }} does not exist"
      advice: >
        Install its server again. If that was removed on purpose, remove what it left behind:
        kubectl delete {{ object.kind.lowerAscii() }} {{ object.metadata.name }}
    - when: backends.size() == 0
      advice: Scale its server up or install it again. If it is off on purpose, delete the configuration or set failurePolicy to Ignore.
    - advice: Get the pods behind its Service Ready. If the webhook blocks what they need, set its failurePolicy to Ignore until they are.
  evidence:
    - '"It has failurePolicy Fail, and is asked about " + resources.brief()'
  affects:
    - 'service != null ? service.backend() : null'
  causedBy:
    - of: backends
    - {rule: service-no-endpoints, of: service}
  groupBy: dead[0]
