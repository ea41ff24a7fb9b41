apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: cronjob-failing
spec:
  description: Every run of a CronJob fails.
  details: |
    It holds when at least two runs in a row have failed, and none has succeeded for half an hour since the first was due.
    It is quiet for a single failed run and for a suspended CronJob, and ends with the next success.

    A CronJob keeps only its last failed Job by default, so the earlier runs are worked out from its schedule.
  match:
    kinds: [CronJob]
  use: [cronjob]
  let:
    spec: object.spec
    jobSpec: spec.jobTemplate.spec
    firstRun: nextRun(spec.schedule, spec.timeZone, cronjob.wellAt)
    secondRun: nextRun(spec.schedule, spec.timeZone, firstRun)
    behind: >
      cronjob.enabled && object.status.lastScheduleTime > object.status.lastSuccessfulTime &&
      olderThan(cronjob.wellAt, "30m") && olderThan(firstRun, "30m") && object.status.lastScheduleTime >= secondRun
    expires: has(jobSpec.ttlSecondsAfterFinished)
    # The controller misses the success of a Job that is deleted at once, and before batch/v1 it recorded none.
    recordsSuccess: object.apiVersion == "batch/v1" && !(expires && jobSpec.ttlSecondsAfterFinished < 60)
    # Before Kubernetes 1.31 it also misses the successes of a CronJob that keeps none.
    mayMissSuccess: spec.?successfulJobsHistoryLimit.orValue(3) == 0 && !has(object.status.lastSuccessfulTime)
    failed: cronjob.failedJobs.filter(j, j.metadata.creationTimestamp >= cronjob.wellAt)
    latest: failed.sortBy(j, j.metadata.creationTimestamp)[failed.size() - 1]
    kept: 'expires ? 0 : spec.?failedJobsHistoryLimit.orValue(1)'
    started: object.recentEvents().filter(e, e.reason == "SuccessfulCreate" && e.first > cronjob.wellAt).size()
    failsAgain: >
      failed.size() >= 2 ||
      failed.size() == 1 && kept < 2 && latest.metadata.creationTimestamp >= secondRun &&
        (recordsSuccess || !expires && spec.?successfulJobsHistoryLimit.orValue(3) > 0) ||
      recordsSuccess && kept == 0 && object.status.active.size() == 0 ||
      recordsSuccess && spec.concurrencyPolicy == "Replace" && started >= 3
    failedPods: 'failed.size() > 0 && known("Pod") ? latest.pods("Failed") : []'
    exits: >
      failedPods.take(1).map(p, p.status.initContainerStatuses + p.status.containerStatuses).flatten()
        .filter(c, c.state.terminated.exitCode != 0)
    # The last run that has ended is known to have failed. The one after it may be under way.
    seenToFail: >
      failed.size() > 0 && object.status.lastScheduleTime <= nextRun(spec.schedule, spec.timeZone, latest.condition("Failed").since) ||
      object.recentEvents().filter(e, e.reason == "SawCompletedJob").take(1).exists(e, e.message.contains("Failed"))
  when: behind && failsAgain && (!mayMissSuccess || seenToFail)
  # With no failed Job left to go by, the run that is under way decides.
  unknownWhen: behind && recordsSuccess && kept == 0 && (!failsAgain || mayMissSuccess && !seenToFail)
  ignoreWhen: object.spec.suspend
  since: 'cronjob.edited && failed.size() < 2 ? optional.none() : optional.of(firstRun)'
  for: 15m
  summary: "{{ object }} fails every run"
  cases:
    - when: failed.size() == 0 && spec.concurrencyPolicy == "Replace"
      evidence: It has concurrencyPolicy Replace, which deletes a run that has not finished when the next is due
      advice: See whether its runs fail or only take too long. If they take too long, run it less often or use the policy Forbid.
    - when: failed.size() == 0
      advice: Its failed Jobs are not kept. Raise failedJobsHistoryLimit and ttlSecondsAfterFinished, then read the next one's log.
    - when: latest.condition("Failed").reason == "DeadlineExceeded"
      advice: See why its pods do not start or finish in time, or raise activeDeadlineSeconds.
    - advice: "Read the log of its last run: kubectl logs job/{{ latest.metadata.name }} -n {{ object.metadata.namespace }}"
  evidence:
    - 'cronjob.wellAt > object.metadata.creationTimestamp ? "It last succeeded at " + string(cronjob.wellAt) : "It has never succeeded"'
  notes:
    - when: failed.size() > 0
      evidence: 'Job {{ latest.metadata.name }} failed: {{ latest.condition("Failed").reason }}: {{ latest.condition("Failed").message }}'
    - each: exits
      evidence: >
        Container {{ item.name }} ended with exit code {{ item.state.terminated.exitCode }}
        ({{ item.state.terminated.reason }}) {{ item.state.terminated.message }}
  logs:
    pod: failedPods.take(1)
    container: 'exits.size() > 0 ? exits[0].name : ""'
  causedBy:
    - of: 'known("Job") && known("Pod") ? object.pods().filter(p, p.status.phase in ["Pending", "Running"]) : []'
    - of: cronjob.jobs
