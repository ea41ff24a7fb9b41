apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: it-fails-until-a-run-succeeds
spec:
  objects:
    - kind: CronJob
      metadata: {name: sync, namespace: shop, creationTimestamp: now-240h}
      spec: {schedule: "*/10 * * * *"}
      status: {lastScheduleTime: now, lastSuccessfulTime: now-115m}
    - kind: Job
      metadata:
        name: sync-1
        namespace: shop
        creationTimestamp: now
        ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: sync, controller: true}]
      status: {conditions: [{type: Failed, status: "True", reason: BackoffLimitExceeded, lastTransitionTime: now}]}
  steps:
    - expect:
        - {rule: cronjob-failing, object: CronJob/shop/sync, since: now-110m, mentions: [BackoffLimitExceeded, kubectl logs job/sync-1, last succeeded]}
    - expect: [{rule: cronjob-failing, object: CronJob/shop/sync, log: none}]
    - apply:
        - kind: Pod
          metadata: {name: sync-1-a, namespace: shop, ownerReferences: [{apiVersion: batch/v1, kind: Job, name: sync-1, controller: true}]}
          status:
            phase: Failed
            initContainerStatuses:
              - {name: fetch, state: {terminated: {exitCode: 0}}}
              - {name: migrate, state: {terminated: {exitCode: 1}}}
      expect: [{rule: cronjob-failing, object: CronJob/shop/sync, log: sync-1-a/migrate}]
    - patch: [{kind: CronJob, metadata: {name: sync, namespace: shop}, status: {lastSuccessfulTime: now}}]
    - after: 1m
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: it-keeps-no-failed-jobs
spec:
  objects:
    - kind: CronJob
      metadata: {name: sync, namespace: shop, creationTimestamp: now-240h}
      spec: {schedule: "*/10 * * * *", failedJobsHistoryLimit: 0}
      status: {lastScheduleTime: now, lastSuccessfulTime: now-115m}
  steps:
    - expect:
        - {rule: cronjob-failing, object: CronJob/shop/sync, mentions: [are not kept]}
    - patch: [{kind: CronJob, metadata: {name: sync, namespace: shop}, status: {active: [{name: sync-2}]}}]
    - after: 1m
      expect:
        - {rule: cronjob-failing, object: CronJob/shop/sync, state: unknown}
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: every-run-is-replaced-before-it-ends
spec:
  objects:
    - kind: CronJob
      metadata: {name: sync, namespace: shop, creationTimestamp: now-240h}
      spec: {schedule: "*/10 * * * *", concurrencyPolicy: Replace}
      status: {lastScheduleTime: now, lastSuccessfulTime: now-115m, active: [{name: sync-3}]}
    - kind: Event
      metadata: {name: run-0, namespace: shop}
      involvedObject: {kind: CronJob, namespace: shop, name: sync}
      type: Normal
      reason: SuccessfulCreate
      message: "Created job"
      count: 1
      firstTimestamp: now-20m
      lastTimestamp: now-20m
    - kind: Event
      metadata: {name: run-1, namespace: shop}
      involvedObject: {kind: CronJob, namespace: shop, name: sync}
      type: Normal
      reason: SuccessfulCreate
      message: "Created job"
      count: 1
      firstTimestamp: now-10m
      lastTimestamp: now-10m
    - kind: Event
      metadata: {name: run-2, namespace: shop}
      involvedObject: {kind: CronJob, namespace: shop, name: sync}
      type: Normal
      reason: SuccessfulCreate
      message: "Created job"
      count: 1
      firstTimestamp: now
      lastTimestamp: now
  steps:
    - expect:
        - {rule: cronjob-failing, object: CronJob/shop/sync, mentions: [Replace]}
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: one-failed-run-is-history
spec:
  objects:
    - kind: CronJob
      metadata: {name: sync, namespace: shop, creationTimestamp: now-240h}
      spec: {schedule: "0 0 * * *"}
      status: {lastScheduleTime: now, lastSuccessfulTime: now-23h}
    - kind: Job
      metadata:
        name: sync-1
        namespace: shop
        creationTimestamp: now
        ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: sync, controller: true}]
      status: {conditions: [{type: Failed, status: "True", reason: BackoffLimitExceeded, lastTransitionTime: now}]}
  steps:
    - after: 5h
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a-suspended-one-is-quiet
spec:
  objects:
    - kind: CronJob
      metadata: {name: sync, namespace: shop, creationTimestamp: now-240h}
      spec: {schedule: "*/10 * * * *", suspend: true}
      status: {lastScheduleTime: now, lastSuccessfulTime: now-115m}
    - kind: Job
      metadata:
        name: sync-1
        namespace: shop
        creationTimestamp: now
        ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: sync, controller: true}]
      status: {conditions: [{type: Failed, status: "True", reason: BackoffLimitExceeded, lastTransitionTime: now}]}
  steps:
    - after: 20m
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: one-failure-after-a-suspension-gets-time
spec:
  objects:
    - kind: CronJob
      metadata: {name: sync, namespace: shop, creationTimestamp: now-240h, generation: 3}
      spec: {schedule: "*/10 * * * *"}
      status: {lastScheduleTime: now, lastSuccessfulTime: now-115m}
    - kind: Job
      metadata:
        name: sync-1
        namespace: shop
        creationTimestamp: now
        ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: sync, controller: true}]
      status: {conditions: [{type: Failed, status: "True", reason: BackoffLimitExceeded, lastTransitionTime: now}]}
  steps:
    - after: 5m
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: jobs-that-are-deleted-at-once-leave-no-record-of-success
spec:
  rules: [cronjob-failing]
  objects:
    - kind: CronJob
      metadata: {name: sync, namespace: shop, creationTimestamp: now-240h}
      spec: {schedule: "*/10 * * * *", jobTemplate: {spec: {ttlSecondsAfterFinished: 0}}}
      status: {lastScheduleTime: now, lastSuccessfulTime: now-115m}
  steps:
    - after: 20m
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: one-that-keeps-no-successes-must-be-seen-to-fail
spec:
  rules: [cronjob-failing]
  objects:
    - apiVersion: batch/v1
      kind: CronJob
      metadata: {name: sync, namespace: shop, creationTimestamp: now-96h, generation: 1}
      spec: {schedule: "0 * * * *", successfulJobsHistoryLimit: 0}
      status: {lastScheduleTime: now-5m}
    - apiVersion: batch/v1
      kind: CronJob
      metadata: {name: tidy, namespace: shop, creationTimestamp: now-96h, generation: 1}
      spec: {schedule: "0 * * * *", successfulJobsHistoryLimit: 0, failedJobsHistoryLimit: 0}
      status: {lastScheduleTime: now-5m}
    - kind: Job
      metadata:
        name: sync-1
        namespace: shop
        creationTimestamp: now-48h
        ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: sync, controller: true}]
      status: {conditions: [{type: Failed, status: "True", lastTransitionTime: now-48h}]}
  steps:
    - expect: []
    - apply:
        - kind: Job
          metadata:
            name: sync-2
            namespace: shop
            creationTimestamp: now-5m
            ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: sync, controller: true}]
          status: {conditions: [{type: Failed, status: "True", lastTransitionTime: now-1m}]}
        - kind: Event
          metadata: {name: tidy-saw, namespace: shop}
          involvedObject: {kind: CronJob, namespace: shop, name: tidy}
          reason: SawCompletedJob
          message: "Saw completed job: tidy-1, status: Failed"
          lastTimestamp: now-1m
      expect:
        - {rule: cronjob-failing, object: CronJob/shop/sync}
        - {rule: cronjob-failing, object: CronJob/shop/tidy}
