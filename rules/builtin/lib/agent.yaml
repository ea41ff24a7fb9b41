apiVersion: unstick.dev/v1
kind: RuleLibrary
metadata:
  name: agent
spec:
  description: What the node agent and node-problem-detector see on a node, or on a pod's node. Without them all is false or empty.
  kinds: [Node, Pod]
  let:
    # The node, or null.
    node: 'known("Node") ? object.node() : null'
    # Its report, if that is fresh. Read it only of an object in trouble, since each sign of life wakes its readers.
    report: object.report()
    # The agent has been heard lately.
    heard: has(report.lastHeartbeatTime)
    # Its last report in this boot, however old.
    last: object.lastReport()
    # It has reported in this boot, and has fallen silent.
    silent: '!heard && has(last.lastHeartbeatTime)'
    # It has been heard since the node stopped reporting, if that has, so the machine is on.
    machineOn: >
      heard && node != null && (node.condition("Ready").status != "Unknown" || report.lastHeartbeatTime >= node.condition("Ready").since)
    # A daemon has been down for under a minute, as in an upgrade, and none has failed for longer.
    restarting: >
      !loopStalled && [report.kubelet, report.runtime].exists(d, d.state == "down") &&
      [report.kubelet, report.runtime].all(d, d.state != "frozen" && (d.state != "down" || !olderThan(d.since, "1m")))
    # The conditions by which node-problem-detector tells of a fault.
    problems: >
      node == null ? [] : node.status.conditions.filter(c, c.status == "True" && c.type.matches(
        "^(KernelDeadlock|ReadonlyFilesystem|XfsShutdown|DiskBadBlock|FilesystemCorruptionProblem|CorruptDockerOverlay2|" +
        "FrequentUnregisterNetDevice|(Kubelet|ContainerRuntime)(Unhealthy|Problem)|Frequent(Kubelet|Containerd|Docker)Restart)$"))

    # The container runtime does not answer. node-problem-detector's word counts unless the agent sees it answer.
    runtimeFails: >
      report.runtime.state in ["frozen", "down"] ||
      report.runtime.state != "answers" && problems.exists(c, c.type in ["ContainerRuntimeUnhealthy", "ContainerRuntimeProblem"])
    # The kubelet's sync loop stands still through its own fault. While it only waits for the runtime, the node is not Ready.
    loopStalled: report.syncLoop == "stalled" && !runtimeFails && node != null && node.condition("Ready").status == "True"
    # The kubelet is at fault, and the runtime is not.
    kubeletFails: report.kubelet.state in ["frozen", "down"] && !runtimeFails || loopStalled
    # What is wrong with the kubelet, to follow the words "its kubelet".
    kubeletFault: 'loopStalled ? "has a stalled sync loop" : report.kubelet.state == "down" ? "does not run" : "is frozen"'
    # The agent would restart the kubelet, and that would do no harm.
    canRestartKubelet: '"restart-kubelet" in report.actions && !runtimeFails'
    # The runtime is at fault, and the agent would restart it.
    canRestartRuntime: '"restart-runtime" in report.actions && runtimeFails'
    # The agent would kill a deleted pod's containers.
    canKill: '"kill-container" in report.actions'
    # Lines of evidence on the daemons that fail, and on what node-problem-detector says.
    evidence: >
      (report.runtime.state == "frozen" ? ["On the node, " + runtimeName + " runs and does not answer"] :
        report.runtime.state == "down" ? ["On the node, the container runtime does not run"] : []) +
      (kubeletFails ? ["On the node, the kubelet " + kubeletFault +
        (report.runtime.state == "answers" ? ", while the runtime answers" : "")] : []) +
      (runtimeFails ? [report.runtime] : kubeletFails ? [report.kubelet] : []).filter(d, d.obstacle != "")
        .map(d, "The agent cannot restart it: " + d.obstacle) +
      problems.take(3).map(c, "node-problem-detector reports " + c.type + ": " + (c.message != "" ? c.message : c.reason))
    # The runtime's name, for a sentence.
    runtimeName: 'report.runtime.name != "" ? report.runtime.name : "the container runtime"'

    # What is left of the pods whose shim is frozen.
    frozenShims: report.pods.filter(p, p.shim.state == "frozen")
    # What was last seen of those that have a trouble of their own, for which neither daemon is to blame.
    explained: >
      runtimeFails || kubeletFails ? [] :
        last.pods.filter(p, p.shim.state == "frozen" || p.blocked.size() > 0 || p.mounts.exists(m, m.busy))
    # What is left of this pod, as a list of one entry or none.
    remains: report.pods.filter(p, p.uid == object.metadata.uid)
    # A container of this pod is seen to run.
    runs: remains.exists(p, p.running.size() > 0)
    # This pod's shim is frozen.
    shimFrozen: remains.exists(p, p.shim.state == "frozen")
    # This pod's processes in uninterruptible sleep.
    blocked: remains.map(p, p.blocked).flatten()
    # Lines of evidence on what is left of this pod.
    podEvidence: >
      remains.filter(p, p.shim.state == "frozen").map(p, "Its shim, " + p.shim.name + " (pid " + string(p.shim.pid) + "), is frozen") +
      remains.filter(p, p.running.size() > 0).map(p, "The agent sees container " + p.running.brief() + " still running") +
      blocked.map(b, "Process " + b.name + " (pid " + string(b.pid) + ") is in uninterruptible sleep" +
        (b.waitsIn != "" ? ", in " + b.waitsIn : "")) +
      remains.filter(p, p.running.size() == 0 && p.sandbox != "unknown").map(p, "The agent sees none of its containers run, and " +
        (p.sandbox == "ready" ? "its sandbox is still up" : p.sandbox == "stopped" ? "its sandbox has stopped" : "its sandbox is gone"))
