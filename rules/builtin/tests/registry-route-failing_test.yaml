apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a node's DNS fails for three registries
spec:
  rules: [registry-route-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'quay.io/p0:1'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message:
          'failed to do request: dial tcp: lookup quay.io on 127.0.0.53:53: server misbehaving'}}}]
    - kind: Pod
      metadata: {name: p1, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'ghcr.io/p1:1'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message:
          'failed to do request: dial tcp: lookup ghcr.io on 127.0.0.53:53: server misbehaving'}}}]
    - kind: Pod
      metadata: {name: p2, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'gcr.io/p2:1'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message:
          'failed to do request: dial tcp: lookup gcr.io on 127.0.0.53:53: server misbehaving'}}}]
  steps:
    - after: 30m
      expect:
        - rule: registry-route-failing
          object: RegistryRoute/DNS
          mentions: ['the DNS of node n1 fails']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: the proxy does not answer
spec:
  rules: [registry-route-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'quay.io/p0:1'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message:
          'failed to do request: proxyconnect tcp: dial tcp 10.0.0.1:3128: i/o timeout'}}}]
    - kind: Pod
      metadata: {name: p1, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'ghcr.io/p1:1'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message:
          'failed to do request: proxyconnect tcp: dial tcp 10.0.0.1:3128: i/o timeout'}}}]
    - kind: Pod
      metadata: {name: p2, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'gcr.io/p2:1'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message:
          'failed to do request: proxyconnect tcp: dial tcp 10.0.0.1:3128: i/o timeout'}}}]
  steps:
    - after: 30m
      expect:
        - rule: registry-route-failing
          object: RegistryRoute/proxy
          mentions: ['the proxy of node n1 fails']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: one registry is named instead
spec:
  rules: [registry-route-failing, registry-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'quay.io/p0:1'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message:
          'failed to do request: dial tcp: lookup quay.io on 127.0.0.53:53: server misbehaving'}}}]
    - kind: Pod
      metadata: {name: p1, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'quay.io/p1:1'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message:
          'failed to do request: dial tcp: lookup quay.io on 127.0.0.53:53: server misbehaving'}}}]
    - kind: Pod
      metadata: {name: p2, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'quay.io/p2:1'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message:
          'failed to do request: dial tcp: lookup quay.io on 127.0.0.53:53: server misbehaving'}}}]
  steps:
    - after: 30m
      expect:
        - rule: registry-failing
          object: Registry/quay.io
          mentions: ['cannot reach registry quay.io']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: misspelt hosts merely coincide
spec:
  rules: [registry-route-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'qay.io/p0:1'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message:
          'dial tcp: lookup qay.io on 127.0.0.53:53: no such host'}}}]
    - kind: Pod
      metadata: {name: p1, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'ghrc.example/p1:1'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message:
          'dial tcp: lookup ghrc.example on 127.0.0.53:53: no such host'}}}]
    - kind: Pod
      metadata: {name: p2, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'grc.example/p2:1'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message:
          'dial tcp: lookup grc.example on 127.0.0.53:53: no such host'}}}]
  steps:
    - after: 30m
      expect: []
