apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a held custom resource heads the incident of its namespace and of its definition
spec:
  objects:
    - apiVersion: acme.example/v1
      kind: Database
      metadata: {name: orders, namespace: shop, deletionTimestamp: now, finalizers: [acme.example/cleanup]}
    - {kind: Namespace, metadata: {name: shop, deletionTimestamp: now}}
    - apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: databases.acme.example, deletionTimestamp: now, finalizers: [customresourcecleanup.apiextensions.k8s.io]}
      spec: {group: acme.example, names: {kind: Database}}
  steps:
    - after: 15m
      expect:
        - rule: namespace-terminating
          object: Namespace/shop
          mentions: ["Held by Database shop/orders, which has finalizer acme.example/cleanup"]
    - after: 15m
      incidents: 1
      expect:
        - {rule: resource-terminating, object: Database/shop/orders, causedBy: none, remediations: [remove-finalizer]}
        - {rule: namespace-terminating, object: Namespace/shop, causedBy: resource-terminating}
        - rule: resource-terminating
          object: CustomResourceDefinition/databases.acme.example
          causedBy: resource-terminating
          mentions: [It waits for Database shop/orders]
          remediations: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: the pod of the controller behind the finalizer heads the incident
spec:
  rules: [resource-terminating, pod-unschedulable]
  objects:
    - {kind: ServiceAccount, metadata: {name: app, namespace: shop, deletionTimestamp: now, finalizers: [iam.acme.example/role]}}
    - {kind: StatefulSet, metadata: {name: acme-iam-operator, namespace: acme}, spec: {replicas: 1}}
    - kind: Pod
      metadata:
        name: acme-iam-operator-0
        namespace: acme
        creationTimestamp: now
        ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: acme-iam-operator, controller: true}]
      status:
        phase: Pending
        conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, lastTransitionTime: now}]
  steps:
    - after: 30m
      incidents: 1
      expect:
        - {rule: pod-unschedulable, object: Pod/acme/acme-iam-operator-0}
        - rule: resource-terminating
          object: ServiceAccount/shop/app
          causedBy: pod-unschedulable
          mentions: [has no ready pod]
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a deletion that finishes in time is quiet, although the object was not ready
spec:
  objects:
    - apiVersion: acme.example/v1
      kind: Database
      metadata: {name: orders, deletionTimestamp: now, finalizers: [acme.example/cleanup]}
      status: {conditions: [{type: Ready, status: "False", reason: Deleting, lastTransitionTime: now-1h}]}
  steps:
    - after: 29m
      expect: []
    - delete: [Database/orders]
    - after: 1h
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: what one finalizer holds in a deleted namespace is one incident
spec:
  rules: [resource-terminating]
  objects:
    - {kind: Namespace, metadata: {name: old, deletionTimestamp: now}}
    - {kind: Namespace, metadata: {name: shop}}
    - {apiVersion: acme.example/v1, kind: Topic, metadata: {name: a, namespace: old, deletionTimestamp: now, finalizers: [acme.example/topic]}}
    - {apiVersion: acme.example/v1, kind: Topic, metadata: {name: b, namespace: old, deletionTimestamp: now, finalizers: [acme.example/topic]}}
    - {apiVersion: acme.example/v1, kind: Topic, metadata: {name: c, namespace: shop, deletionTimestamp: now, finalizers: [acme.example/acl]}}
  steps:
    - after: 30m
      incidents: 2
