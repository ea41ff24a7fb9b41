apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: three nodes cannot reach their pods
spec:
  rules: [cluster-network-failing, node-network-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n2},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n3},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Pod, metadata: {name: p0, namespace: shop}, spec: {nodeName: n1}, status: &unready {phase: Running, podIP: 10.0.0.7,
       conditions: [{type: Ready, status: 'False', lastTransitionTime: now}],
       containerStatuses: [{name: app, state: {running: {startedAt: now-1h}}}]}}
    - {kind: Event, metadata: {name: p0, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p0},
       type: Warning, reason: Unhealthy, lastTimestamp: now, message: &why
       'Readiness probe failed: dial tcp 10.0.0.7:80: connect: no route to host'}
    - {kind: Pod, metadata: {name: p1, namespace: shop}, spec: {nodeName: n2}, status: *unready}
    - {kind: Event, metadata: {name: p1, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p1},
       type: Warning, reason: Unhealthy, lastTimestamp: now, message: *why }
    - {kind: Pod, metadata: {name: p2, namespace: shop}, spec: {nodeName: n3}, status: *unready}
    - {kind: Event, metadata: {name: p2, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p2},
       type: Warning, reason: Unhealthy, lastTimestamp: now, message: *why }
    - {kind: Pod, metadata: {name: p3, namespace: shop}, spec: {nodeName: n1}, status: *unready}
    - {kind: Event, metadata: {name: p3, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p3},
       type: Warning, reason: Unhealthy, lastTimestamp: now, message: *why }
    - {kind: Pod, metadata: {name: p4, namespace: shop}, spec: {nodeName: n2}, status: *unready}
    - {kind: Event, metadata: {name: p4, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p4},
       type: Warning, reason: Unhealthy, lastTimestamp: now, message: *why }
    - {kind: Pod, metadata: {name: p5, namespace: shop}, spec: {nodeName: n3}, status: *unready}
    - {kind: Event, metadata: {name: p5, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p5},
       type: Warning, reason: Unhealthy, lastTimestamp: now, message: *why }
    - {kind: Pod, metadata: {name: p6, namespace: shop}, spec: {nodeName: n1}, status: *unready}
    - {kind: Event, metadata: {name: p6, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p6},
       type: Warning, reason: Unhealthy, lastTimestamp: now, message: *why }
    - {kind: Pod, metadata: {name: p7, namespace: shop}, spec: {nodeName: n2}, status: *unready}
    - {kind: Event, metadata: {name: p7, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p7},
       type: Warning, reason: Unhealthy, lastTimestamp: now, message: *why }
    - {kind: Pod, metadata: {name: p8, namespace: shop}, spec: {nodeName: n3}, status: *unready}
    - {kind: Event, metadata: {name: p8, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p8},
       type: Warning, reason: Unhealthy, lastTimestamp: now, message: *why }
  steps:
    - after: 30m
      expect:
        - rule: cluster-network-failing
          object: PodNetwork/probes
          severity: critical
          mentions: ['on 3 nodes']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: one bad node and two strays are not the cluster
spec:
  rules: [cluster-network-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n2},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n3},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Pod, metadata: {name: p0, namespace: shop}, spec: {nodeName: n1}, status: &unready {phase: Running, podIP: 10.0.0.7,
       conditions: [{type: Ready, status: 'False', lastTransitionTime: now}],
       containerStatuses: [{name: app, state: {running: {startedAt: now-1h}}}]}}
    - {kind: Event, metadata: {name: p0, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p0},
       type: Warning, reason: Unhealthy, lastTimestamp: now, message: &why
       'Readiness probe failed: dial tcp 10.0.0.7:80: connect: no route to host'}
    - {kind: Pod, metadata: {name: p1, namespace: shop}, spec: {nodeName: n1}, status: *unready}
    - {kind: Event, metadata: {name: p1, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p1},
       type: Warning, reason: Unhealthy, lastTimestamp: now, message: *why }
    - {kind: Pod, metadata: {name: p2, namespace: shop}, spec: {nodeName: n1}, status: *unready}
    - {kind: Event, metadata: {name: p2, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p2},
       type: Warning, reason: Unhealthy, lastTimestamp: now, message: *why }
    - {kind: Pod, metadata: {name: p3, namespace: shop}, spec: {nodeName: n1}, status: *unready}
    - {kind: Event, metadata: {name: p3, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p3},
       type: Warning, reason: Unhealthy, lastTimestamp: now, message: *why }
    - {kind: Pod, metadata: {name: p4, namespace: shop}, spec: {nodeName: n1}, status: *unready}
    - {kind: Event, metadata: {name: p4, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p4},
       type: Warning, reason: Unhealthy, lastTimestamp: now, message: *why }
    - {kind: Pod, metadata: {name: p5, namespace: shop}, spec: {nodeName: n1}, status: *unready}
    - {kind: Event, metadata: {name: p5, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p5},
       type: Warning, reason: Unhealthy, lastTimestamp: now, message: *why }
    - {kind: Pod, metadata: {name: p6, namespace: shop}, spec: {nodeName: n1}, status: *unready}
    - {kind: Event, metadata: {name: p6, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p6},
       type: Warning, reason: Unhealthy, lastTimestamp: now, message: *why }
    - {kind: Pod, metadata: {name: p7, namespace: shop}, spec: {nodeName: n2}, status: *unready}
    - {kind: Event, metadata: {name: p7, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p7},
       type: Warning, reason: Unhealthy, lastTimestamp: now, message: *why }
    - {kind: Pod, metadata: {name: p8, namespace: shop}, spec: {nodeName: n3}, status: *unready}
    - {kind: Event, metadata: {name: p8, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p8},
       type: Warning, reason: Unhealthy, lastTimestamp: now, message: *why }
  steps:
    - after: 30m
      expect: []
