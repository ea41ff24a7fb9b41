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
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: ECR gets no credentials from the nodes
spec:
  rules: [registry-failing]
  objects:
    - {kind: Node, metadata: {name: n0}, status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n1}, status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: team-0, creationTimestamp: now}
      spec: {nodeName: n0, containers: [{name: app, image: '111122223333.dkr.ecr.eu-west-1.amazonaws.com/app0'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: &why
       'pull access denied, repository does not exist or may require authorization: authorization failed: no basic auth credentials'}}}]}
    - kind: Pod
      metadata: {name: p1, namespace: team-1, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: '111122223333.dkr.ecr.eu-west-1.amazonaws.com/app1'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: *why }}}]}
    - kind: Pod
      metadata: {name: p2, namespace: team-2, creationTimestamp: now}
      spec: {nodeName: n0, containers: [{name: app, image: '111122223333.dkr.ecr.eu-west-1.amazonaws.com/app2'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: *why }}}]}
  steps:
    - after: 15m
      expect:
        - rule: registry-failing
          object: Registry/111122223333.dkr.ecr.eu-west-1.amazonaws.com
          severity: critical
          mentions: ['refuses the nodes']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: an outage of the token service is no refusal of the pull secret
spec:
  rules: [registry-failing, pull-secret-failing]
  objects:
    - {kind: Node, metadata: {name: n0}, status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n1}, status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: team-0, creationTimestamp: now}
      spec: {nodeName: n0, containers: [{name: app, image: 'acme/app0'}], imagePullSecrets: [{name: regcred}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: &why
       'failed to authorize: failed to fetch oauth token: unexpected status from POST request to https://auth.docker.io/token: 503
       Service Unavailable'}}}]}
    - kind: Pod
      metadata: {name: p1, namespace: team-1, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'acme/app1'}], imagePullSecrets: [{name: regcred}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: *why }}}]}
    - kind: Pod
      metadata: {name: p2, namespace: team-2, creationTimestamp: now}
      spec: {nodeName: n0, containers: [{name: app, image: 'acme/app2'}], imagePullSecrets: [{name: regcred}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: *why }}}]}
  steps:
    - after: 15m
      expect:
        - rule: registry-failing
          object: Registry/docker.io
          severity: critical
          mentions: ['registry docker.io does not answer']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: an outage in the words of CRI-O
spec:
  rules: [registry-failing]
  objects:
    - {kind: Node, metadata: {name: n0}, status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n1}, status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: team-0, creationTimestamp: now}
      spec: {nodeName: n0, containers: [{name: app, image: 'quay.io/acme/app0'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: &why
       'initializing source docker://quay.io/acme/app: invalid status code from registry 502 (Bad Gateway)'}}}]}
    - kind: Pod
      metadata: {name: p1, namespace: team-1, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'quay.io/acme/app1'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: *why }}}]}
    - kind: Pod
      metadata: {name: p2, namespace: team-2, creationTimestamp: now}
      spec: {nodeName: n0, containers: [{name: app, image: 'quay.io/acme/app2'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: *why }}}]}
  steps:
    - after: 15m
      expect:
        - rule: registry-failing
          object: Registry/quay.io
          severity: critical
          mentions: ['does not answer']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a public registry refuses whoever misspells an image
spec:
  rules: [registry-failing]
  objects:
    - {kind: Node, metadata: {name: n0}, status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n1}, status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: team-0, creationTimestamp: now}
      spec: {nodeName: n0, containers: [{name: app, image: 'ghcr.io/acme/app0'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: &why
       'failed to authorize: failed to fetch anonymous token: unexpected status: 403 Forbidden'}}}]}
    - kind: Pod
      metadata: {name: p1, namespace: team-1, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'ghcr.io/acme/app1'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: *why }}}]}
    - kind: Pod
      metadata: {name: p2, namespace: team-2, creationTimestamp: now}
      spec: {nodeName: n0, containers: [{name: app, image: 'ghcr.io/acme/app2'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: *why }}}]}
  steps:
    - after: 15m
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: it stands when the events that named the error have expired
spec:
  rules: [registry-failing]
  objects:
    - {kind: Node, metadata: {name: n0}, status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: team-0, creationTimestamp: now}
      spec: {nodeName: n0, containers: [{name: app, image: 'app0'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ImagePullBackOff,
       message: 'Back-off pulling image "app0"'}}}]}
    - {kind: Event, metadata: {name: e0, namespace: team-0}, involvedObject: {kind: Pod, namespace: team-0, name: p0},
       type: Warning, reason: Failed, lastTimestamp: now, message:
       'Failed to pull image "app0": 429 Too Many Requests'}
    - kind: Pod
      metadata: {name: p1, namespace: team-1, creationTimestamp: now}
      spec: {nodeName: n0, containers: [{name: app, image: 'app1'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ImagePullBackOff,
       message: 'Back-off pulling image "app1"'}}}]}
    - {kind: Event, metadata: {name: e1, namespace: team-1}, involvedObject: {kind: Pod, namespace: team-1, name: p1},
       type: Warning, reason: Failed, lastTimestamp: now, message:
       'Failed to pull image "app1": 429 Too Many Requests'}
    - kind: Pod
      metadata: {name: p2, namespace: team-2, creationTimestamp: now}
      spec: {nodeName: n0, containers: [{name: app, image: 'app2'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ImagePullBackOff,
       message: 'Back-off pulling image "app2"'}}}]}
    - {kind: Event, metadata: {name: e2, namespace: team-2}, involvedObject: {kind: Pod, namespace: team-2, name: p2},
       type: Warning, reason: Failed, lastTimestamp: now, message:
       'Failed to pull image "app2": 429 Too Many Requests'}
  steps:
    - after: 15m
      expect:
        - rule: registry-failing
          object: Registry/docker.io
          severity: critical
          mentions: ['3 workloads cannot pull their images: registry docker.io limits']
      incidents: 1
    - delete: [Event/team-0/e0]
    - after: 30m
      expect:
        - rule: registry-failing
          object: Registry/docker.io
          severity: critical
          mentions: ['3 workloads cannot pull their images: registry docker.io limits']
      incidents: 1
    - delete: [Event/team-1/e1, Event/team-2/e2]
    - after: 30m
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
  name: it speaks only HTTP
spec:
  rules: [registry-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'registry.example/p0:1'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message:
          'http: server gave HTTP response to HTTPS client'}}}]
    - kind: Pod
      metadata: {name: p1, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'registry.example/p1:1'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message:
          'http: server gave HTTP response to HTTPS client'}}}]
    - kind: Pod
      metadata: {name: p2, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'registry.example/p2:1'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message:
          'http: server gave HTTP response to HTTPS client'}}}]
  steps:
    - after: 30m
      expect:
        - rule: registry-failing
          object: Registry/registry.example
          mentions: ['does not speak HTTPS']
      incidents: 1
