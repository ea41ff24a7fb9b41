apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: an-init-container-waits-for-ever
spec:
  objects:
    - kind: Node
      metadata: {name: n1, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
    - kind: Pod
      metadata: {name: web, namespace: shop, creationTimestamp: now-1h}
      spec: {nodeName: n1}
      status:
        phase: Pending
        initContainerStatuses: [{name: wait-for-db, state: {running: {startedAt: now-29m}}}]
        containerStatuses: [{name: app, state: {waiting: {reason: PodInitializing}}}]
  steps:
    - expect: []
    - after: 1m
      expect: [{rule: pod-init-stuck, object: Pod/shop/web, log: web/wait-for-db, mentions: [init container wait-for-db, -c wait-for-db]}]
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: one-that-times-out-and-starts-over-is-no-further-on
spec:
  objects:
    - kind: Node
      metadata: {name: n1, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
    - kind: Pod
      metadata: {name: web, namespace: shop, creationTimestamp: now-1h}
      spec: {nodeName: n1}
      status:
        phase: Pending
        initContainerStatuses:
          - name: wait-for-db
            state: {running: {startedAt: now-1m}}
            restartCount: 3
            lastState: {terminated: {exitCode: 1, reason: Error, startedAt: now-16m, finishedAt: now-1m}}
        containerStatuses: [{name: app, state: {waiting: {reason: PodInitializing}}}]
  steps:
    - expect: [{rule: pod-init-stuck, object: Pod/shop/web, mentions: [restarted 3 times]}]
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a-sidecar-never-starts
spec:
  objects:
    - kind: Node
      metadata: {name: n1, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
    - kind: Pod
      metadata: {name: web, namespace: shop, creationTimestamp: now-1h}
      spec: {nodeName: n1, initContainers: [{name: proxy, restartPolicy: Always}, {name: migrate}]}
      status:
        phase: Pending
        initContainerStatuses:
          - {name: proxy, state: {running: {startedAt: now-1h}}, started: false}
          - {name: migrate, state: {waiting: {reason: PodInitializing}}}
        containerStatuses: [{name: app, state: {waiting: {reason: PodInitializing}}}]
  steps:
    - expect: [{rule: pod-init-stuck, object: Pod/shop/web, mentions: [sidecar proxy]}]
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a-started-sidecar-is-meant-to-keep-running
spec:
  objects:
    - kind: Node
      metadata: {name: n1, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
    - kind: Pod
      metadata: {name: web, namespace: shop, creationTimestamp: now-1h}
      spec: {nodeName: n1, initContainers: [{name: proxy, restartPolicy: Always}, {name: migrate}]}
      status:
        phase: Pending
        initContainerStatuses:
          - {name: proxy, state: {running: {startedAt: now-1h}}, started: true}
          - {name: migrate, state: {running: {startedAt: now-1m}}}
        containerStatuses: [{name: app, state: {waiting: {reason: PodInitializing}}}]
  steps:
    - expect: []
