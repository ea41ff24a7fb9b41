apiVersion: unstick.dev/v1
kind: Rule
metadata:
  name: pod-init-stuck
spec:
  description: An init container does not finish, or a sidecar does not start, so the rest of the pod waits.
  details: |
    It is quiet for a sidecar that has started, and gives way to the rules that name a more exact fault, such as a crash
    loop. While the pod's node is lost it cannot tell, and its wait starts anew when the node comes back.
  match:
    kinds: [Pod]
  use: [pod]
  let:
    initializing: object.status.phase == "Pending" && has(object.status.initContainerStatuses) && !pod.terminating
    sidecars: object.spec.initContainers.filter(c, c.restartPolicy == "Always").map(c, c.name)
    # A sidecar need only have started.
    unfinished: >
      object.status.initContainerStatuses.filter(c,
        c.name in sidecars ? !c.started : !has(c.state.terminated) || c.state.terminated.exitCode != 0)
    current: unfinished[0]
    # One that times out and starts over is no further on.
    began: >
      current.restartCount == 0 && has(current.state.running) ? current.state.running.startedAt
        : ([object.metadata.creationTimestamp, object.status.startTime] +
          object.status.initContainerStatuses.filter(c, c != current).map(c, c.state.terminated.finishedAt)).max()
  when: initializing && unfinished.size() > 0 && (!has(current.state.waiting) || current.restartCount > 0)
  unknownWhen: initializing && pod.nodeLost
  yieldsTo: [pod-crash-loop, pod-image-pull, pod-config-error, pod-volume, pod-sandbox]
  since: ([began] + pod.nodeChangedAt).max()
  sinceIsProgress: true
  for: 30m
  summary: "{{ object }} is stuck initializing: init container {{ current.name }} does not finish"
  cases:
    - when: current.name in sidecars
      summary: "{{ object }} is stuck initializing: sidecar {{ current.name }} does not pass its startup probe"
  logs: {container: current.name, running: true}
  advice: |
    See what it is waiting for: {{ pod.logs }} -c {{ current.name }}
    Repair that service, lock or network path; a new pod would only wait again.
  notes:
    - evidence: >
        Waiting for it: container {{ (unfinished.filter(c, c != current) + object.status.containerStatuses).map(c, c.name).brief() }}
    - when: current.restartCount > 0
      evidence: It has restarted {{ current.restartCount }} times, last with exit code {{ current.lastState.terminated.exitCode }}
    - when: current.name in sidecars
      each: object.recentEvents().filter(e, e.reason == "Unhealthy").take(1)
      evidence: "{{ item.message }}"
    - when: pod.scheduledAt < pod.rollout.suspectUntil
      evidence: "{{ pod.rollout.summary }}"
  causedBy:
    - {rule: node-not-ready, of: pod.node}
    - {rule: node-kubelet-stalled, of: pod.node}
