apiVersion: unstick.dev/v1
kind: RuleLibrary
metadata:
  name: sandbox
spec:
  description: Why a pod gets no sandbox.
  kinds: [Pod]
  use: [pod, cni]
  let:
    # When it last got further. The sandbox comes before the containers, so their events show that an earlier failure is over.
    movedOn: >
      ([timestamp(0)] + object.events().filter(e, e.reason in ["Pulling", "Pulled", "Created", "Started"]).map(e, e.last)).max()
    # The events of the failures since then, newest first.
    failures: >
      object.events().filter(e, e.last > movedOn &&
        e.reason in ["FailedCreatePodSandBox", "NetworkNotReady", "FailedCreatePodContainer", "FailedPodSandBoxStatus"])
    # The newest one's message, without the sandbox's id, which is new with each attempt.
    why: >
      failures[0].message.replace("(combined from similar events): ", "").split(" ").filter(word, !word.matches("[0-9a-f]{64}")).join(" ")
    # It is the network that fails. A word that is only part of a name, such as the pod's, does not count.
    network: failures.size() > 0 && failures[0].message.matches("(?i)(^| )(network(plugin[a-z]*)?|cni)([ :,]|$)")
    # The pods of the network plugin on its node, if it is the network that fails.
    plugins: '!network || pod.node == null ? [] : pod.node.pods().filter(p, p.spec.hostNetwork && p.metadata.name.matches(cni.names))'
    # There is no address left for it.
    noAddress: >
      failures.size() > 0 && (
        failures[0].message.matches("(?i)assign an IP|no IP addresses|no (free|available) (IP|address)|range is full|Assigned 0 out of") ||
        failures[0].message.matches("(?i)no (more )?IPs available|not enough IPs|allocate (an? )?(IP|address)"))
