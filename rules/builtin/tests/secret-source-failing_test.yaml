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
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: Google refuses the store
spec:
  rules: [secret-source-failing]
  objects:
    - apiVersion: external-secrets.io/v1
      kind: ClusterSecretStore
      metadata: {name: main, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now}]}
    - apiVersion: external-secrets.io/v1
      kind: ExternalSecret
      metadata: {name: p0, namespace: team-0, creationTimestamp: now-48h}
      spec: {secretStoreRef: {kind: ClusterSecretStore, name: main}}
      status: {conditions: [{type: Ready, status: 'False', reason: Failed, lastTransitionTime: now, message: &why
       'rpc error: code = PermissionDenied desc = Permission ''secretmanager.versions.access'' denied for resource'}]}
    - apiVersion: external-secrets.io/v1
      kind: ExternalSecret
      metadata: {name: p1, namespace: team-1, creationTimestamp: now-48h}
      spec: {secretStoreRef: {kind: ClusterSecretStore, name: main}}
      status: {conditions: [{type: Ready, status: 'False', reason: Failed, lastTransitionTime: now, message: *why }]}
    - apiVersion: external-secrets.io/v1
      kind: ExternalSecret
      metadata: {name: p2, namespace: team-2, creationTimestamp: now-48h}
      spec: {secretStoreRef: {kind: ClusterSecretStore, name: main}}
      status: {conditions: [{type: Ready, status: 'False', reason: Failed, lastTransitionTime: now, message: *why }]}
  steps:
    - after: 30m
      expect:
        - rule: secret-source-failing
          object: SecretSource/ClusterSecretStore main
          severity: critical
          mentions: ['3 secrets are not refreshed']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: challenges that fail at their own domains merely coincide
spec:
  rules: [secret-source-failing]
  objects:
    - apiVersion: cert-manager.io/v1
      kind: ClusterIssuer
      metadata: {name: main, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now}]}
    - apiVersion: cert-manager.io/v1
      kind: Certificate
      metadata: {name: p0, namespace: team-0, creationTimestamp: now-48h}
      spec: {issuerRef: {kind: ClusterIssuer, name: main}}
      status: {conditions: [{type: Ready, status: 'False', reason: Failed, lastTransitionTime: now, message: &why
       'acme: authorization error for shop.example: 403 urn:ietf:params:acme:error:unauthorized: Invalid response: 404'}]}
    - apiVersion: cert-manager.io/v1
      kind: Certificate
      metadata: {name: p1, namespace: team-1, creationTimestamp: now-48h}
      spec: {issuerRef: {kind: ClusterIssuer, name: main}}
      status: {conditions: [{type: Ready, status: 'False', reason: Failed, lastTransitionTime: now, message: *why }]}
    - apiVersion: cert-manager.io/v1
      kind: Certificate
      metadata: {name: p2, namespace: team-2, creationTimestamp: now-48h}
      spec: {issuerRef: {kind: ClusterIssuer, name: main}}
      status: {conditions: [{type: Ready, status: 'False', reason: Failed, lastTransitionTime: now, message: *why }]}
  steps:
    - after: 30m
      expect: []
