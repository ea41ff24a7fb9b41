apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: pod-crash-loop
spec:
  description: A container keeps exiting soon after it starts, or is killed again and again.
  details: |
    A container, an init container or a sidecar keeps exiting within ten minutes of its start, even if it runs right now.
    Old restarts raise nothing. Kubernetes does not record when a loop began, so that is estimated from the restart count
    and the kubelet's back-off or events.

    A loop is over once the container has run for ten minutes, or for twice its last run plus the parameter `settle`.

    Longer runs, up to the parameter `longestRun`, count if they end in failure or by a probe and are the rule: there have
    been five, and they fill much of the pod's life or the kubelet's events show a series. Such a loop is over once the
    container has run for twice its last run.
  match:
    kinds: [Pod]
  use: [pod]
  params:
    settle: 3m
    longestRun: 1h
  let:
    # A quick test, which passes over nearly every pod.
    troubled: >
      object.status.containerStatuses.exists(c,
        has(c.lastState.terminated) || has(c.state.waiting) && c.state.waiting.reason != "ContainerCreating") ||
      object.status.initContainerStatuses.exists(c, has(c.lastState.terminated))
    # How long the previous run lasted. One that never began has no real start time.
    lastRun: >
      pod.containers.transformMapEntry(i, c, cel.bind(ended, c.lastState.terminated, {c.name:
        ended.startedAt > timestamp(0) && ended.finishedAt > ended.startedAt ? ended.finishedAt - ended.startedAt : duration("0s")}))

    # A loop passes through three states: backing off, running and just ended.
    backingOff: >
      pod.containers.filter(c, c.state.waiting.reason == "CrashLoopBackOff" ||
        c.state.waiting.reason in ["RunContainerError", "PostStartHookError"] && c.restartCount > 0)
    # The kubelet forgets its back-off after a run of ten minutes.
    shortLived: >
      pod.containers.filter(c, c.restartCount >= 2 && has(c.lastState.terminated.finishedAt) && lastRun[c.name] < duration("10m"))
    unsettled: >
      shortLived.filter(c, has(c.state.running) &&
        !olderThan(c.state.running.startedAt, [duration(params.settle) + lastRun[c.name] + lastRun[c.name], duration("10m")].min()))
    endedAgain: >
      shortLived.filter(c, has(c.state.terminated) && cel.bind(ended, c.state.terminated,
        (ended.exitCode != 0 || object.spec.restartPolicy == "Always" && c in object.status.containerStatuses) &&
        (ended.reason == "StartError" || ended.finishedAt < ended.startedAt + duration("10m"))))
    # A slow loop has no back-off, and is Ready nearly all the time. A reboot ends a run for an Unknown reason.
    oftenEnded: >
      pod.containers.filter(c, c.restartCount >= 5 && c.lastState.terminated.reason != "Unknown" &&
        lastRun[c.name] >= duration("10m") && lastRun[c.name] <= duration(params.longestRun) &&
        (has(c.state.running) ? !olderThan(c.state.running.startedAt, lastRun[c.name] + lastRun[c.name])
          : has(c.state.terminated) && object.spec.restartPolicy == "Always" && c in object.status.containerStatuses))
    probeKills: object.recentEvents().filter(e, e.reason == "Killing" && e.message.contains("probe") && e.count >= 3)
    # Since when each has looped, as a list of up to one time for each kind of proof.
    slowSince: >
      oftenEnded.transformMapEntry(i, c, cel.bind(ended, c.lastState.terminated, cel.bind(run, lastRun[c.name].getSeconds(),
        cel.bind(life, (ended.finishedAt - born).getSeconds(), {c.name:
          (ended.exitCode != 0 && c.restartCount * run * 4 >= life && c.restartCount * run <= life * 2
            ? [ended.finishedAt - seconds([c.restartCount * run, life].min())] : []) +
          probeKills.filter(e, e.fieldPath.contains("{" + c.name + "}") && e.last >= ended.startedAt &&
            (e.last - e.first).getSeconds() <= e.count * run * 2).map(e, e.first)}))))
    slow: oftenEnded.filter(c, slowSince[c.name].size() > 0)
    looping: backingOff + unsettled + endedAgain + slow
    worst: looping.sortBy(c, -c.restartCount)[0]
    crash: worst.lastState.terminated
    fieldPath: '"{" + worst.name + "}"'
    probes: >
      object.recentEvents().filter(e, e.reason == "Unhealthy" && (e.message.startsWith("Liveness") || e.message.startsWith("Startup")) &&
        e.fieldPath.contains(fieldPath) && e.last >= crash.startedAt - duration("30m"))

    # Nothing records when a loop began, so it is worked back from the last crash.
    born: '[object.metadata.creationTimestamp, object.status.startTime].max()'
    crashed: '[crash.finishedAt, born].max()'
    age: (crashed - born).getSeconds()
    crashes: 'worst.restartCount + (has(worst.state.waiting) ? 1 : 0)'
    # The count may be from long ago. It is this loop's if the pod has never had a rest, or the back-off is at its longest.
    neverRested: age <= crashes * 600
    longestBackOff: >
      has(worst.state.waiting) ? !worst.state.waiting.message.matches("(?i)back-off ([0-9]+s|1m20s|2m40s)")
        : [worst.state.running.startedAt, worst.state.terminated.startedAt].max() >= crashed + duration("3m")
    # After four crashes, each costs five minutes of back-off.
    lasted: >
      neverRested || longestBackOff ? [60, (crashes - 4) * 300 + crashes * [lastRun[worst.name].getSeconds(), 600].min()].max() : 60
    estimate: 'lasted >= age ? born : crashed - seconds(lasted)'
    # A container that a probe kills may restart with no back-off, but it leaves a steady series of events.
    series: >
      neverRested || has(worst.state.waiting) ? [] : object.recentEvents().filter(e, e.reason in ["Killing", "BackOff"] &&
        e.fieldPath.contains(fieldPath) && e.count >= 3 && e.last >= crash.startedAt && (e.last - e.first).getSeconds() <= e.count * 600)
    began: '([estimate] + series.map(e, e.first) + (worst in slow ? slowSince[worst.name] : [])).min()'
    ready: object.condition("ContainersReady")
  when: pod.active && troubled && looping.size() > 0
  # One that has outlived its last run may have got what it lacked.
  terminalWhen: >
    backingOff.size() + endedAgain.size() > 0 ||
    unsettled.exists(c, !olderThan(c.state.running.startedAt, lastRun[c.name] + duration("5s")))
  since: 'ready.status == "False" && object.status.phase == "Running" && ready.since > born ? [began, ready.since].min() : began'
  for: 15m
  summary: Container {{ worst.name }} of pod {{ object.namespacedName() }} keeps crashing
  cases:
    - when: crash.reason == "OOMKilled"
      advice: Raise the container's memory limit, or find out why it needs more than before.
    - when: worst in slow && (probes.size() > 0 || crash.exitCode in [137, 143])
      advice: It is killed after it has run for a while, as by a liveness probe. Find out why it stops answering, or relax the probe.
    - when: probes.size() > 0
      advice: The kubelet kills it for failing a probe. If it is only slow to start, give it a startup probe with more time.
    - when: crash.reason in ["StartError", "ContainerCannotRun"] || crash.exitCode in [126, 127]
      advice: Check that the container's command and mounts exist in the image and can be run.
    - when: has(worst.lastState.terminated) && crash.exitCode == 0
      advice: It exits without an error and is restarted. Keep its process in the foreground, or run it as a Job.
  advice: "Read the log of the run that ended: {{ pod.logs }} -c {{ worst.name }} --previous"
  notes:
    - when: has(worst.lastState.terminated)
      evidence: It has restarted {{ worst.restartCount }} times, and last ended with {{ crash.reason }} (exit code {{ crash.exitCode }})
    - when: '!has(worst.lastState.terminated)'
      evidence: It has restarted {{ worst.restartCount }} times
    - when: worst in slow
      evidence: Its last run lasted {{ lastRun[worst.name].getMinutes() }} minutes
    - evidence: "{{ crash.message }}"
    - when: began < pod.rollout.suspectUntil
      evidence: "{{ pod.rollout.summary }}"
    - when: began < pod.rollout.suspectUntil && pod.rollout.onlyRestart
      advice: The template has not changed, so look at what a new pod reads, such as a ConfigMap, a Secret or an image's tag.
    - each: probes.take(1)
      evidence: "{{ item.message }}"
    - when: crash.reason == "OOMKilled"
      each: (object.spec.initContainers + object.spec.containers).filter(c, c.name == worst.name && "memory" in c.resources.limits)
      evidence: Its memory limit is {{ item.resources.limits["memory"] }}
    - when: looping.size() > 1
      evidence: "Also crashing: {{ looping.filter(c, c != worst).map(c, c.name).brief() }}"
    - when: '"kubernetes.io/config.mirror" in object.metadata.annotations'
      advice: "It is a static pod: change its manifest on the node, since deleting it here restarts nothing."
  logs: {container: worst.name}
  causedBy:
    - rule: node-not-ready
    # It may be failing for want of another container of the pod.
    - rule: pod-image-pull
    - rule: pod-config-error
