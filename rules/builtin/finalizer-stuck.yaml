apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: finalizer-stuck
spec:
  description: One finalizer holds several deleted objects.
  details: |
    It takes three objects that belong to different owners. The finalizers that only wait for other objects, such as
    `foregroundDeletion` and `kubernetes.io/pvc-protection`, do not count, nor do those of a volume that is still bound.
    If the finalizer's controller is known and stuck, that heads the incident instead. It is critical once it holds ten
    objects in three namespaces or more.
  match:
    kinds: ["*"]
  shares:
    kind: Finalizer
    rules: [pod-terminating-finalizer, pvc-terminating, pv-terminating, workload-delete-stuck, resource-terminating]
    key: 'olderThan(object.metadata.deletionTimestamp, "2m") && !inUse ? finalizers[?0].orValue("") : ""'
  let:
    inUse: object.kind == "PersistentVolume" && object.status.phase == "Bound"
    finalizers: >
      object.metadata.finalizers.filter(f, !(f in ["foregroundDeletion", "orphan", "kubernetes.io/pvc-protection",
        "kubernetes.io/pv-protection", "customresourcecleanup.apiextensions.k8s.io"]))
    where: >
      shared.namespaces.size() == 0 ? "" :
      shared.namespaces.size() == 1 ? " in namespace " + shared.namespaces[0] : " in " + string(shared.namespaces.size()) + " namespaces"
  when: shared.owners >= 3
  criticalWhen: shared.count >= 10 && shared.namespaces.size() >= 3
  summary: "{{ shared.count }} objects{{ where }} cannot be deleted: nothing removes finalizer {{ shared.key }}"
  cases:
    - when: shared.key == "batch.kubernetes.io/job-tracking"
      advice: |
        Check that kube-controller-manager is running, and that no admission webhook rejects its updates to pods.
        For a pod whose Job is gone or finished, removing the finalizer by hand loses nothing.
    - advice: |
        Find the controller behind {{ shared.key }}, and read its log. If it was uninstalled first, install it again and let it clean up.
        Only if it is gone for good, do its clean-up yourself and remove the finalizer from each object. {{ object.abandons(shared.key) }}
  notes:
    - evidence: The first was {{ object }}
    - when: shared.namespaces.size() > 1
      evidence: "Namespaces: {{ shared.namespaces.brief(10) }}"
