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
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: volumes that are still bound wait for their claims
spec:
  rules: [finalizer-stuck]
  objects:
    - kind: PersistentVolume
      metadata: {name: v0, deletionTimestamp: now, finalizers: &held [kubernetes.io/pv-protection, external-attacher/disk-example]}
      status: {phase: Bound}
    - kind: PersistentVolume
      metadata: {name: v1, deletionTimestamp: now, finalizers: *held }
      status: {phase: Bound}
    - kind: PersistentVolume
      metadata: {name: v2, deletionTimestamp: now, finalizers: *held }
      status: {phase: Bound}
  steps:
    - after: 15m
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: it is critical when it reaches across the cluster
spec:
  rules: [finalizer-stuck]
  objects:
    - {kind: Pod, metadata: {name: p0, namespace: team-0, deletionTimestamp: now, finalizers: [acme.example/hold]}}
    - {kind: Pod, metadata: {name: p1, namespace: team-1, deletionTimestamp: now, finalizers: [acme.example/hold]}}
    - {kind: Pod, metadata: {name: p2, namespace: team-2, deletionTimestamp: now, finalizers: [acme.example/hold]}}
    - {kind: Pod, metadata: {name: p3, namespace: team-0, deletionTimestamp: now, finalizers: [acme.example/hold]}}
    - {kind: Pod, metadata: {name: p4, namespace: team-1, deletionTimestamp: now, finalizers: [acme.example/hold]}}
    - {kind: Pod, metadata: {name: p5, namespace: team-2, deletionTimestamp: now, finalizers: [acme.example/hold]}}
    - {kind: Pod, metadata: {name: p6, namespace: team-0, deletionTimestamp: now, finalizers: [acme.example/hold]}}
    - {kind: Pod, metadata: {name: p7, namespace: team-1, deletionTimestamp: now, finalizers: [acme.example/hold]}}
    - {kind: Pod, metadata: {name: p8, namespace: team-2, deletionTimestamp: now, finalizers: [acme.example/hold]}}
    - {kind: Pod, metadata: {name: p9, namespace: team-0, deletionTimestamp: now, finalizers: [acme.example/hold]}}
  steps:
    - after: 15m
      expect:
        - rule: finalizer-stuck
          object: Finalizer/acme.example/hold
          severity: critical
          mentions: ['10 objects in 3 namespaces']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: the Job controller's finalizer names the controller manager
spec:
  rules: [finalizer-stuck]
  objects:
    - {kind: Pod, status: {phase: Succeeded},
       metadata: {name: p0, namespace: shop, deletionTimestamp: now, finalizers: [batch.kubernetes.io/job-tracking]}}
    - {kind: Pod, status: {phase: Succeeded},
       metadata: {name: p1, namespace: shop, deletionTimestamp: now, finalizers: [batch.kubernetes.io/job-tracking]}}
    - {kind: Pod, status: {phase: Succeeded},
       metadata: {name: p2, namespace: shop, deletionTimestamp: now, finalizers: [batch.kubernetes.io/job-tracking]}}
  steps:
    - after: 30m
      expect:
        - rule: finalizer-stuck
          object: Finalizer/batch.kubernetes.io/job-tracking
          mentions: ['kube-controller-manager']
      incidents: 1
