apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: claims and an attachment wait for one silent driver
spec:
  rules: [storage-driver-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: PersistentVolumeClaim
      metadata: {name: a, namespace: shop, creationTimestamp: now, annotations: {volume.kubernetes.io/storage-provisioner: disk.example}}
      status: {phase: Pending}
    - kind: PersistentVolumeClaim
      metadata: {name: b, namespace: shop, creationTimestamp: now, annotations: {volume.kubernetes.io/storage-provisioner: disk.example}}
      status: {phase: Pending}
    - {kind: VolumeAttachment, metadata: {name: c, creationTimestamp: now}, spec: {attacher: disk.example, nodeName: n1}}
  steps:
    - after: 10m
      expect:
        - rule: storage-driver-failing
          object: StorageDriver/disk.example
          severity: warning
          mentions: ['storage driver disk.example does not answer']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: its plugin is missing on one node
spec:
  rules: [storage-driver-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: a, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: a-failedmount, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: a},
       type: Warning, reason: FailedMount, lastTimestamp: now, message: &why
       'MountVolume.MountDevice failed: driver name disk.example not found in the list of registered CSI drivers'}
    - kind: Pod
      metadata: {name: b, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: b-failedmount, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: b},
       type: Warning, reason: FailedMount, lastTimestamp: now, message: *why }
    - kind: Pod
      metadata: {name: c, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: c-failedmount, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: c},
       type: Warning, reason: FailedMount, lastTimestamp: now, message: *why }
  steps:
    - after: 15m
      expect:
        - rule: storage-driver-failing
          object: StorageDriver/disk.example/node
          severity: warning
          mentions: ['Volumes cannot be mounted on node n1']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: different drivers stay apart
spec:
  rules: [storage-driver-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: PersistentVolumeClaim
      metadata: {name: a, namespace: shop, creationTimestamp: now, annotations: {volume.kubernetes.io/storage-provisioner: disk.example}}
      status: {phase: Pending}
    - kind: PersistentVolumeClaim
      metadata: {name: b, namespace: shop, creationTimestamp: now, annotations: {volume.kubernetes.io/storage-provisioner: file.example}}
      status: {phase: Pending}
    - {kind: VolumeAttachment, metadata: {name: c, creationTimestamp: now}, spec: {attacher: disk.example, nodeName: n1}}
  steps:
    - after: 10m
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: claims whose snapshots are gone merely coincide
spec:
  rules: [storage-driver-failing]
  objects:
    - kind: PersistentVolumeClaim
      metadata: {name: p0, namespace: team-0, creationTimestamp: now,
       annotations: {volume.kubernetes.io/storage-provisioner: disk.example}}
      status: {phase: Pending}
    - {kind: Event, metadata: {name: e0, namespace: team-0}, involvedObject: {kind: PersistentVolumeClaim, namespace: team-0, name: p0},
       type: Warning, reason: ProvisioningFailed, lastTimestamp: now, message: &why
       'error getting handle for DataSource Type VolumeSnapshot by Name nightly: volumesnapshots.snapshot.storage.k8s.io "nightly"
       not found'}
    - kind: PersistentVolumeClaim
      metadata: {name: p1, namespace: team-1, creationTimestamp: now,
       annotations: {volume.kubernetes.io/storage-provisioner: disk.example}}
      status: {phase: Pending}
    - {kind: Event, metadata: {name: e1, namespace: team-1}, involvedObject: {kind: PersistentVolumeClaim, namespace: team-1, name: p1},
       type: Warning, reason: ProvisioningFailed, lastTimestamp: now, message: *why }
    - kind: PersistentVolumeClaim
      metadata: {name: p2, namespace: team-2, creationTimestamp: now,
       annotations: {volume.kubernetes.io/storage-provisioner: disk.example}}
      status: {phase: Pending}
    - {kind: Event, metadata: {name: e2, namespace: team-2}, involvedObject: {kind: PersistentVolumeClaim, namespace: team-2, name: p2},
       type: Warning, reason: ProvisioningFailed, lastTimestamp: now, message: *why }
  steps:
    - after: 15m
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: volumes that only take a while do not count
spec:
  rules: [storage-driver-failing]
  objects:
    - kind: PersistentVolumeClaim
      metadata: {name: p0, namespace: team-0, creationTimestamp: now-48h,
       annotations: {volume.kubernetes.io/storage-provisioner: disk.example}}
      status: {phase: Pending}
    - kind: PersistentVolumeClaim
      metadata: {name: p1, namespace: team-1, creationTimestamp: now,
       annotations: {volume.kubernetes.io/storage-provisioner: disk.example}}
      status: {phase: Pending}
    - kind: PersistentVolumeClaim
      metadata: {name: p2, namespace: team-2, creationTimestamp: now,
       annotations: {volume.kubernetes.io/storage-provisioner: disk.example}}
      status: {phase: Pending}
  steps:
    - after: 2m
      expect: []
    - after: 3m
      expect:
        - rule: storage-driver-failing
          object: StorageDriver/disk.example
          severity: critical
          mentions: ['does not answer']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a node plugin that gets no image is the cause
spec:
  rules: [storage-driver-failing]
  objects:
    - {kind: Node, metadata: {name: n0}, status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: team-0, creationTimestamp: now}
      spec: {nodeName: n0, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: e0, namespace: team-0}, involvedObject: {kind: Pod, namespace: team-0, name: p0},
       type: Warning, reason: FailedMount, lastTimestamp: now, message: &why
       'MountVolume.MountDevice failed: driver name disk.example not found in the list of registered CSI drivers'}
    - kind: Pod
      metadata: {name: p1, namespace: team-1, creationTimestamp: now}
      spec: {nodeName: n0, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: e1, namespace: team-1}, involvedObject: {kind: Pod, namespace: team-1, name: p1},
       type: Warning, reason: FailedMount, lastTimestamp: now, message: *why }
    - kind: Pod
      metadata: {name: p2, namespace: team-2, creationTimestamp: now}
      spec: {nodeName: n0, containers: [{name: app, image: 'app'}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]}
    - {kind: Event, metadata: {name: e2, namespace: team-2}, involvedObject: {kind: Pod, namespace: team-2, name: p2},
       type: Warning, reason: FailedMount, lastTimestamp: now, message: *why }
    - kind: Pod
      metadata: {name: disk-node, namespace: kube-system, creationTimestamp: now-1h}
      spec: {nodeName: n0, volumes: [{hostPath: {path: /var/lib/kubelet/plugins/disk.example/}}], containers: [{name: app, image: plugin}]}
      status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull}}}]}
  steps:
    - after: 15m
      expect:
        - rule: storage-driver-failing
          object: StorageDriver/disk.example/node
          causedBy: pod-image-pull
          severity: critical
          mentions: ['storage driver disk.example fails']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: an NFS server does not answer
spec:
  rules: [storage-driver-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n2},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n3},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]
    - {kind: Event, metadata: {name: p0, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p0},
       type: Warning, reason: FailedMount, lastTimestamp: now, message: &why
       'MountVolume.SetUp failed: Mounting arguments: -t nfs -o vers=4 10.1.1.5:/a /var/lib/a Output: mount.nfs: Connection timed out'}
    - kind: Pod
      metadata: {name: p1, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n2, containers: [{name: app, image: 'app'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]
    - {kind: Event, metadata: {name: p1, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p1},
       type: Warning, reason: FailedMount, lastTimestamp: now, message: *why }
    - kind: Pod
      metadata: {name: p2, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n3, containers: [{name: app, image: 'app'}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]
    - {kind: Event, metadata: {name: p2, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p2},
       type: Warning, reason: FailedMount, lastTimestamp: now, message: *why }
  steps:
    - after: 30m
      expect:
        - rule: storage-driver-failing
          object: StorageDriver/10.1.1.5
          mentions: ['NFS server 10.1.1.5 does not answer']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: the vault behind volumes of secrets is sealed
spec:
  rules: [storage-driver-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n2},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n3},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}],
        volumes: [{name: s, csi: {driver: secrets-store.csi.k8s.io}}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]
    - {kind: Event, metadata: {name: p0, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p0},
       type: Warning, reason: FailedMount, lastTimestamp: now, message: &why
       'MountVolume.SetUp failed for volume "s" : rpc error: code = Unknown desc = Code: 503. Vault is sealed'}
    - kind: Pod
      metadata: {name: p1, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n2, containers: [{name: app, image: 'app'}],
        volumes: [{name: s, csi: {driver: secrets-store.csi.k8s.io}}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]
    - {kind: Event, metadata: {name: p1, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p1},
       type: Warning, reason: FailedMount, lastTimestamp: now, message: *why }
    - kind: Pod
      metadata: {name: p2, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n3, containers: [{name: app, image: 'app'}],
        volumes: [{name: s, csi: {driver: secrets-store.csi.k8s.io}}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]
    - {kind: Event, metadata: {name: p2, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p2},
       type: Warning, reason: FailedMount, lastTimestamp: now, message: *why }
  steps:
    - after: 30m
      expect:
        - rule: storage-driver-failing
          object: StorageDriver/secrets-store.csi.k8s.io
          mentions: ['Vault is sealed']
      incidents: 1
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: volumes of secrets that lack their class merely coincide
spec:
  rules: [storage-driver-failing]
  objects:
    - {kind: Node, metadata: {name: n1},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n2},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - {kind: Node, metadata: {name: n3},
       status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}}
    - kind: Pod
      metadata: {name: p0, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n1, containers: [{name: app, image: 'app'}],
        volumes: [{name: s, csi: {driver: secrets-store.csi.k8s.io}}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]
    - {kind: Event, metadata: {name: p0, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p0},
       type: Warning, reason: FailedMount, lastTimestamp: now, message: &why
       'MountVolume.SetUp failed for volume "s" : rpc error: code = Unknown desc = failed to get secretproviderclass'}
    - kind: Pod
      metadata: {name: p1, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n2, containers: [{name: app, image: 'app'}],
        volumes: [{name: s, csi: {driver: secrets-store.csi.k8s.io}}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]
    - {kind: Event, metadata: {name: p1, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p1},
       type: Warning, reason: FailedMount, lastTimestamp: now, message: *why }
    - kind: Pod
      metadata: {name: p2, namespace: shop, creationTimestamp: now}
      spec: {nodeName: n3, containers: [{name: app, image: 'app'}],
        volumes: [{name: s, csi: {driver: secrets-store.csi.k8s.io}}]}
      status:
        phase: Pending
        containerStatuses: [{name: app, state: {waiting: {reason: ContainerCreating}}}]
    - {kind: Event, metadata: {name: p2, namespace: shop}, involvedObject: {kind: Pod, namespace: shop, name: p2},
       type: Warning, reason: FailedMount, lastTimestamp: now, message: *why }
  steps:
    - after: 30m
      expect: []
