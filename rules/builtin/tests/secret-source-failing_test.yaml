apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a store that says it is ready refuses every secret
spec:
  rules: [secret-source-failing]
  objects:
    - apiVersion: external-secrets.io/v1
      kind: ClusterSecretStore
      metadata: {name: vault, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now}]}
    - apiVersion: external-secrets.io/v1
      kind: ExternalSecret
      metadata: {name: for-a, namespace: a, creationTimestamp: now-48h}
      spec: {secretStoreRef: {kind: ClusterSecretStore, name: vault}}
      status: {conditions: [{type: Ready, status: 'False', reason: SecretSyncedError, lastTransitionTime: now, message: &why
       'Code: 403. permission denied'}]}
    - apiVersion: external-secrets.io/v1
      kind: ExternalSecret
      metadata: {name: for-b, namespace: b, creationTimestamp: now-48h}
      spec: {secretStoreRef: {kind: ClusterSecretStore, name: vault}}
      status: {conditions: [{type: Ready, status: 'False', reason: SecretSyncedError, lastTransitionTime: now, message: *why }]}
    - apiVersion: external-secrets.io/v1
      kind: ExternalSecret
      metadata: {name: for-c, namespace: c, creationTimestamp: now-48h}
      spec: {secretStoreRef: {kind: ClusterSecretStore, name: vault}}
      status: {conditions: [{type: Ready, status: 'False', reason: SecretSyncedError, lastTransitionTime: now, message: *why }]}
  steps:
    - after: 30m
      expect:
        - rule: secret-source-failing
          object: SecretSource/ClusterSecretStore vault
          severity: critical
          mentions: ['3 secrets are not refreshed: ClusterSecretStore vault fails']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a store that is not ready is the cause
spec:
  rules: [secret-source-failing]
  objects:
    - apiVersion: external-secrets.io/v1
      kind: ClusterSecretStore
      metadata: {name: vault, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'False', lastTransitionTime: now}]}
    - apiVersion: external-secrets.io/v1
      kind: ExternalSecret
      metadata: {name: for-a, namespace: a, creationTimestamp: now-48h}
      spec: {secretStoreRef: {kind: ClusterSecretStore, name: vault}}
      status: {conditions: [{type: Ready, status: 'False', reason: SecretSyncedError, lastTransitionTime: now, message: &why
       'could not get secret data from provider'}]}
    - apiVersion: external-secrets.io/v1
      kind: ExternalSecret
      metadata: {name: for-b, namespace: b, creationTimestamp: now-48h}
      spec: {secretStoreRef: {kind: ClusterSecretStore, name: vault}}
      status: {conditions: [{type: Ready, status: 'False', reason: SecretSyncedError, lastTransitionTime: now, message: *why }]}
    - apiVersion: external-secrets.io/v1
      kind: ExternalSecret
      metadata: {name: for-c, namespace: c, creationTimestamp: now-48h}
      spec: {secretStoreRef: {kind: ClusterSecretStore, name: vault}}
      status: {conditions: [{type: Ready, status: 'False', reason: SecretSyncedError, lastTransitionTime: now, message: *why }]}
  steps:
    - after: 30m
      expect:
        - rule: secret-source-failing
          object: SecretSource/ClusterSecretStore vault
          severity: critical
          mentions: ['ClusterSecretStore vault is not ready']
          causedBy: resource-not-ready
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: keys that do not exist merely coincide
spec:
  rules: [secret-source-failing]
  objects:
    - apiVersion: external-secrets.io/v1
      kind: ClusterSecretStore
      metadata: {name: vault, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now}]}
    - apiVersion: external-secrets.io/v1
      kind: ExternalSecret
      metadata: {name: for-a, namespace: a, creationTimestamp: now-48h}
      spec: {secretStoreRef: {kind: ClusterSecretStore, name: vault}}
      status: {conditions: [{type: Ready, status: 'False', reason: SecretSyncedError, lastTransitionTime: now, message: &why
       'Secret does not exist'}]}
    - apiVersion: external-secrets.io/v1
      kind: ExternalSecret
      metadata: {name: for-b, namespace: b, creationTimestamp: now-48h}
      spec: {secretStoreRef: {kind: ClusterSecretStore, name: vault}}
      status: {conditions: [{type: Ready, status: 'False', reason: SecretSyncedError, lastTransitionTime: now, message: *why }]}
    - apiVersion: external-secrets.io/v1
      kind: ExternalSecret
      metadata: {name: for-c, namespace: c, creationTimestamp: now-48h}
      spec: {secretStoreRef: {kind: ClusterSecretStore, name: vault}}
      status: {conditions: [{type: Ready, status: 'False', reason: SecretSyncedError, lastTransitionTime: now, message: *why }]}
  steps:
    - after: 30m
      expect: []
