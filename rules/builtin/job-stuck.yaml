apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: job-stuck
spec:
  description: A sidecar keeps a finished Job open, or a run of a CronJob hangs.
  details: |
    It holds when the containers that do a Job's work have ended and only sidecars run; when a Job makes a CronJob with
    `concurrencyPolicy: Forbid` skip runs; and when a Job overlaps the next run and takes ten times as long as any other.
    It is quiet for Jobs that are only long, are suspended, have a deadline, or always take that long.

    The parameter `sidecars` is a regular expression for the names of sidecars. An injected container always counts as
    one. The first container does only if its name ends in `proxy` or contains `sidecar`.
  match:
    kinds: [Job]
  params:
    # Containers with such names serve another and never end by themselves.
    sidecars: "proxy|sidecar|agent|envoy|istio|linkerd|daprd|fluent|filebeat|vector|promtail|shipper|exporter|collector|tunnel|\
      tailer|logger|forwarder|reloader|otel|datadog|pgbouncer|cloud-?sql|dind"
  let:
    own: object.spec.template.spec.containers.map(c, c.name)
    # The first container is taken to do the work, unless it is plainly a proxy or a sidecar.
    workers: own.transformList(i, name, !name.matches(params.sidecars) || i == 0 && !name.matches("proxy$|sidecar"), name)
    pods: 'known("Pod") ? object.pods() : []'
    # Every container that does the work has ended, and only sidecars run: injected ones, or those named like one.
    heldOpen: >
      object.status.ready >= object.status.active ? [] : pods.filter(p,
        p.status.phase == "Running" && !has(p.metadata.deletionTimestamp) &&
        p.status.containerStatuses.exists(c, has(c.state.running)) &&
        p.status.containerStatuses.exists(c,
          c.name in own && has(c.state.terminated) && (c.state.terminated.exitCode == 0 || p.spec.restartPolicy == "Never")) &&
        p.status.containerStatuses.all(c, has(c.state.terminated) || !(c.name in workers)))
    sidecars: heldOpen[0].status.containerStatuses.filter(c, has(c.state.running)).map(c, c.name)

    cronJob: 'object.metadata.ownerReferences.exists(o, o.kind == "CronJob") && known("CronJob") ? object.owner() : null'
    skippedRun: nextRun(cronJob.spec.schedule, cronJob.spec.timeZone, object.status.startTime)
    # How long the longest of the earlier runs took, as a list of one duration or none.
    longestRun: >
      cel.bind(took, cronJob.children().filter(j, has(j.status.completionTime) && has(j.status.startTime))
        .map(j, j.status.completionTime - j.status.startTime), took.size() == 0 ? [] : [took.max()])
    # Running long is no fault in itself, and a Job with a deadline will be ended.
    overlaps: >
      has(object.status.startTime) && !has(object.spec.activeDeadlineSeconds) &&
      cronJob != null && !cronJob.spec.suspend && olderThan(skippedRun, "0s")
    # Some Jobs always overlap their schedule.
    blocksSchedule: >
      overlaps && cronJob.spec.concurrencyPolicy == "Forbid" && longestRun.all(took, olderThan(object.status.startTime, took + took))
    # One that blocks nothing must take ten times as long as any other run.
    hangs: overlaps && longestRun.size() > 0 && olderThan(object.status.startTime, seconds(longestRun[0].getSeconds() * 10))
  when: >
    object.status.active > 0 && !object.spec.suspend && !has(object.metadata.deletionTimestamp) &&
    (heldOpen.size() > 0 || blocksSchedule || hangs)
  since: >
    blocksSchedule || hangs ? object.status.startTime
      : heldOpen.map(p, p.status.containerStatuses.map(c, c.state.terminated.finishedAt).max()).min()
  sinceIsProgress: true
  for: 6h
  summary: "{{ object }} does not finish"
  cases:
    - when: heldOpen.size() > 0
      summary: "{{ object }} does not finish: sidecar {{ sidecars.brief(2) }} keeps its pod running"
      advice: |
        Stop the sidecar, through its quit endpoint if it has one. Deleting the pod makes the Job run its work again.
        For good, run it as a native sidecar (an init container with restartPolicy Always), or keep it from being injected into Jobs.
    - when: blocksSchedule
      summary: "{{ object }} does not finish: CronJob {{ cronJob.metadata.name }} is skipping runs"
      advice: Read the log of its pod to see where it hangs, then delete the Job so that the schedule resumes.
    - summary: "{{ object }} does not finish: it takes far longer than its CronJob's other runs"
      advice: Read the log of its pod to see where it hangs, then delete the Job.
  notes:
    - when: heldOpen.size() > 0
      each: heldOpen[0].status.containerStatuses.filter(c, has(c.state.terminated))
      evidence: >
        Container {{ item.name }} of pod {{ heldOpen[0].metadata.name }} has ended with exit code {{ item.state.terminated.exitCode }}
    - when: heldOpen.size() == 0
      advice: Set activeDeadlineSeconds in the CronJob's template, so that a run that hangs is ended.
    - when: blocksSchedule
      evidence: >
        CronJob {{ cronJob.metadata.name }} has concurrencyPolicy Forbid,
        and has started nothing since its run of {{ string(skippedRun) }} fell due
    - when: (blocksSchedule || hangs) && longestRun.size() > 0
      evidence: Earlier runs took at most {{ longestRun[0] }}
  causedBy:
    # A pod that is being deleted is not active, so it is not what the Job runs on for.
    - of: >
        pods.filter(p,
          p.status.phase in ["Pending", "Running"] && !has(p.metadata.deletionTimestamp) && p.condition("Ready").status != "True")
