apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: copies of one secret are refused
spec:
  rules: [pull-secret-failing, registry-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n2},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: team-0, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'ghcr.io/acme/app0:1'}], imagePullSecrets: [{name: regcred}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: &why
       'failed to authorize: 401 Unauthorized'}}}]}
    - kind: Pod
      metadata: {name: p1, namespace: team-1, creationTimestamp: now}
      spec: {nodeName: n2, containers: [{name: app, image: 'ghcr.io/acme/app1:1'}], imagePullSecrets: [{name: regcred}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: *why }}}]}
    - kind: Pod
      metadata: {name: p2, namespace: team-2, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'ghcr.io/acme/app2:1'}], imagePullSecrets: [{name: regcred}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: *why }}}]}
  steps:
    - after: 10m
      expect:
        - rule: pull-secret-failing
          object: PullSecret/regcred@ghcr.io
          severity: critical
          mentions: ['ghcr.io refuses pull secret regcred', 'Renew the token']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: tags that do not exist are not its fault
spec:
  rules: [pull-secret-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n2},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: team-0, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'ghcr.io/acme/app0:1'}], imagePullSecrets: [{name: regcred}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: &why
       'manifest unknown'}}}]}
    - kind: Pod
      metadata: {name: p1, namespace: team-1, creationTimestamp: now}
      spec: {nodeName: n2, containers: [{name: app, image: 'ghcr.io/acme/app1:1'}], imagePullSecrets: [{name: regcred}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: *why }}}]}
    - kind: Pod
      metadata: {name: p2, namespace: team-2, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'ghcr.io/acme/app2:1'}], imagePullSecrets: [{name: regcred}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: *why }}}]}
  steps:
    - after: 10m
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: misspelt images on Docker Hub are no fault of the secret
spec:
  rules: [pull-secret-failing]
  objects:
    - {kind: Node, metadata: {name: n0}, status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n1}, status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: team-0, creationTimestamp: now}
      spec: {nodeName: n0, containers: [{name: app, image: 'acme/app0'}], imagePullSecrets: [{name: regcred}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: &why
       'pull access denied, repository does not exist or may require authorization: server message: insufficient_scope:
       authorization failed'}}}]}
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
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: secrets of one name for different registries merely coincide
spec:
  rules: [pull-secret-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'a.example/p0:1'}], imagePullSecrets: [{name: regcred}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message:
          'failed to fetch oauth token: unexpected status: 401 Unauthorized'}}}]
    - kind: Pod
      metadata: {name: p1, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'b.example/p1:1'}], imagePullSecrets: [{name: regcred}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message:
          'failed to fetch oauth token: unexpected status: 401 Unauthorized'}}}]
    - kind: Pod
      metadata: {name: p2, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'c.example/p2:1'}], imagePullSecrets: [{name: regcred}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message:
          'failed to fetch oauth token: unexpected status: 401 Unauthorized'}}}]
  steps:
    - after: 30m
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: the secret that OpenShift adds to each pod makes no difference
spec:
  rules: [pull-secret-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'a.example/p0:1'}],
        imagePullSecrets: [{name: regcred}, {name: default-dockercfg-x0}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message:
          'failed to fetch oauth token: unexpected status: 401 Unauthorized'}}}]
    - kind: Pod
      metadata: {name: p1, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'a.example/p1:1'}],
        imagePullSecrets: [{name: regcred}, {name: default-dockercfg-x1}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message:
          'failed to fetch oauth token: unexpected status: 401 Unauthorized'}}}]
    - kind: Pod
      metadata: {name: p2, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'a.example/p2:1'}],
        imagePullSecrets: [{name: regcred}, {name: default-dockercfg-x2}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message:
          'failed to fetch oauth token: unexpected status: 401 Unauthorized'}}}]
  steps:
    - after: 30m
      expect:
        - rule: pull-secret-failing
          object: PullSecret/regcred@a.example
          mentions: ['a.example refuses pull secret regcred']
      incidents: 1
