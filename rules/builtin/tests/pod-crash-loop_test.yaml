apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: brief-spells-of-running-neither-reset-it-nor-end-it
spec:
  objects:
    - kind: Node
      metadata: {name: n1, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
    - kind: Pod
      metadata: {name: web, namespace: shop, creationTimestamp: now-8m}
      spec: {nodeName: n1, restartPolicy: Always}
      status:
        phase: Running
        containerStatuses:
          - name: app
            state: {waiting: {reason: CrashLoopBackOff, message: back-off 5m0s restarting failed container}}
            restartCount: 5
            lastState: {terminated: {exitCode: 137, reason: OOMKilled, startedAt: now-30s, finishedAt: now}}
  steps:
    - expect: []
    - after: 5m
      patch:
        - kind: Pod
          metadata: {name: web, namespace: shop}
          status:
            conditions:
              - {type: Ready, status: 'True', lastTransitionTime: now}
              - {type: ContainersReady, status: 'True', lastTransitionTime: now}
            containerStatuses:
              - name: app
                state: {running: {startedAt: now}}
                ready: true
                restartCount: 6
                lastState: {terminated: {exitCode: 137, reason: OOMKilled, startedAt: now-5m30s, finishedAt: now-5m}}
      expect: []
    - after: 30s
      patch:
        - kind: Pod
          metadata: {name: web, namespace: shop}
          status:
            conditions:
              - {type: Ready, status: 'False', lastTransitionTime: now}
              - {type: ContainersReady, status: 'False', lastTransitionTime: now}
            containerStatuses:
              - name: app
                state: {waiting: {reason: CrashLoopBackOff, message: back-off 5m0s restarting failed container}}
                restartCount: 6
                lastState: {terminated: {exitCode: 137, reason: OOMKilled, startedAt: now-30s, finishedAt: now}}
      expect: []
    - after: 1m30s
      expect: [{rule: pod-crash-loop, object: Pod/shop/web, since: now-15m, log: web/app, mentions: [OOMKilled, memory limit]}]
    - after: 3m30s
      patch:
        - kind: Pod
          metadata: {name: web, namespace: shop}
          status:
            conditions:
              - {type: Ready, status: 'True', lastTransitionTime: now}
              - {type: ContainersReady, status: 'True', lastTransitionTime: now}
            containerStatuses:
              - name: app
                state: {running: {startedAt: now}}
                ready: true
                restartCount: 7
                lastState: {terminated: {exitCode: 137, reason: OOMKilled, startedAt: now-5m30s, finishedAt: now-5m}}
      expect: [{rule: pod-crash-loop, object: Pod/shop/web}]
    - after: 30s
      patch:
        - kind: Pod
          metadata: {name: web, namespace: shop}
          status:
            conditions:
              - {type: Ready, status: 'False', lastTransitionTime: now}
              - {type: ContainersReady, status: 'False', lastTransitionTime: now}
            containerStatuses:
              - name: app
                state: {waiting: {reason: CrashLoopBackOff, message: back-off 5m0s restarting failed container}}
                restartCount: 7
                lastState: {terminated: {exitCode: 137, reason: OOMKilled, startedAt: now-30s, finishedAt: now}}
      expect: [{rule: pod-crash-loop, object: Pod/shop/web}]
    - after: 5m
      patch:
        - kind: Pod
          metadata: {name: web, namespace: shop}
          status:
            conditions:
              - {type: Ready, status: 'True', lastTransitionTime: now}
              - {type: ContainersReady, status: 'True', lastTransitionTime: now}
            containerStatuses:
              - name: app
                state: {running: {startedAt: now}}
                ready: true
                restartCount: 8
                lastState: {terminated: {exitCode: 137, reason: OOMKilled, startedAt: now-5m30s, finishedAt: now-5m}}
      expect: [{rule: pod-crash-loop, object: Pod/shop/web}]
    - after: 3m
      expect: [{rule: pod-crash-loop, object: Pod/shop/web}]
    - after: 2m
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: an-old-pod-fires-once-the-loop-has-gone-on
spec:
  objects:
    - kind: Node
      metadata: {name: n1, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
    - kind: Pod
      metadata: {name: web, namespace: shop, creationTimestamp: now-720h}
      spec: {nodeName: n1}
      status:
        phase: Running
        containerStatuses:
          - name: app
            state: {waiting: {reason: CrashLoopBackOff, message: back-off 5m0s restarting failed container}}
            restartCount: 9
            lastState: {terminated: {exitCode: 1, reason: Error, startedAt: now-61s, finishedAt: now-1m}}
  steps:
    - expect: [{rule: pod-crash-loop, object: Pod/shop/web, mentions: [--previous]}]
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: an-init-container
spec:
  objects:
    - kind: Node
      metadata: {name: n1, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
    - kind: Pod
      metadata: {name: web, namespace: shop, creationTimestamp: now-1h}
      spec: {nodeName: n1}
      status:
        phase: Pending
        initContainerStatuses:
          - name: migrate
            state: {waiting: {reason: CrashLoopBackOff, message: back-off 5m0s restarting failed container}}
            restartCount: 14
            lastState: {terminated: {exitCode: 1, reason: Error, startedAt: now-61s, finishedAt: now-1m}}
        containerStatuses: [{name: app, state: {waiting: {reason: PodInitializing}}}]
  steps:
    - expect: [{rule: pod-crash-loop, object: Pod/shop/web, mentions: [Container migrate]}]
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a-liveness-probe-kills-it
spec:
  objects:
    - kind: Node
      metadata: {name: n1, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
    - kind: Pod
      metadata: {name: web, namespace: shop, creationTimestamp: now-1h}
      spec: {nodeName: n1}
      status:
        phase: Running
        conditions: [{type: Ready, status: 'True', lastTransitionTime: now-1h}]
        containerStatuses:
          - name: app
            state: {running: {startedAt: now-20s}}
            restartCount: 30
            lastState: {terminated: {exitCode: 137, reason: Error, startedAt: now-2m, finishedAt: now-21s}}
    - kind: Event
      metadata: {name: e, namespace: shop}
      involvedObject: {kind: Pod, namespace: shop, name: web, fieldPath: 'spec.containers{app}'}
      type: Warning
      reason: Unhealthy
      message: 'Liveness probe failed: timeout'
      firstTimestamp: now-1h
      lastTimestamp: now-1m
  steps:
    - expect: [{rule: pod-crash-loop, object: Pod/shop/web, mentions: [Liveness probe failed, startup probe]}]
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: old-restarts-do-not-count-against-a-stable-container
spec:
  objects:
    - kind: Node
      metadata: {name: n1, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
    - kind: Pod
      metadata: {name: web, namespace: shop, creationTimestamp: now-48h}
      spec: {nodeName: n1}
      status:
        phase: Running
        conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]
        containerStatuses:
          - name: app
            state: {running: {startedAt: now-24h}}
            restartCount: 212
            lastState: {terminated: {exitCode: 137, reason: Error, startedAt: now-24h6m, finishedAt: now-24h5m}}
  steps:
    - expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: old-restarts-do-not-make-a-loop-of-two-quick-crashes
spec:
  objects:
    - kind: Node
      metadata: {name: n1, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
    - kind: Pod
      metadata: {name: web, namespace: shop, creationTimestamp: now-720h}
      spec: {nodeName: n1}
      status:
        phase: Running
        containerStatuses:
          - name: app
            state: {waiting: {reason: CrashLoopBackOff, message: back-off 10s restarting failed container}}
            restartCount: 214
            lastState: {terminated: {exitCode: 1, reason: Error, startedAt: now-2s, finishedAt: now-1s}}
  steps:
    - expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: a-container-lost-in-a-reboot-is-no-loop
spec:
  objects:
    - kind: Node
      metadata: {name: n1, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
    - kind: Pod
      metadata: {name: web, namespace: shop, creationTimestamp: now-48h}
      spec: {nodeName: n1}
      status:
        phase: Running
        conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]
        containerStatuses:
          - name: app
            state: {running: {startedAt: now-5s}}
            restartCount: 9
            lastState: {terminated: {exitCode: 137, reason: ContainerStatusUnknown, startedAt: null, finishedAt: null}}
  steps:
    - expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: an-init-container-that-succeeded-in-the-end-is-no-loop
spec:
  objects:
    - kind: Node
      metadata: {name: n1, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
    - kind: Pod
      metadata: {name: web, namespace: shop, creationTimestamp: now-1h}
      spec: {nodeName: n1, restartPolicy: Always}
      status:
        phase: Running
        conditions: [{type: Ready, status: 'True', lastTransitionTime: now-1h}]
        initContainerStatuses:
          - name: migrate
            state: {terminated: {exitCode: 0, reason: Completed, startedAt: now-61s, finishedAt: now-1m}}
            restartCount: 9
            lastState: {terminated: {exitCode: 1, reason: Error, startedAt: now-7m, finishedAt: now-6m}}
        containerStatuses: [{name: app, state: {running: {startedAt: now-50s}}}]
  steps:
    - expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: old-restarts-do-not-date-a-back-off-of-1m20s
spec:
  objects:
    - kind: Node
      metadata: {name: n1, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
    - kind: Pod
      metadata: {name: web, namespace: shop, creationTimestamp: now-720h}
      spec: {nodeName: n1}
      status:
        phase: Running
        conditions: [{type: ContainersReady, status: 'False', lastTransitionTime: now-10s}]
        containerStatuses:
          - name: app
            state: {waiting: {reason: CrashLoopBackOff, message: back-off 1m20s restarting failed container}}
            restartCount: 214
            lastState: {terminated: {exitCode: 1, reason: Error, startedAt: now-12s, finishedAt: now-10s}}
  steps:
    - expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: old-restarts-do-not-date-a-container-that-runs-after-a-short-back-off
spec:
  objects:
    - kind: Node
      metadata: {name: n1, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
    - kind: Pod
      metadata: {name: web, namespace: shop, creationTimestamp: now-720h}
      spec: {nodeName: n1}
      status:
        phase: Running
        containerStatuses:
          - name: app
            state: {running: {startedAt: now-5s}}
            restartCount: 214
            lastState: {terminated: {exitCode: 1, reason: Error, startedAt: now-90s, finishedAt: now-88s}}
  steps:
    - expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: events-date-an-old-pod-that-a-probe-kills-with-no-back-off
spec:
  objects:
    - kind: Node
      metadata: {name: n1, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
    - kind: Pod
      metadata: {name: web, namespace: shop, creationTimestamp: now-720h}
      spec: {nodeName: n1}
      status:
        phase: Running
        containerStatuses:
          - name: app
            state: {running: {startedAt: now-20s}}
            restartCount: 60
            lastState: {terminated: {exitCode: 137, reason: Error, startedAt: now-4m, finishedAt: now-21s}}
    - kind: Event
      metadata: {name: killing-4h, namespace: shop}
      involvedObject: {kind: Pod, namespace: shop, name: web, fieldPath: 'spec.containers{app}'}
      type: Normal
      reason: Killing
      message: 'Container app failed liveness probe, will be restarted'
      count: 60
      firstTimestamp: now-4h
      lastTimestamp: now-21s
  steps:
    - expect: [{rule: pod-crash-loop, object: Pod/shop/web}]
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: an-event-that-recurs-over-weeks-does-not-date-a-loop
spec:
  objects:
    - kind: Node
      metadata: {name: n1, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
    - kind: Pod
      metadata: {name: web, namespace: shop, creationTimestamp: now-720h}
      spec: {nodeName: n1}
      status:
        phase: Running
        containerStatuses:
          - name: app
            state: {running: {startedAt: now-5s}}
            restartCount: 30
            lastState: {terminated: {exitCode: 1, reason: Error, startedAt: now-20s, finishedAt: now-16s}}
    - kind: Event
      metadata: {name: backoff-500h, namespace: shop}
      involvedObject: {kind: Pod, namespace: shop, name: web, fieldPath: 'spec.containers{app}'}
      type: Warning
      reason: BackOff
      message: Back-off restarting failed container app
      count: 90
      firstTimestamp: now-500h
      lastTimestamp: now-10s
  steps:
    - expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: it-is-killed-every-twelve-minutes
spec:
  objects:
    - kind: Node
      metadata: {name: n1, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
    - kind: Pod
      metadata: {name: web, namespace: shop, creationTimestamp: now-72h}
      spec: {nodeName: n1, restartPolicy: Always}
      status:
        phase: Running
        conditions: [{type: Ready, status: 'True', lastTransitionTime: now-5m}]
        containerStatuses:
          - name: app
            restartCount: 359
            state: {running: {startedAt: now-5m}}
            lastState: {terminated: {exitCode: 137, reason: Error, startedAt: now-17m, finishedAt: now-5m}}
    - kind: Pod
      metadata: {name: old, namespace: shop, creationTimestamp: now-2000h}
      spec: {nodeName: n1, restartPolicy: Always}
      status:
        phase: Running
        conditions: [{type: Ready, status: 'True', lastTransitionTime: now-5m}]
        containerStatuses:
          - name: app
            restartCount: 30
            state: {running: {startedAt: now-5m}}
            lastState: {terminated: {exitCode: 0, reason: Completed, startedAt: now-17m, finishedAt: now-5m}}
    - kind: Event
      metadata: {name: old.killing-6h, namespace: shop}
      involvedObject: {kind: Pod, name: old, namespace: shop, fieldPath: 'spec.containers{app}'}
      reason: Killing
      message: 'Container app failed liveness probe, will be restarted'
      count: 30
      firstTimestamp: now-6h
      lastTimestamp: now-5m
  steps:
    - expect:
        - {rule: pod-crash-loop, object: Pod/shop/web, mentions: [12 minutes, liveness probe]}
        - {rule: pod-crash-loop, object: Pod/shop/old, since: now-6h}
    - after: 18m
      expect: [{rule: pod-crash-loop, object: Pod/shop/web}, {rule: pod-crash-loop, object: Pod/shop/old}]
    - after: 2m
      expect: []
---
apiVersion: unstick.dev/v1
kind: RuleTest
metadata:
  name: one-short-run-or-a-planned-exit-is-no-slow-loop
spec:
  objects:
    - kind: Node
      metadata: {name: n1, creationTimestamp: now-48h}
      status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: now-48h}]}
    - kind: Pod
      metadata: {name: once, namespace: shop, creationTimestamp: now-2000h}
      spec: {nodeName: n1, restartPolicy: Always}
      status:
        phase: Running
        conditions: [{type: Ready, status: 'True', lastTransitionTime: now-5m}]
        containerStatuses:
          - name: app
            restartCount: 30
            state: {running: {startedAt: now-5m}}
            lastState: {terminated: {exitCode: 137, reason: Error, startedAt: now-17m, finishedAt: now-5m}}
    - kind: Pod
      metadata: {name: planned, namespace: shop, creationTimestamp: now-12h}
      spec: {nodeName: n1, restartPolicy: Always}
      status:
        phase: Running
        conditions: [{type: Ready, status: 'True', lastTransitionTime: now-5m}]
        containerStatuses:
          - name: app
            restartCount: 59
            state: {running: {startedAt: now-5m}}
            lastState: {terminated: {exitCode: 0, reason: Completed, startedAt: now-17m, finishedAt: now-5m}}
    - kind: Pod
      metadata: {name: rebooted, namespace: shop, creationTimestamp: now-2h}
      spec: {nodeName: n1, restartPolicy: Always}
      status:
        phase: Running
        conditions: [{type: Ready, status: 'True', lastTransitionTime: now-5m}]
        containerStatuses:
          - name: app
            restartCount: 9
            state: {running: {startedAt: now-5m}}
            lastState: {terminated: {exitCode: 255, reason: Unknown, startedAt: now-17m, finishedAt: now-5m}}
  steps:
    - expect: []
