apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: two changes take no effect
spec:
  rules: [controller-manager-stalled]
  objects:
    - {kind: Deployment, metadata: {name: a, namespace: shop, generation: 2, creationTimestamp: now-48h}, status: {observedGeneration: 1}}
    - {kind: Deployment, metadata: {name: b, namespace: shop, generation: 2, creationTimestamp: now-48h}, status: {observedGeneration: 1}}
  steps:
    - after: 15m
      expect:
        - rule: controller-manager-stalled
          object: ControlPlane/kube-controller-manager
          severity: critical
          mentions: ['Changes to 2 workloads take no effect']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: one workload is not enough
spec:
  rules: [controller-manager-stalled]
  objects:
    - {kind: Deployment, metadata: {name: a, namespace: shop, generation: 2, creationTimestamp: now-48h}, status: {observedGeneration: 1}}
  steps:
    - after: 15m
      expect: []
