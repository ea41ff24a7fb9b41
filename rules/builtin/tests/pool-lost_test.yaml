apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a pool that is lost in every zone is one incident
spec:
  rules: [pool-lost, zone-lost]
  objects:
    - {kind: Node, metadata: {name: a1, labels: {topology.kubernetes.io/zone: a, karpenter.sh/nodepool: gpu}},
       status: {conditions: [{type: Ready, status: 'Unknown', lastTransitionTime: now}]}}
    - {kind: Node, metadata: {name: b1, labels: {topology.kubernetes.io/zone: b, karpenter.sh/nodepool: gpu}},
       status: {conditions: [{type: Ready, status: 'Unknown', lastTransitionTime: now}]}}
    - {kind: Node, metadata: {name: c1, labels: {topology.kubernetes.io/zone: c, karpenter.sh/nodepool: gpu}},
       status: {conditions: [{type: Ready, status: 'Unknown', lastTransitionTime: now}]}}
    - {kind: Node, metadata: {name: a2, labels: {topology.kubernetes.io/zone: a, karpenter.sh/nodepool: main}},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
  steps:
    - after: 5m
      expect:
        - rule: pool-lost
          object: NodePool/gpu
          severity: critical
          mentions: ['3 of 3 nodes of pool gpu are not Ready']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a pool that is all of its zone names the zone
spec:
  rules: [pool-lost, zone-lost]
  objects:
    - {kind: Node, metadata: {name: a1, labels: {topology.kubernetes.io/zone: a, karpenter.sh/nodepool: main}},
       status: {conditions: [{type: Ready, status: 'Unknown', lastTransitionTime: now}]}}
    - {kind: Node, metadata: {name: a2, labels: {topology.kubernetes.io/zone: a, karpenter.sh/nodepool: main}},
       status: {conditions: [{type: Ready, status: 'Unknown', lastTransitionTime: now}]}}
    - {kind: Node, metadata: {name: a3, labels: {topology.kubernetes.io/zone: a, karpenter.sh/nodepool: main}},
       status: {conditions: [{type: Ready, status: 'Unknown', lastTransitionTime: now}]}}
  steps:
    - after: 5m
      expect:
        - rule: pool-lost
          object: NodePool/main
          severity: critical
          mentions: ['pool main in zone a']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: half of a pool is not enough
spec:
  rules: [pool-lost]
  objects:
    - {kind: Node, metadata: {name: n1, labels: {karpenter.sh/nodepool: main}},
       status: {conditions: [{type: Ready, status: 'Unknown', lastTransitionTime: now}]}}
    - {kind: Node, metadata: {name: n2, labels: {karpenter.sh/nodepool: main}},
       status: {conditions: [{type: Ready, status: 'Unknown', lastTransitionTime: now}]}}
    - {kind: Node, metadata: {name: n3, labels: {karpenter.sh/nodepool: main}},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n4, labels: {karpenter.sh/nodepool: main}},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
  steps:
    - after: 5m
      expect: []
