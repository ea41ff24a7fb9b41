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
    registry: '[image.find("^(localhost|[^/]*[.:][^/]*)/").replace("/", "")].map(host, host == "" ? "docker.io" : host)[0]'
    # Why the pull failed. While the kubelet backs off, only an event has the registry's answer.
    why: >
      object.recentEvents().filter(e, e.message.startsWith("Failed to pull image") && e.message.contains(image)).map(e, e.message)[?0]
        .orValue(failing[0].state.waiting.message)
    # The same without the image's name, which must not be mistaken for the error.
    answer: why.replace(image, "")
    # The registry, or the kubelet, limits the rate of pulls.
    limited: answer.matches("(?i)toomanyrequests|too many requests|rate limit|QPS exceeded")
    # The registry wants other credentials.
    refused: '!limited && answer.matches("(?i)unauthorized|denied|forbidden|authoriz|no basic auth")'
    # The node does not trust the registry's certificate.
    untrusted: answer.contains("x509")
    # The registry does not answer, or answers that it is out of order.
    unreachable: >
      answer.matches("(?i)timeout|no such host|refused|unreachable|deadline|server misbehaving|no route to host") ||
      answer.matches("50[0-4] (Internal Server Error|Bad Gateway|Service Unavailable|Gateway Time-?out)")
