apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: pull-secret-failing
spec:
  description: A registry refuses several workloads that use a pull secret of the same name.
  details: |
    Secrets of one name in several namespaces are usually copies, so for one registry they count as one. It takes three workloads,
    or two when the kubelet says that the Secret is missing. It is critical in three namespaces or more. Docker Hub
    refuses a misspelt image too, so its refusals count only when they name the credentials, or the Secret is missing.
  match:
    kinds: [Pod]
  use: [pull]
  shares:
    kind: PullSecret
    rules: [pod-image-pull]
    key: 'refused && secrets != "" ? secrets + "@" + pull.registry : ""'
  let:
    secrets: pull.secrets.join(",")
    missing: object.recentEvents().filter(e, e.reason == "FailedToRetrieveImagePullSecret")
    refused: pull.failing.size() > 0 && pull.refused && (missing.size() > 0 || !pull.perhapsMisspelt)
    stopped: string(shared.owners) + " workloads cannot pull their images"
  when: shared.owners >= 3 || shared.owners == 2 && missing.size() > 0
  unknownWhen: pull.unexplained
  criticalWhen: shared.namespaces.size() >= 3
  summary: "{{ stopped }}: {{ pull.registry }} refuses pull secret {{ secrets }}"
  cases:
    - when: missing.size() > 0
      summary: "{{ stopped }}: pull secret {{ secrets }} is missing"
      evidence: "{{ missing[0].message }}"
      advice: Create the Secret in each of these namespaces, or repair what should copy it there.
    - advice: Renew the token in the Secret, in each of these namespaces, and check that it may pull these images.
  evidence:
    - pull.why
    - '"Namespaces: " + shared.namespaces.brief(10)'
