apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: each-trouble-after-a-rollout-says-what-changed
spec:
  rules: [pod-image-pull, pod-config-error, pod-not-ready, pod-unschedulable, workload-cannot-create-pods]
  objects:
    - kind: Node
      metadata: {name: n1, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
    - kind: Deployment
      metadata: {name: web, namespace: shop, creationTimestamp: now-48h}
      status: {conditions: [{type: Progressing, status: 'True', reason: ReplicaSetUpdated, lastUpdateTime: now-30m}]}
    - kind: ReplicaSet
      metadata:
        name: web-1
        namespace: shop
        creationTimestamp: now-48h
        annotations: {deployment.kubernetes.io/revision: '1'}
        ownerReferences: [{kind: Deployment, name: web, controller: true}]
      spec: {template: {spec: {containers: [{name: app, image: 'web:1', env: [{name: MODE, value: a}]}]}}}
    - kind: ReplicaSet
      metadata:
        name: web-2
        namespace: shop
        creationTimestamp: now-30m
        annotations: {deployment.kubernetes.io/revision: '2'}
        ownerReferences: [{kind: Deployment, name: web, controller: true}]
      spec:
        replicas: 5
        template: {spec: {containers: [{name: app, image: 'web:2', env: [{name: MODE, value: b}], resources: {requests: {cpu: '64'}}}]}}
      status:
        replicas: 4
        conditions: [{type: ReplicaFailure, status: 'True', reason: FailedCreate, message: 'exceeded quota: cpu', lastTransitionTime: now-30m}]
    - kind: Pod
      metadata: {name: old, namespace: shop, creationTimestamp: now-48h, ownerReferences: [{kind: ReplicaSet, name: web-1}]}
      spec: {nodeName: n1}
      status: {phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
    - kind: Pod
      metadata: {name: a, namespace: shop, creationTimestamp: now-30m, ownerReferences: [{kind: ReplicaSet, name: web-2}]}
      spec: {nodeName: n1, containers: [{name: app, image: 'web:2'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ImagePullBackOff}}}]}
    - kind: Pod
      metadata: {name: b, namespace: shop, creationTimestamp: now-30m, ownerReferences: [{kind: ReplicaSet, name: web-2}]}
      spec: {nodeName: n1}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: CreateContainerConfigError}}}]}
    - kind: Pod
      metadata: {name: c, namespace: shop, creationTimestamp: now-30m, ownerReferences: [{kind: ReplicaSet, name: web-2}]}
      spec: {nodeName: n1, containers: [{name: app}]}
      status:
        phase: Running
        conditions: [{type: Ready, status: 'False', lastTransitionTime: now-30m}]
        containerStatuses: [{name: app, started: true, state: {running: {startedAt: now-30m}}}]
    - kind: Pod
      metadata: {name: d, namespace: shop, creationTimestamp: now-30m, ownerReferences: [{kind: ReplicaSet, name: web-2}]}
      status:
        phase: Pending
        conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: Insufficient cpu, lastTransitionTime: now-30m}]
  steps:
    - expect:
        - {rule: pod-image-pull, object: Pod/shop/a, mentions: ['revision 1, the last that worked: image of app from web:1 to web:2']}
        - {rule: pod-config-error, object: Pod/shop/b, mentions: [variable MODE of app changed]}
        - {rule: pod-not-ready, object: Pod/shop/c, mentions: [Revision 2 was rolled out at]}
        - {rule: pod-unschedulable, object: Pod/shop/d, mentions: [cpu request of app from none to 64]}
        - {rule: workload-cannot-create-pods, object: ReplicaSet/shop/web-2, mentions: [cpu request of app from none to 64]}
