apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a-pod-on-a-lost-node-holds-a-daemonset
spec:
  objects:
    - kind: Node
      metadata: {name: n1, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: Unknown, lastTransitionTime: now-1h, message: Kubelet stopped posting node status.}]}
    - kind: DaemonSet
      metadata: {name: agent, namespace: shop, creationTimestamp: now-48h, deletionTimestamp: now-1h, finalizers: [foregroundDeletion]}
    - kind: Pod
      metadata:
        name: agent-a
        namespace: shop
        creationTimestamp: now-48h
        deletionTimestamp: now-1h
        deletionGracePeriodSeconds: 30
        ownerReferences: [{kind: DaemonSet, name: agent, controller: true}]
      spec: {nodeName: n1}
      status: {phase: Running, containerStatuses: [{name: app, state: {running: {startedAt: now-48h}}}]}
  steps:
    - expect:
        - {rule: node-not-ready, object: Node/n1}
        - {rule: pod-terminating-node-lost, object: Pod/shop/agent-a}
        - rule: workload-delete-stuck
          object: DaemonSet/shop/agent
          causedBy: pod-terminating-node-lost
          mentions: [a kubelet has not stopped, agent-a]
          remediations: [orphan-delete, remove-owner-references]
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: the-garbage-collector-missed-the-pods
spec:
  objects:
    - kind: Node
      metadata: {name: n1, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
    - kind: DaemonSet
      metadata: {name: agent, namespace: shop, creationTimestamp: now-48h, deletionTimestamp: now-1h, finalizers: [foregroundDeletion]}
    - kind: Pod
      metadata:
        name: agent-a
        namespace: shop
        creationTimestamp: now-48h
        ownerReferences: [{kind: DaemonSet, name: agent, controller: true}]
      spec: {nodeName: n1}
      status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
  steps:
    - expect:
        - {rule: workload-delete-stuck, object: DaemonSet/shop/agent, mentions: [garbage collector has not], remediations: [delete-pod]}
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: the-controller-never-saw-it
spec:
  objects:
    - kind: Node
      metadata: {name: n1, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
    - kind: StatefulSet
      metadata:
        name: db
        namespace: shop
        creationTimestamp: now-48h
        deletionTimestamp: now-1h
        finalizers: [foregroundDeletion]
        generation: 2
      status: {observedGeneration: 1}
    - kind: Pod
      metadata:
        name: db-0
        namespace: shop
        creationTimestamp: now-48h
        ownerReferences: [{kind: StatefulSet, name: db, controller: true}]
      spec: {nodeName: n1}
      status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
  steps:
    - expect: [{rule: workload-delete-stuck, object: StatefulSet/shop/db, mentions: [neither its controller, generation 1 of 2]}]
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: its-own-finalizer-holds-it
spec:
  objects:
    - kind: CronJob
      metadata: {name: export, namespace: shop, creationTimestamp: now-48h, deletionTimestamp: now-1h, finalizers: [example.com/hold]}
  steps:
    - expect: [{rule: workload-delete-stuck, object: CronJob/shop/export, mentions: [example.com/hold], remediations: [remove-finalizer]}]
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a-finalizer-holds-its-pod
spec:
  objects:
    - kind: Node
      metadata: {name: n1, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
    - kind: Job
      metadata: {name: export, namespace: shop, creationTimestamp: now-48h, deletionTimestamp: now-1h, finalizers: [foregroundDeletion]}
    - kind: Pod
      metadata:
        name: export-a
        namespace: shop
        creationTimestamp: now-48h
        deletionTimestamp: now-1h
        deletionGracePeriodSeconds: 0
        ownerReferences: [{kind: Job, name: export, controller: true}]
        finalizers: [batch.kubernetes.io/job-tracking]
      spec: {nodeName: n1}
      status: {phase: Running, containerStatuses: [{name: app, state: {running: {startedAt: now-48h}}}]}
  steps:
    - expect:
        - rule: workload-delete-stuck
          object: Job/shop/export
          causedBy: pod-terminating-finalizer
          mentions: [a finalizer holds its pods]
        - {rule: pod-terminating-finalizer, object: Pod/shop/export-a}
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a-long-grace-period-is-quiet-to-its-end
spec:
  objects:
    - kind: Node
      metadata: {name: n1, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
    - kind: DaemonSet
      metadata: {name: agent, namespace: shop, creationTimestamp: now-48h, deletionTimestamp: now-1h, finalizers: [foregroundDeletion]}
      spec: {template: {spec: {terminationGracePeriodSeconds: 7200}}}
    - kind: Pod
      metadata:
        name: agent-a
        namespace: shop
        creationTimestamp: now-48h
        deletionTimestamp: now+1h
        deletionGracePeriodSeconds: 7200
        ownerReferences: [{kind: DaemonSet, name: agent, controller: true}]
      spec: {nodeName: n1}
      status: {phase: Running, containerStatuses: [{name: app, state: {running: {startedAt: now-48h}}}]}
  steps:
    - expect: []
    - after: 1h
      delete: [Pod/shop/agent-a]
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a-claim-that-it-owns-holds-a-statefulset
spec:
  objects:
    - kind: Node
      metadata: {name: n1, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
    - kind: Pod
      metadata: {name: web, namespace: shop, creationTimestamp: now-48h}
      spec: {nodeName: n1}
      status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
    - kind: StatefulSet
      metadata:
        name: db
        namespace: shop
        creationTimestamp: now-48h
        deletionTimestamp: now-3h
        finalizers: [foregroundDeletion]
    - kind: PersistentVolumeClaim
      metadata:
        name: data
        namespace: shop
        creationTimestamp: now-48h
        deletionTimestamp: now-3h
        finalizers: [example.com/backup]
        ownerReferences: [{kind: StatefulSet, name: db, controller: true}]
  steps:
    - expect:
        - {rule: workload-delete-stuck, object: StatefulSet/shop/db, mentions: [an object that it owns]}
        - {rule: pvc-terminating, object: PersistentVolumeClaim/shop/data}
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a-pod-whose-containers-have-stopped-is-not-blamed-on-its-kubelet
spec:
  objects:
    - kind: Node
      metadata: {name: n1, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
    - kind: StatefulSet
      metadata:
        name: db
        namespace: shop
        creationTimestamp: now-48h
        deletionTimestamp: now-3h
        finalizers: [foregroundDeletion]
    - kind: Pod
      metadata:
        name: web
        namespace: shop
        creationTimestamp: now-3h
        deletionTimestamp: now-2h
        finalizers: [example.com/hold]
        deletionGracePeriodSeconds: 30
        ownerReferences: [{kind: StatefulSet, name: db, controller: true}]
      spec: {nodeName: n1}
      status:
        phase: Running
        containerStatuses: [{name: app, state: {terminated: {exitCode: 1, reason: Error, startedAt: now-3h, finishedAt: now-2h}}}]
  steps:
    - expect:
        - {rule: workload-delete-stuck, object: StatefulSet/shop/db, mentions: [a finalizer holds its pods]}
        - {rule: pod-terminating-finalizer, object: Pod/shop/web}
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: the-garbage-collector-gets-a-moment-once-the-last-pod-goes
spec:
  rules: [workload-delete-stuck]
  objects:
    - kind: DaemonSet
      metadata: {name: agent, namespace: shop, creationTimestamp: now-48h, deletionTimestamp: now-1h, finalizers: [foregroundDeletion]}
    - kind: Pod
      metadata:
        name: agent-a
        namespace: shop
        creationTimestamp: now-48h
        deletionTimestamp: now-1h
        ownerReferences: [{kind: DaemonSet, name: agent, controller: true}]
      spec: {nodeName: gone}
      status: {phase: Running}
  steps:
    - expect: [{rule: workload-delete-stuck, object: DaemonSet/shop/agent, mentions: [a kubelet has not stopped]}]
    - delete: [Pod/shop/agent-a]
      expect: [{rule: workload-delete-stuck, object: DaemonSet/shop/agent, mentions: [a kubelet has not stopped]}]
    - after: 30s
      expect: [{rule: workload-delete-stuck, object: DaemonSet/shop/agent, mentions: [garbage collector has not], remediations: [remove-finalizer]}]
