apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: controller-manager-stalled
spec:
  description: The controller manager acts on none of several new or changed workloads.
  details: |
    While it is stuck, no pod is replaced and no lost node is noticed, and the status of every workload may be out of date.
    If its own pod is crashing, that is the cause.
  match:
    kinds: [Deployment, ReplicaSet, ReplicationController, StatefulSet, DaemonSet, Job]
  shares:
    kind: ControlPlane
    rules: [workload-not-reconciled]
    key: '"kube-controller-manager"'
    direct: true
  when: shared.owners >= 2
  severity: critical
  summary: "Changes to {{ shared.owners }} workloads take no effect: kube-controller-manager does not act on them"
  evidence:
    - '"Namespaces: " + shared.namespaces.brief(10)'
  advice: |
    Check that kube-controller-manager is running and has a leader, and read its log.
    One that renews its lease can still be stuck: restart it, or tell the provider of a managed control plane.
    Do not delete pods that still run, since nothing would replace them.
