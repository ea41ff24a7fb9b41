apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: the probes of three workloads find no route
spec:
  rules: [node-network-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: shop, creationTimestamp: now-1h}
      spec: {nodeName: n1}
      status:
        phase: Running
        conditions: [{type: Ready, status: 'False', lastTransitionTime: now}]
        containerStatuses: [{name: app, state: {running: {startedAt: now-1h}}}]
    - {kind: Event, metadata: {name: p0-unhealthy, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p0},
       type: Warning, reason: Unhealthy, lastTimestamp: now, message: &why
       'Readiness probe failed: dial tcp 10.0.0.7:80: connect: no route to host'}
    - kind: Pod
      metadata: {name: p1, namespace: shop, creationTimestamp: now-1h}
      spec: {nodeName: n1}
      status:
        phase: Running
        conditions: [{type: Ready, status: 'False', lastTransitionTime: now}]
        containerStatuses: [{name: app, state: {running: {startedAt: now-1h}}}]
    - {kind: Event, metadata: {name: p1-unhealthy, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p1},
       type: Warning, reason: Unhealthy, lastTimestamp: now, message: *why }
    - kind: Pod
      metadata: {name: p2, namespace: shop, creationTimestamp: now-1h}
      spec: {nodeName: n1}
      status:
        phase: Running
        conditions: [{type: Ready, status: 'False', lastTransitionTime: now}]
        containerStatuses: [{name: app, state: {running: {startedAt: now-1h}}}]
    - {kind: Event, metadata: {name: p2-unhealthy, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p2},
       type: Warning, reason: Unhealthy, lastTimestamp: now, message: *why }
  steps:
    - after: 30m
      expect:
        - rule: node-network-failing
          object: NodeNetwork/n1
          severity: warning
          mentions: ['on node n1: its pod network fails']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: applications that answer badly are not the network
spec:
  rules: [node-network-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: shop, creationTimestamp: now-1h}
      spec: {nodeName: n1}
      status:
        phase: Running
        conditions: [{type: Ready, status: 'False', lastTransitionTime: now}]
        containerStatuses: [{name: app, state: {running: {startedAt: now-1h}}}]
    - {kind: Event, metadata: {name: p0-unhealthy, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p0},
       type: Warning, reason: Unhealthy, lastTimestamp: now, message: &why
       'Readiness probe failed: HTTP probe failed with statuscode: 503'}
    - kind: Pod
      metadata: {name: p1, namespace: shop, creationTimestamp: now-1h}
      spec: {nodeName: n1}
      status:
        phase: Running
        conditions: [{type: Ready, status: 'False', lastTransitionTime: now}]
        containerStatuses: [{name: app, state: {running: {startedAt: now-1h}}}]
    - {kind: Event, metadata: {name: p1-unhealthy, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p1},
       type: Warning, reason: Unhealthy, lastTimestamp: now, message: *why }
    - kind: Pod
      metadata: {name: p2, namespace: shop, creationTimestamp: now-1h}
      spec: {nodeName: n1}
      status:
        phase: Running
        conditions: [{type: Ready, status: 'False', lastTransitionTime: now}]
        containerStatuses: [{name: app, state: {running: {startedAt: now-1h}}}]
    - {kind: Event, metadata: {name: p2-unhealthy, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p2},
       type: Warning, reason: Unhealthy, lastTimestamp: now, message: *why }
  steps:
    - after: 30m
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: probes that cannot reach a database are not the node's network
spec:
  rules: [node-network-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Pod, metadata: {name: p0, namespace: shop}, spec: {nodeName: n1}, status: &unready {phase: Running, podIP: 10.0.0.7,
       conditions: [{type: Ready, status: 'False', lastTransitionTime: now}],
       containerStatuses: [{name: app, state: {running: {startedAt: now-1h}}}]}}
    - {kind: Event, metadata: {name: p0, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p0},
       type: Warning, reason: Unhealthy, lastTimestamp: now, message: &why
       'Readiness probe failed: dial tcp 172.20.4.9:5432: i/o timeout'}
    - {kind: Pod, metadata: {name: p1, namespace: shop}, spec: {nodeName: n1}, status: *unready}
    - {kind: Event, metadata: {name: p1, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p1},
       type: Warning, reason: Unhealthy, lastTimestamp: now, message: *why }
    - {kind: Pod, metadata: {name: p2, namespace: shop}, spec: {nodeName: n1}, status: *unready}
    - {kind: Event, metadata: {name: p2, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p2},
       type: Warning, reason: Unhealthy, lastTimestamp: now, message: *why }
  steps:
    - after: 30m
      expect: []
