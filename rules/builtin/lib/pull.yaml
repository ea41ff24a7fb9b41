apiVersion: unstick.dev/v1
kind: RuleLibrary
metadata:
  name: pull
spec:
  description: Which image a pod cannot pull, and what the registry answers.
  kinds: [Pod]
  use: [pod]
  let:
    # The statuses of the containers whose image cannot be pulled.
    failing: >
      pod.containers.filter(c, c.state.waiting.reason in [
        "ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "ImageInspectError",
        "RegistryUnavailable", "SignatureValidationFailed"])
    # Their images, from the spec, since the status keeps the old image of a container that was changed in place.
    images: (object.spec.initContainers + object.spec.containers).filter(s, failing.exists(c, c.name == s.name)).map(s, s.image)
    # The first of them.
    image: images[?0].orValue(failing[0].image)
    # Its registry's host.
    registry: >
      [image.find("^(localhost|[^/]*[.:][^/]*)/").replace("/", "")]
        .map(host, host == "" || host.endsWith(".docker.io") ? "docker.io" : host)[0]
    # The names of its pull secrets, but for the one that OpenShift gives every pod for its own registry.
    secrets: object.spec.imagePullSecrets.map(s, s.name).filter(name, !name.contains("-dockercfg-")).sort()
    # Why the pull failed. While the kubelet backs off, only an event has the registry's answer.
    why: >
      object.recentEvents().filter(e, e.message.startsWith("Failed to pull image") && e.message.contains(image)).map(e, e.message)[?0]
        .orValue(failing[0].state.waiting.message)
    # The same without the image's name, which must not be mistaken for the error.
    answer: why.replace(image, "")
    # Nothing tells why. Before Kubernetes 1.32 a back-off names no error, and the event that did expires after an hour.
    unexplained: failing.size() > 0 && answer.matches('^(Back-off pulling image "")?$')
    # The registry, or the kubelet, limits the rate of pulls.
    limited: answer.matches("(?i)toomanyrequests|too many requests|rate limit|QPS exceeded")
    # The registry wants other credentials. The runtime also says "failed to authorize" when it gets no answer.
    refused: '!limited && !untrusted && !unreachable && answer.matches("(?i)unauthorized|denied|forbidden|authoriz|no basic auth")'
    # It refuses in the words that a public registry has for anyone who asks for a repository that does not exist.
    perhapsMisspelt: >
      answer.matches("(?i)not found") ||
      (registry == "docker.io" || registry in ["ghcr.io", "quay.io"] && secrets.size() == 0) &&
        !answer.matches("(?i)oauth token|username|password|expired")
    # The node does not trust the registry's certificate.
    untrusted: answer.contains("x509")
    # The registry speaks plain HTTP, which the node does not allow.
    plain: answer.contains("server gave HTTP response to HTTPS client")
    # The registry does not answer, or answers that it is out of order.
    unreachable: >
      answer.matches("(?i)(i/o|handshake|Client[.]) ?timeout|timed out|deadline exceeded|no such host|server misbehaving") ||
      answer.matches("connection (refused|reset)|is unreachable|no route to host|name resolution|: EOF") ||
      answer.matches("50[0-4] [(]?(Internal Server Error|Bad Gateway|Service Unavailable|Gateway Time-?out)")
