apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: node-disk-failing
spec:
  description: The pods of several workloads cannot start on one node, because its disk is full or broken.
  details: |
    The kubelet does not report pressure for a disk that is read-only, or for one that it does not watch. When it does
    report it, `node-pressure` heads the incident.
  match:
    kinds: [Pod]
  use: [pod, pull]
  shares:
    kind: NodeDisk
    rules: [pod-image-pull, pod-sandbox, pod-config-error, pod-volume]
    key: 'errors.size() > 0 ? object.spec.nodeName : ""'
  let:
    # These tell of one of the pod's own volumes, or of a mount inside one that is read-only.
    ownVolume: '"MountVolume.*(rpc error|mount failed)|(error mounting|mountpoint).*read-only"'
    # These tell of a hostPath on a system that is read-only by design, or of a limit of the kernel.
    noDisk: '"(failed to generate spec|mount source path).*read-only|/sys/fs/cgroup"'
    nodeFolders: '"/(kubelet|containerd|containers|docker|rancher|log/pods)/"'
    errors: >
      pod.errors.filter(m, m.matches("no space left on device|read-only file system|input/output error") &&
        !m.matches(ownVolume) && !m.matches(noDisk) && (!m.matches("mkdir /.*read-only") || m.matches(nodeFolders)))
  when: shared.owners >= 2
  unknownWhen: pull.unexplained && errors.size() == 0
  summary: "Pods cannot start on node {{ shared.key }}: its disk fails"
  cases:
    - when: errors.exists(message, message.contains("no space left"))
      summary: "Pods cannot start on node {{ shared.key }}: its disk is full"
      advice: Free space and inodes on the disks of the kubelet and the container runtime on {{ shared.key }}.
    - advice: Read the kernel's log on {{ shared.key }} for errors of its disk, and repair or replace the machine.
  evidence:
    - errors.take(1)
  advice: Meanwhile, cordon {{ shared.key }} and delete these pods so that they start elsewhere.
