apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a limit on images of Docker Hub, however they are spelt
spec:
  rules: [registry-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n2},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: team-0, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'redis:7'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: &why
       'toomanyrequests: You have reached your pull rate limit'}}}]}
    - kind: Pod
      metadata: {name: p1, namespace: team-1, creationTimestamp: now}
      spec: {nodeName: n2, containers: [{name: app, image: 'library/nginx'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: *why }}}]}
    - kind: Pod
      metadata: {name: p2, namespace: team-2, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'docker.io/grafana/grafana'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: *why }}}]}
  steps:
    - after: 10m
      expect:
        - rule: registry-failing
          object: Registry/docker.io
          severity: critical
          mentions: ['3 workloads cannot pull their images: registry docker.io limits']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: one node cannot reach it
spec:
  rules: [registry-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: team-0, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'ghcr.io/acme/app0:1'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: &why
       'dial tcp: lookup ghcr.io: no such host'}}}]}
    - kind: Pod
      metadata: {name: p1, namespace: team-1, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'ghcr.io/acme/app1:1'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: *why }}}]}
    - kind: Pod
      metadata: {name: p2, namespace: team-2, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'ghcr.io/acme/app2:1'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: *why }}}]}
  steps:
    - after: 10m
      expect:
        - rule: registry-failing
          object: Registry/ghcr.io
          severity: critical
          mentions: ['node n1 cannot reach registry ghcr.io']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: misspelt images merely coincide
spec:
  rules: [registry-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n2},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: team-0, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'ghcr.io/acme/app0:1'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: &why
       'pull access denied, repository does not exist or may require authorization'}}}]}
    - kind: Pod
      metadata: {name: p1, namespace: team-1, creationTimestamp: now}
      spec: {nodeName: n2, containers: [{name: app, image: 'ghcr.io/acme/app1:1'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: *why }}}]}
    - kind: Pod
      metadata: {name: p2, namespace: team-2, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'ghcr.io/acme/app2:1'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: *why }}}]}
  steps:
    - after: 10m
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: different registries stay apart
spec:
  rules: [registry-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n2},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: team-0, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'redis:7'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: &why
       '429 Too Many Requests'}}}]}
    - kind: Pod
      metadata: {name: p1, namespace: team-1, creationTimestamp: now}
      spec: {nodeName: n2, containers: [{name: app, image: 'quay.io/a/b'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: *why }}}]}
    - kind: Pod
      metadata: {name: p2, namespace: team-2, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'localhost:5000/c'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: *why }}}]}
  steps:
    - after: 10m
      expect: []
