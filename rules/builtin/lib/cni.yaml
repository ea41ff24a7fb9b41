apiVersion: unstick.dev/v1
kind: RuleLibrary
metadata:
  name: cni
spec:
  description: How to recognise a network plugin.
  let:
    # A pattern for the names of its pods.
    names: '"cni|calico|cilium|flannel|canal|weave|antrea|multus|ovn|kindnet|kube-router|^(aws-node|anetd|azure-cns|sdn)(-[a-z0-9]+)?$"'
    # Its DaemonSets, if they are where it is usually installed. One that has no pod on a node can be found in no other way.
    daemonSets: >
      !known("DaemonSet") ? [] :
        ["kube-system", "calico-system", "cilium", "kube-flannel"].map(space,
          ["aws-node", "calico-node", "cilium", "canal", "kube-flannel-ds", "antrea-agent", "kube-router", "kindnet", "weave-net"]
            .map(name, lookup("DaemonSet", space, name))).flatten().filter(plugin, plugin != null)
