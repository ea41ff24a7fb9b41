apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: secret-source-failing
spec:
  description: One secret store or certificate issuer fails several of the resources that name it.
  details: |
    It takes three resources whose store or issuer is missing or not ready, or which report a refusal, a limit or no answer.
    A key that does not exist, or a challenge that gets a wrong answer, is each resource's own trouble. It is critical in
    three namespaces or more.
  match:
    kinds: ["*.*"]
  use: [resource]
  shares:
    kind: SecretSource
    rules: [resource-not-ready]
    key: 'sources.size() > 0 && (absent || unready || errors.size() > 0) ? named : ""'
    direct: true
  let:
    sources: object.references().filter(r, r.kind.matches("^[A-Za-z]*(Issuer|SecretStore)"))
    source: sources[0]
    named: source.kind.split(".")[0] + " " + [source.namespace, source.name].filter(part, part != "").join("/")
    absent: resource.missing.exists(r, r.kind == source.kind && r.name == source.name)
    unready: >
      object.waitsFor().exists(o,
        o.metadata.name == source.name && source.kind.startsWith(o.kind) && o.health().state in ["failed", "progressing"])
    signs: >
      "(?i)(permission|access)[ _]?denied|unauthori[sz]ed|unauthenticated|forbidden|expired ?token|invalid[ _](token|client|grant)|" +
      "security token|WebIdentityErr|failed to (retrieve|refresh cached) credentials|is sealed|x509|rate ?limit|too many|throttl|" +
      "timeout|deadline exceeded|connection refused|no such host|service unavailable"
    # What an ACME server finds at one domain, or allows for it.
    ownDomain: '"self check|acme: authorization error|acme:error:(connection|dns|caa|tls)|exact set of|failed authorizations"'
    errors: (resource.health.evidence + resource.warnings).filter(line, line.matches(signs) && !line.matches(ownDomain))
    stopped: 'string(shared.owners) + (named.contains("Issuer") ? " certificates are not issued" : " secrets are not refreshed")'
  when: shared.owners >= 3
  criticalWhen: shared.namespaces.size() >= 3
  summary: "{{ stopped }}: {{ shared.key }} fails"
  cases:
    - when: absent
      summary: "{{ stopped }}: {{ shared.key }} does not exist"
      advice: Create {{ shared.key }}, or correct the references to it.
    - when: unready
      summary: "{{ stopped }}: {{ shared.key }} is not ready"
      advice: Fix what {{ shared.key }} reports. The rest then recover by themselves.
    - advice: Check the credentials of {{ shared.key }}, and its provider's limits and status. It may still say that it is ready.
  evidence:
    - errors.take(1)
    - '"Namespaces: " + shared.namespaces.brief(10)'
