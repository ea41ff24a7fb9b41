apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: webhook-blocking
spec:
  description: One admission webhook does not answer, so the pods of several workloads cannot be created.
  details: |
    If the webhook's own pods or Service are stuck, that finding is its cause. Workloads that a webhook refuses on purpose
    are each their own trouble. It is critical in three namespaces or more, and in `kube-system`.
  match:
    kinds: [Deployment, ReplicaSet, ReplicationController, StatefulSet, DaemonSet, Job, CronJob]
  shares:
    kind: Webhook
    rules: [workload-cannot-create-pods, cronjob-not-scheduled]
    key: why.find('failed calling webhook "[^"]+"').find('"[^"]+"').replace('"', "")
    direct: true
  let:
    conditions: '[object.condition("ReplicaFailure"), object.condition("Progressing")]'
    why: >
      (conditions.filter(c, c.reason in ["FailedCreate", "ReplicaSetCreateError"]).map(c, c.message) +
        object.recentEvents().filter(e, e.reason == "FailedCreate").map(e, e.message))[?0].orValue("")
    where: 'shared.namespaces.size() == 1 ? "namespace " + shared.namespaces[0] : string(shared.namespaces.size()) + " namespaces"'
  when: shared.owners >= 2
  criticalWhen: shared.namespaces.size() >= 3 || "kube-system" in shared.namespaces
  summary: "Pods cannot be created in {{ where }}: webhook {{ shared.key }} does not answer"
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
    Until then, setting its failurePolicy to Ignore lets pods be created, but without its checks or changes.
    Do not delete pods that still run, since they cannot be replaced.
