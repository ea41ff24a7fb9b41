apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: registry-failing
spec:
  description: One registry limits, refuses or does not answer the pulls of several workloads.
  details: |
    Images that do not exist are each their own trouble, and pods that have a pull secret and are refused are
    `pull-secret-failing`. Docker Hub, GHCR and Quay refuse a misspelt image too, so their refusals count only when they name
    the credentials. A limit takes two workloads, and anything else three. It is critical in three namespaces or more.
  match:
    kinds: [Pod]
  use: [pull]
  shares:
    kind: Registry
    rules: [pod-image-pull]
    key: 'pull.failing.size() > 0 && (limits || refuses || pull.untrusted || pull.plain || pull.unreachable) ? pull.registry : ""'
  let:
    # The other limit is the kubelet's own.
    limits: pull.limited && !pull.answer.contains("QPS exceeded")
    refuses: pull.refused && pull.secrets.size() == 0 && !pull.perhapsMisspelt
    stopped: string(shared.owners) + " workloads cannot pull their images"
  when: shared.owners >= 3 || shared.owners == 2 && limits
  unknownWhen: pull.unexplained
  criticalWhen: shared.namespaces.size() >= 3
  summary: "{{ stopped }}: registry {{ shared.key }} does not answer"
  cases:
    - when: limits
      summary: "{{ stopped }}: registry {{ shared.key }} limits the rate of pulls"
      advice: Pull from {{ shared.key }} with credentials that have a higher limit, or through a mirror.
    - when: pull.untrusted
      summary: "{{ stopped }}: the certificate of registry {{ shared.key }} is not trusted"
      advice: Renew the registry's certificate, or make the nodes' runtime trust it.
    - when: pull.plain
      summary: "{{ stopped }}: registry {{ shared.key }} does not speak HTTPS"
      advice: Give the registry a certificate, or let the nodes' runtime use plain HTTP for it.
    - when: pull.unreachable && shared.nodes.size() == 1
      summary: "{{ stopped }}: node {{ shared.nodes[0] }} cannot reach registry {{ shared.key }}"
      advice: Check DNS, proxy and firewall on {{ shared.nodes[0] }}. If no other node has pulled from it since, check the registry too.
    - when: pull.unreachable
      advice: Check the registry's status page, and the DNS, proxy and firewall that the nodes share.
    - summary: "{{ stopped }}: registry {{ shared.key }} refuses the nodes"
      advice: These pods have no pull secret of their own. Give them one, or restore the nodes' credentials and right to pull.
  evidence:
    - pull.why
    - '"Namespaces: " + shared.namespaces.brief(10)'
  advice: Do not delete pods that still run, since their replacements may not get an image.
