apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: scheduler-stalled
spec:
  description: A scheduler gives no verdict on the pods of several workloads.
  details: |
    A scheduler that works says within seconds why it cannot place a pod. If its own pod is crashing, that is the cause. It
    is critical for `kube-scheduler`, and for another in three namespaces or more.
  match:
    kinds: [Pod]
  use: [pod]
  shares:
    kind: Scheduler
    rules: [pod-unschedulable]
    key: 'pod.ignored ? pod.scheduler : ""'
    direct: true
  let:
    where: 'shared.namespaces.size() == 1 ? "namespace " + shared.namespaces[0] : string(shared.namespaces.size()) + " namespaces"'
  when: shared.owners >= 2
  criticalWhen: shared.key == "kube-scheduler" || shared.namespaces.size() >= 3
  summary: "Pods are not scheduled in {{ where }}: {{ shared.key }} does not look at them"
  evidence:
    - string(shared.count) + " pods of " + string(shared.owners) + " workloads have no verdict"
    - '"Namespaces: " + shared.namespaces.brief(10)'
  advice: |
    Check that {{ shared.key }} is running and has a leader, and read its log.
    One that renews its lease can still be stuck: restart it, or tell the provider of a managed control plane.
    Do not delete pods that still run, or drain nodes, since their replacements would get no node.
