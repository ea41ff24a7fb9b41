apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: webhook-blocking
spec:
  description: One admission webhook does not answer, so several workloads get no pods, or several resources are not applied.
  details: |
    If the webhook's own pods or Service are stuck, that finding is its cause. Workloads that a webhook refuses on purpose
    are each their own trouble. It is critical in three namespaces or more, and in `kube-system`.
  match:
    kinds: [Deployment, ReplicaSet, ReplicationController, StatefulSet, DaemonSet, Job, CronJob, "*.*"]
  shares:
    kind: Webhook
    rules: [workload-cannot-create-pods, cronjob-not-scheduled, resource-not-ready, resource-terminating]
    key: why.find('failed calling webhook "[^"]+"').find('"[^"]+"').replace('"', "")
    direct: true
  let:
    conditions: '[object.condition("ReplicaFailure"), object.condition("Progressing")]'
    custom: '!(object.apiVersion in ["v1", "apps/v1", "batch/v1"])'
    warnings: object.recentEvents().filter(e, e.type == "Warning").take(1).map(e, e.message)
    why: >
      custom ? (object.health().evidence + warnings).filter(line, line.contains("failed calling webhook"))[?0].orValue("") :
      (conditions.filter(c, c.reason in ["FailedCreate", "ReplicaSetCreateError"]).map(c, c.message) +
        object.recentEvents().filter(e, e.reason == "FailedCreate").map(e, e.message))[?0].orValue("")
    where: >
      shared.namespaces.size() == 0 ? "the cluster" :
      shared.namespaces.size() == 1 ? "namespace " + shared.namespaces[0] : string(shared.namespaces.size()) + " namespaces"
    stopped: 'custom ? "Changes are refused" : "Pods cannot be created"'
  when: shared.owners >= 2
  # A controller that tries again may take the error out of the status meanwhile. One that takes long has got past the webhook.
  unknownWhen: >
    custom && why == "" && object.health().state == "progressing" &&
    !olderThan([object.metadata.creationTimestamp, object.health().since].max(), "15m")
  criticalWhen: shared.namespaces.size() >= 3 || "kube-system" in shared.namespaces
  summary: "{{ stopped }} in {{ where }}: webhook {{ shared.key }} does not answer"
  cases:
    - when: why.contains("x509")
      advice: Renew the webhook's certificate, or correct the caBundle in its configuration.
    - when: why.matches("no endpoints|service .* not found|connection refused")
      advice: Get the webhook's own pods running. If it was uninstalled, delete the configuration that it left behind.
    - advice: Check that the webhook's pods are not overloaded, and that the firewall lets the API server reach their port.
  evidence:
    - why
    - '"Namespaces: " + shared.namespaces.brief(10)'
  advice: |
    Until then, setting its failurePolicy to Ignore lets the requests through, but without its checks or changes.
  notes:
    - when: '!custom'
      advice: Do not delete pods that still run, since they cannot be replaced.
