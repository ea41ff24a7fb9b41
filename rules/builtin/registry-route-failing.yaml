apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: registry-route-failing
spec:
  description: The nodes' DNS or proxy fails, so several workloads cannot pull from their registries.
  details: |
    It takes three workloads, and is critical in three namespaces or more. While they all pull from one registry,
    `registry-failing` has them.
  match:
    kinds: [Pod]
  use: [pull]
  shares:
    kind: RegistryRoute
    rules: [pod-image-pull]
    key: 'pull.failing.size() == 0 ? "" : pull.answer.contains("proxyconnect") ? "proxy" : noResolver ? "DNS" : ""'
  let:
    # "No such host" is an answer, and may be that to a misspelt name.
    noResolver: pull.answer.matches("lookup .*(server misbehaving|:53:.*(timeout|refused|unreachable))|failure in name resolution")
    where: 'shared.nodes.size() == 1 ? "node " + shared.nodes[0] : string(shared.nodes.size()) + " nodes"'
  when: shared.owners >= 3
  unknownWhen: pull.unexplained
  criticalWhen: shared.namespaces.size() >= 3
  summary: "{{ shared.owners }} workloads cannot pull their images: the {{ shared.key }} of {{ where }} fails"
  evidence:
    - pull.why
    - '"Nodes: " + shared.nodes.brief(10)'
  advice: |
    Check the {{ shared.key }} that the container runtime uses on the machine, and the firewall on the way to it.
    Do not delete pods that still run, since their replacements may not get an image.
