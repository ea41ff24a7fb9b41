apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a webhook that times out stops three namespaces
spec:
  rules: [webhook-blocking]
  objects:
    - kind: ReplicaSet
      metadata: {name: web, namespace: a, generation: 1}
      spec: {replicas: 1}
      status:
        observedGeneration: 1
        conditions: [{type: ReplicaFailure, status: 'True', reason: FailedCreate, lastTransitionTime: now, message: &why
          'failed calling webhook "policy.example": context deadline exceeded'}]
    - kind: ReplicaSet
      metadata: {name: web, namespace: b, generation: 1}
      spec: {replicas: 1}
      status:
        observedGeneration: 1
        conditions: [{type: ReplicaFailure, status: 'True', reason: FailedCreate, lastTransitionTime: now, message: *why }]
    - kind: ReplicaSet
      metadata: {name: web, namespace: c, generation: 1}
      spec: {replicas: 1}
      status:
        observedGeneration: 1
        conditions: [{type: ReplicaFailure, status: 'True', reason: FailedCreate, lastTransitionTime: now, message: *why }]
  steps:
    - after: 15m
      expect:
        - rule: webhook-blocking
          object: Webhook/policy.example
          severity: critical
          mentions: ['Pods cannot be created in 3 namespaces: webhook policy.example does not answer', 'firewall']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: workloads that it refuses on purpose stay apart
spec:
  rules: [webhook-blocking]
  objects:
    - kind: ReplicaSet
      metadata: {name: web, namespace: a, generation: 1}
      spec: {replicas: 1}
      status:
        observedGeneration: 1
        conditions: [{type: ReplicaFailure, status: 'True', reason: FailedCreate, lastTransitionTime: now, message: &why
          'admission webhook "policy.example" denied the request'}]
    - kind: ReplicaSet
      metadata: {name: web, namespace: b, generation: 1}
      spec: {replicas: 1}
      status:
        observedGeneration: 1
        conditions: [{type: ReplicaFailure, status: 'True', reason: FailedCreate, lastTransitionTime: now, message: *why }]
    - kind: ReplicaSet
      metadata: {name: web, namespace: c, generation: 1}
      spec: {replicas: 1}
      status:
        observedGeneration: 1
        conditions: [{type: ReplicaFailure, status: 'True', reason: FailedCreate, lastTransitionTime: now, message: *why }]
  steps:
    - after: 15m
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a webhook that blocks its own pods is a deadlock
spec:
  rules: [webhook-blocking]
  objects:
    - {kind: Service, metadata: {name: policy, namespace: policy}, spec: {selector: {app: policy}}}
    - kind: ReplicaSet
      metadata: {name: policy, namespace: policy, generation: 1}
      spec: {replicas: 1, template: {metadata: {labels: {app: policy}}}}
      status: &refused
        observedGeneration: 1
        conditions:
          - type: ReplicaFailure
            status: 'True'
            reason: FailedCreate
            lastTransitionTime: now
            message: 'failed calling webhook "policy.example": Post "https://policy.policy.svc:443/": no endpoints available'
    - {kind: ReplicaSet, metadata: {name: web, namespace: a, generation: 1}, spec: {replicas: 1}, status: *refused}
  steps:
    - after: 15m
      incidents: 1
      expect:
        - rule: webhook-blocking
          object: Webhook/policy.example
          mentions: [ReplicaSet policy/policy is itself what it waits for, set its failurePolicy to Ignore, exempt namespace policy]
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a webhook that blocks the network plugin of a node that is still Ready is a deadlock
spec:
  rules: [workload-cannot-create-pods, pod-sandbox]
  objects:
    - {kind: Node, metadata: {name: n0}, status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Service, metadata: {name: policy, namespace: team-0}, spec: {selector: {app: policy}}}
    - kind: Pod
      metadata: {name: p0, namespace: team-0, creationTimestamp: now, labels: {app: policy}}
      spec: {nodeName: n0, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: e0, namespace: team-0}, involvedObject: {kind: Pod, namespace: team-0, name: p0},
       type: Warning, reason: FailedCreatePodSandBox, lastTimestamp: now, message:
       'failed to setup network for sandbox: plugin type="calico" failed (add): stat /var/lib/calico/nodename: no such file or
       directory'}
    - kind: DaemonSet
      metadata: {name: calico-node, namespace: kube-system, generation: 1, creationTimestamp: now}
      status: {observedGeneration: 1, desiredNumberScheduled: 1}
    - {kind: Event, metadata: {name: e1, namespace: kube-system},
       involvedObject: {kind: DaemonSet, namespace: kube-system, name: calico-node},
       type: Warning, reason: FailedCreate, lastTimestamp: now, message:
       'failed calling webhook "policy.example": Post "https://policy.team-0.svc:443/": no endpoints available'}
  steps:
    - after: 15m
      incidents: 1
      expect:
        - {rule: pod-sandbox, object: Pod/team-0/p0, causedBy: workload-cannot-create-pods}
        - rule: workload-cannot-create-pods
          object: DaemonSet/kube-system/calico-node
          mentions: ['This is a deadlock', '2. Pod team-0/p0 cannot get a network']
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: it keeps resources from being applied
spec:
  rules: [webhook-blocking]
  objects:
    - apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {name: k, namespace: team-0}
      status: &refused {conditions: [{type: Ready, status: 'False', reason: ReconciliationFailed, lastTransitionTime: now, message:
        'dry-run failed: Internal error occurred: failed calling webhook "webhook.cert-manager.io": context deadline exceeded'}]}
    - apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {name: k, namespace: team-1}
      status: *refused
    - apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {name: k, namespace: team-2}
      status: *refused
  steps:
    - after: 30m
      expect:
        - rule: webhook-blocking
          object: Webhook/webhook.cert-manager.io
          severity: critical
          mentions: ['Changes are refused in 3 namespaces']
      incidents: 1
    - patch:
        - apiVersion: kustomize.toolkit.fluxcd.io/v1
          kind: Kustomization
          metadata: {name: k, namespace: team-0}
          status: {conditions: [{type: Ready, status: Unknown, reason: Progressing, lastTransitionTime: now}]}
        - apiVersion: kustomize.toolkit.fluxcd.io/v1
          kind: Kustomization
          metadata: {name: k, namespace: team-1}
          status: {conditions: [{type: Ready, status: Unknown, reason: Progressing, lastTransitionTime: now}]}
        - apiVersion: kustomize.toolkit.fluxcd.io/v1
          kind: Kustomization
          metadata: {name: k, namespace: team-2}
          status: {conditions: [{type: Ready, status: Unknown, reason: Progressing, lastTransitionTime: now}]}
    - after: 1m
      expect:
        - {rule: webhook-blocking, object: Webhook/webhook.cert-manager.io}
      incidents: 1
    - after: 2h
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a webhook that has lost its Service heads the resources that it blocks
spec:
  rules: [webhook-blocking]
  objects:
    - apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {name: k, namespace: team-0}
      status: &refused {conditions: [{type: Ready, status: 'False', reason: ReconciliationFailed, lastTransitionTime: now, message:
        'dry-run failed: Internal error occurred: failed calling webhook "webhook.cert-manager.io": context deadline exceeded'}]}
    - apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {name: k, namespace: team-1}
      status: *refused
    - kind: ValidatingWebhookConfiguration
      metadata: {name: cert-manager}
      webhooks:
        - {name: webhook.cert-manager.io, failurePolicy: Fail, rules: [{resources: ['*']}],
           clientConfig: {service: {namespace: cert-manager, name: webhook}}}
    - {kind: Service, metadata: {name: other, namespace: cert-manager}}
  steps:
    - after: 30m
      expect:
        - rule: webhook-blocking
          object: Webhook/webhook.cert-manager.io
          causedBy: webhook-unavailable
      incidents: 1
