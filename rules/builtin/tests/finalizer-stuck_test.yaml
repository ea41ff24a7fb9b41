apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: pods, claims and their namespace are one incident
spec:
  rules: [finalizer-stuck, namespace-terminating, pvc-terminating]
  objects:
    - {kind: Namespace, metadata: {name: old, deletionTimestamp: now}}
    - {kind: Pod, metadata: {name: a, namespace: old, deletionTimestamp: now, finalizers: [acme.example/hold]}}
    - {kind: Pod, metadata: {name: b, namespace: old, deletionTimestamp: now, finalizers: [acme.example/hold]}}
    - {kind: PersistentVolumeClaim, metadata: {name: c, namespace: old, deletionTimestamp: now, finalizers: [acme.example/hold]}}
  steps:
    - after: 15m
      expect:
        - rule: finalizer-stuck
          object: Finalizer/acme.example/hold
          severity: warning
          mentions: ['3 objects in namespace old cannot be deleted: nothing removes finalizer acme.example/hold']
        - {rule: namespace-terminating, object: Namespace/old}
        - {rule: pvc-terminating, object: PersistentVolumeClaim/old/c, causedBy: finalizer-stuck, remediations: [remove-finalizer]}
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: finalizers that only wait for something else do not count
spec:
  rules: [finalizer-stuck]
  objects:
    - {kind: PersistentVolumeClaim, metadata: {name: a, namespace: old, deletionTimestamp: now, finalizers: [kubernetes.io/pvc-protection]}}
    - {kind: PersistentVolumeClaim, metadata: {name: b, namespace: old, deletionTimestamp: now, finalizers: [kubernetes.io/pvc-protection]}}
    - {kind: PersistentVolumeClaim, metadata: {name: c, namespace: old, deletionTimestamp: now, finalizers: [kubernetes.io/pvc-protection]}}
  steps:
    - after: 30m
      expect: []
