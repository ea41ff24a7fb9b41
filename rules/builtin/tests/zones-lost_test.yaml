apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: every zone stops reporting, and stays one incident while one comes back
spec:
  rules: [zones-lost, zone-lost]
  objects:
    - {kind: Node, metadata: {name: a1, labels: {topology.kubernetes.io/zone: a}},
       status: {conditions: [{type: Ready, status: 'Unknown', lastTransitionTime: now}]}}
    - {kind: Node, metadata: {name: a2, labels: {topology.kubernetes.io/zone: a}},
       status: {conditions: [{type: Ready, status: 'Unknown', lastTransitionTime: now}]}}
    - {kind: Node, metadata: {name: b1, labels: {topology.kubernetes.io/zone: b}},
       status: {conditions: [{type: Ready, status: 'Unknown', lastTransitionTime: now}]}}
    - {kind: Node, metadata: {name: b2, labels: {topology.kubernetes.io/zone: b}},
       status: {conditions: [{type: Ready, status: 'Unknown', lastTransitionTime: now}]}}
    - {kind: Node, metadata: {name: c1, labels: {topology.kubernetes.io/zone: c}},
       status: {conditions: [{type: Ready, status: 'Unknown', lastTransitionTime: now}]}}
    - {kind: Node, metadata: {name: c2, labels: {topology.kubernetes.io/zone: c}},
       status: {conditions: [{type: Ready, status: 'Unknown', lastTransitionTime: now}]}}
  steps:
    - after: 5m
      expect:
        - rule: zones-lost
          object: Zones/all
          severity: critical
          mentions: ['6 of 6 nodes, in several zones, have stopped']
      incidents: 1
    - apply:
        - {kind: Node, metadata: {name: a1, labels: {topology.kubernetes.io/zone: a}},
           status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now}]}}
        - {kind: Node, metadata: {name: a2, labels: {topology.kubernetes.io/zone: a}},
           status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now}]}}
    - after: 10m
      incidents: 1
    - apply:
        - {kind: Node, metadata: {name: b1, labels: {topology.kubernetes.io/zone: b}},
           status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now}]}}
        - {kind: Node, metadata: {name: b2, labels: {topology.kubernetes.io/zone: b}},
           status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now}]}}
    - after: 10m
      expect:
        - {rule: zones-lost, object: Zones/all, mentions: ['2 of 6 nodes, now only in zone c']}
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a large zone and one node elsewhere stay apart
spec:
  rules: [zones-lost]
  objects:
    - {kind: Node, metadata: {name: a0, labels: {topology.kubernetes.io/zone: a}},
       status: {conditions: [{type: Ready, status: 'Unknown', lastTransitionTime: now}]}}
    - {kind: Node, metadata: {name: a1, labels: {topology.kubernetes.io/zone: a}},
       status: {conditions: [{type: Ready, status: 'Unknown', lastTransitionTime: now}]}}
    - {kind: Node, metadata: {name: a2, labels: {topology.kubernetes.io/zone: a}},
       status: {conditions: [{type: Ready, status: 'Unknown', lastTransitionTime: now}]}}
    - {kind: Node, metadata: {name: a3, labels: {topology.kubernetes.io/zone: a}},
       status: {conditions: [{type: Ready, status: 'Unknown', lastTransitionTime: now}]}}
    - {kind: Node, metadata: {name: a4, labels: {topology.kubernetes.io/zone: a}},
       status: {conditions: [{type: Ready, status: 'Unknown', lastTransitionTime: now}]}}
    - {kind: Node, metadata: {name: b1, labels: {topology.kubernetes.io/zone: b}},
       status: {conditions: [{type: Ready, status: 'Unknown', lastTransitionTime: now}]}}
    - {kind: Node, metadata: {name: b2, labels: {topology.kubernetes.io/zone: b}},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now}]}}
    - {kind: Node, metadata: {name: b3, labels: {topology.kubernetes.io/zone: b}},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now}]}}
  steps:
    - after: 30m
      expect: []
