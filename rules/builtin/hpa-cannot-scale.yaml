apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: hpa-cannot-scale
spec:
  description: A HorizontalPodAutoscaler cannot read its metrics, or cannot scale its target.
  details: |
    The workload keeps its present size and looks healthy until the load changes. It is quiet for an autoscaler that is
    only at its minimum or maximum, and for one whose target has been scaled to zero, as KEDA does. One whose minimum is
    its maximum needs no metrics. The autoscalers that lack one metrics API share an incident.
  match:
    kinds: [HorizontalPodAutoscaler]
  let:
    # autoscaling/v1 keeps the conditions as JSON in an annotation, with their fields in a fixed order.
    annotated: >
      object.metadata.annotations["autoscaling.alpha.kubernetes.io/conditions"]
        .findAll(r'"type":"\w+","status":"False","lastTransitionTime":"[^"]+","reason":"\w+","message":"([^"\\]|\\.)*')
        .map(c, c.split('"', 20))
        .map(f, {"type": f[3], "since": f[11], "reason": f[15], "message": f[19].replace(r'\"', '"')})
    falseConditions: >
      object.status.conditions.filter(c, c.status == "False")
        .map(c, {"type": string(c.type), "since": string(c.lastTransitionTime), "reason": c.reason, "message": c.message}) + annotated
    # Without its target the controller gets no further, so what it last said of metrics comes second.
    faults: >
      falseConditions.filter(c, c.type == "AbleToScale" && c.reason.startsWith("Failed")) +
      falseConditions.filter(c, c.type == "ScalingActive" && c.reason != "ScalingDisabled")
    reason: faults[0].reason
    why: faults[0].message
    ref: object.spec.scaleTargetRef
    scaled: >
      ref.kind == "Deployment" && known("Deployment") ? dyn(lookup("Deployment", object.metadata.namespace, ref.name)) :
      ref.kind == "StatefulSet" && known("StatefulSet") ? dyn(lookup("StatefulSet", object.metadata.namespace, ref.name)) : null
    pods: 'scaled != null && known("Pod") ? scaled.pods().filter(p, p.status.phase in ["Pending", "Running"]) : []'
    resource: why.find("missing request for [^ :]+").replace("missing request for ", "")
    # Older controllers do not say which container it is.
    lacking: >
      why.contains(" in container ") ? [why.find(" in container [^ ]+").replace(" in container ", "")] :
      pods.take(1).map(p, p.spec.containers.filter(c, !(resource in c.resources.requests)).map(c, c.name)).flatten()
    noSamples: why.matches("no metrics returned|did not receive metrics")
    metricsAPI: >
      resource != "" ? "" :
      reason.endsWith("ResourceMetric") ? "metrics.k8s.io" :
      reason == "FailedGetExternalMetric" ? "external.metrics.k8s.io" :
      reason in ["FailedGetPodsMetric", "FailedGetObjectMetric"] ? "custom.metrics.k8s.io" : ""
    apiDown: >
      metricsAPI != "" && why.matches("currently unable to handle|no known available metric versions|" +
        "no custom metrics API|could not find the requested resource")
    # Every attempt to scale sets the condition's time anew.
    refusals: 'reason == "FailedUpdateScale" ? object.recentEvents().filter(e, e.reason == "FailedRescale").map(e, e.first) : []'
    began: ([timestamp(faults[0].since)] + refusals).min()
    pinned: object.spec.?minReplicas.orValue(1) == object.spec.maxReplicas && faults[0].type == "ScalingActive"
  when: faults.size() > 0 && !has(object.metadata.deletionTimestamp) && !pinned
  # The condition has been False since the target was at zero, and new pods have no metrics yet.
  since: >
    !noSamples ? optional.of(began) :
    pods.size() > 0 ? optional.of([began, pods.map(p, p.metadata.creationTimestamp).min()].max()) : optional.none()
  for: 15m
  summary: Autoscaler {{ object.namespacedName() }} cannot scale {{ ref.kind }} {{ ref.name }}
  cases:
    - when: resource != ""
      summary: "Autoscaler {{ object.namespacedName() }} cannot scale {{ ref.kind }} {{ ref.name }}: a container requests no {{ resource }}"
      advice: >
        Give every container a request for {{ resource }}, injected sidecars included.
        Or scale on one container alone, with a metric of type ContainerResource.
    - when: reason == "FailedGetScale" && why.matches("not found|no matches for kind")
      summary: Autoscaler {{ object.namespacedName() }} cannot find {{ ref.kind }} {{ ref.name }}
      advice: Correct the apiVersion, kind and name in scaleTargetRef, or delete the autoscaler if its target is gone for good.
    - when: faults[0].type == "AbleToScale"
      advice: Check that the target has a scale subresource, and that no policy or missing permission keeps the controller from it.
    - when: reason == "AmbiguousSelector"
      advice: Keep one autoscaler for these pods, or give each workload a selector that matches only its own.
    - when: reason == "InvalidSelector"
      advice: Make the target report its pods' selector in its scale subresource.
    - when: apiDown
      summary: "Autoscaler {{ object.namespacedName() }} cannot scale {{ ref.kind }} {{ ref.name }}: {{ metricsAPI }} does not answer"
      advice: "Install or repair the server of {{ metricsAPI }}, such as metrics-server or an adapter: kubectl get apiservices"
    - when: metricsAPI == "metrics.k8s.io"
      advice: "Check that the pods are Ready and metrics-server reaches their nodes: kubectl top pods -n {{ object.metadata.namespace }}"
    - advice: Check the metric's name and selector, and read the log of the adapter that serves it.
  evidence:
    - 'reason + ": " + why'
  notes:
    - when: resource != "" && lacking.size() > 0
      evidence: "No request for {{ resource }}: container {{ lacking.brief() }}"
  affects:
    - scaled
  causedBy:
    - {rule: apiservice-unavailable, anywhere: true, when: cause.spec.group == metricsAPI}
    - of: 'noSamples ? pods.filter(p, p.condition("Ready").status != "True") : []'
    - of: 'noSamples && scaled != null ? [scaled] + scaled.children().filter(c, c.kind != "Pod") : []'
  groupBy: 'apiDown ? metricsAPI : ""'
