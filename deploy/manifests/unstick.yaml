# Generated from deploy/chart by "make generate". Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodeactions.unstick.dev
spec:
  group: unstick.dev
  scope: Cluster
  names:
    kind: NodeAction
    listKind: NodeActionList
    plural: nodeactions
    singular: nodeaction
    categories: [unstick]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      selectableFields:
        - jsonPath: .spec.nodeName
      additionalPrinterColumns:
        - {name: Node, type: string, jsonPath: .spec.nodeName}
        - {name: Action, type: string, jsonPath: .spec.action}
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Recovered, type: boolean, jsonPath: .status.recovered}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Message, type: string, jsonPath: .status.message}
      schema:
        openAPIV3Schema:
          description: NodeAction is an order to the agent of one node. It is carried out at
            most once.
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              properties:
                action:
                  enum:
                  - restart-kubelet
                  - restart-runtime
                  - kill-container
                  type: string
                bootID:
                  description: BootID keeps it from a machine that has been restarted since.
                  maxLength: 64
                  minLength: 1
                  type: string
                expiresAt:
                  description: ExpiresAt is when it can no longer be begun, at most 15 minutes
                    after its creation.
                  format: date-time
                  type: string
                nodeName:
                  maxLength: 253
                  minLength: 1
                  type: string
                nodeUID:
                  description: NodeUID keeps it from another node of that name.
                  maxLength: 64
                  minLength: 1
                  type: string
                nodesRestarting:
                  description: NodesRestarting has the agent refuse a restart while so many
                    other nodes have begun one and not come back. Without it there is no limit.
                  type: integer
                pods:
                  description: Pods are those whose containers kill-container ends. Each must
                    be past its deletion deadline, or gone.
                  items:
                    description: PodName names one life of a pod.
                    properties:
                      name:
                        maxLength: 253
                        type: string
                      namespace:
                        maxLength: 63
                        type: string
                      uid:
                        maxLength: 64
                        type: string
                    required:
                    - namespace
                    - name
                    - uid
                    type: object
                  maxItems: 30
                  type: array
                proposal:
                  description: Proposal is the id of the one that it carries out.
                  maxLength: 64
                  type: string
              required:
              - action
              - nodeName
              - nodeUID
              - bootID
              - expiresAt
              type: object
              x-kubernetes-validations:
              - message: an order cannot be changed
                rule: self == oldSelf
            status:
              properties:
                message:
                  maxLength: 500
                  type: string
                phase:
                  description: Phase is absent until the agent has seen the order. Then it is
                    started, done, failed or refused.
                  maxLength: 16
                  type: string
                recovered:
                  description: Recovered says that after a restart the kubelet and the runtime
                    were seen to work, and the node to be Ready.
                  type: boolean
                saved:
                  description: Saved is the folder on the node that has what was saved beforehand.
                  maxLength: 300
                  type: string
              type: object
          required:
          - spec
          type: object
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodereports.unstick.dev
spec:
  group: unstick.dev
  scope: Cluster
  names:
    kind: NodeReport
    listKind: NodeReportList
    plural: nodereports
    singular: nodereport
    categories: [unstick]
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Kubelet, type: string, jsonPath: .status.kubelet.state}
        - {name: Sync loop, type: string, jsonPath: .status.syncLoop}
        - {name: Runtime, type: string, jsonPath: .status.runtime.state}
        - {name: Heard, type: date, jsonPath: .status.lastHeartbeatTime}
        - {name: Actions, type: string, jsonPath: .status.actions}
      schema:
        openAPIV3Schema:
          description: NodeReport is what the agent of one node sees there. It has the node's
            name.
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            status:
              properties:
                actions:
                  description: Actions are those that the agent is allowed, and would carry
                    out now.
                  items:
                    maxLength: 32
                    type: string
                  maxItems: 8
                  type: array
                bootID:
                  description: BootID is the machine's, as in the Node's status.
                  maxLength: 64
                  type: string
                kubelet:
                  properties:
                    name:
                      description: Name is its process's.
                      maxLength: 64
                      type: string
                    obstacle:
                      description: Obstacle says why the agent would refuse to restart it.
                      maxLength: 300
                      type: string
                    pid:
                      type: integer
                    since:
                      description: Since is when the agent first saw that state, or that of
                        a kubelet's sync loop.
                      format: date-time
                      type: string
                    state:
                      description: State is answers, frozen (it runs and does not answer), down
                        or unknown.
                      maxLength: 16
                      type: string
                    supervisor:
                      description: Supervisor is what would start it again. It is only looked
                        for if its restart is allowed.
                      maxLength: 300
                      type: string
                  required:
                  - state
                  type: object
                lastHeartbeatTime:
                  description: LastHeartbeatTime is when it was written. The agent writes it
                    at least once a minute.
                  format: date-time
                  type: string
                nodeUID:
                  description: NodeUID is that of the Node which it was made for.
                  maxLength: 64
                  type: string
                pods:
                  description: Pods are those that are past their deletion deadline, that are
                    gone and still run, or whose shim is frozen.
                  items:
                    description: PodRemains is what is left of a pod on its node.
                    properties:
                      blocked:
                        description: Blocked are its processes that stay in uninterruptible
                          sleep.
                        items:
                          description: Process is one on a node.
                          properties:
                            name:
                              maxLength: 64
                              type: string
                            pid:
                              type: integer
                            waitsIn:
                              description: WaitsIn is the kernel function in which a blocked
                                process sleeps, if the agent may see that.
                              maxLength: 64
                              type: string
                          required:
                          - pid
                          - name
                          type: object
                        maxItems: 3
                        type: array
                      deadline:
                        description: Deadline is its deletionTimestamp, once that has passed.
                        format: date-time
                        type: string
                      goneSince:
                        description: GoneSince is when the agent found that the API server no
                          longer has it.
                        format: date-time
                        type: string
                      mounts:
                        description: Mounts are those of its volumes that are left once no container
                          runs, the busy ones first.
                        items:
                          description: Mount is one on a node.
                          properties:
                            busy:
                              description: Busy says that a process or another mount was seen
                                to keep it from being unmounted.
                              type: boolean
                            holders:
                              description: Holders are those processes. Only an agent that is
                                allowed an action may see them.
                              items:
                                description: Process is one on a node.
                                properties:
                                  name:
                                    maxLength: 64
                                    type: string
                                  pid:
                                    type: integer
                                  waitsIn:
                                    description: WaitsIn is the kernel function in which a blocked
                                      process sleeps, if the agent may see that.
                                    maxLength: 64
                                    type: string
                                required:
                                - pid
                                - name
                                type: object
                              maxItems: 3
                              type: array
                            path:
                              maxLength: 300
                              type: string
                            type:
                              description: Type is its file system's.
                              maxLength: 64
                              type: string
                          required:
                          - path
                          - type
                          type: object
                        maxItems: 3
                        type: array
                      name:
                        maxLength: 253
                        type: string
                      namespace:
                        maxLength: 63
                        type: string
                      running:
                        description: Running names the containers that still run.
                        items:
                          maxLength: 63
                          type: string
                        maxItems: 8
                        type: array
                      sandbox:
                        description: Sandbox is ready, stopped, none or unknown.
                        maxLength: 16
                        type: string
                      shim:
                        properties:
                          name:
                            description: Name is its process's.
                            maxLength: 64
                            type: string
                          obstacle:
                            description: Obstacle says why the agent would refuse to restart
                              it.
                            maxLength: 300
                            type: string
                          pid:
                            type: integer
                          since:
                            description: Since is when the agent first saw that state, or that
                              of a kubelet's sync loop.
                            format: date-time
                            type: string
                          state:
                            description: State is answers, frozen (it runs and does not answer),
                              down or unknown.
                            maxLength: 16
                            type: string
                          supervisor:
                            description: Supervisor is what would start it again. It is only
                              looked for if its restart is allowed.
                            maxLength: 300
                            type: string
                        required:
                        - state
                        type: object
                      uid:
                        maxLength: 64
                        type: string
                    required:
                    - namespace
                    - name
                    - uid
                    - sandbox
                    type: object
                  maxItems: 30
                  type: array
                podsOmitted:
                  description: PodsOmitted counts those that did not fit.
                  type: integer
                runtime:
                  properties:
                    name:
                      description: Name is its process's.
                      maxLength: 64
                      type: string
                    obstacle:
                      description: Obstacle says why the agent would refuse to restart it.
                      maxLength: 300
                      type: string
                    pid:
                      type: integer
                    since:
                      description: Since is when the agent first saw that state, or that of
                        a kubelet's sync loop.
                      format: date-time
                      type: string
                    state:
                      description: State is answers, frozen (it runs and does not answer), down
                        or unknown.
                      maxLength: 16
                      type: string
                    supervisor:
                      description: Supervisor is what would start it again. It is only looked
                        for if its restart is allowed.
                      maxLength: 300
                      type: string
                  required:
                  - state
                  type: object
                syncLoop:
                  description: SyncLoop is alive, stalled or unknown, by the kubelet's own check.
                    That fails after five minutes, also when the runtime is at fault.
                  maxLength: 16
                  type: string
              required:
              - nodeUID
              - bootID
              - lastHeartbeatTime
              - kubelet
              - syncLoop
              - runtime
              type: object
          required:
          - status
          type: object
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rules.unstick.dev
spec:
  group: unstick.dev
  scope: Cluster
  names:
    kind: Rule
    listKind: RuleList
    plural: rules
    singular: rule
    categories: [unstick]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Compiled, type: boolean, jsonPath: .status.compiled}
        - {name: Findings, type: integer, jsonPath: .status.findings}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Error, type: string, jsonPath: .status.error}
      schema:
        openAPIV3Schema:
          description: Rule describes one way of being stuck. It is a Kubernetes manifest.
          properties:
            apiVersion:
              enum:
              - unstick.dev/v1
              type: string
            kind:
              enum:
              - Rule
              type: string
            metadata:
              type: object
            spec:
              properties:
                advice:
                  description: Advice says what to do, with a line for each step. {{ }} holds
                    CEL.
                  type: string
                affects:
                  description: 'Affects is CEL expressions, each giving an object or a list
                    of them: the victims and blockers of the trouble. Their namespaces and workloads
                    join the incident''s, and the pods among them that cannot serve count towards
                    its impact.'
                  items:
                    type: string
                  type: array
                cases:
                  description: Cases tell sorts of the trouble apart. The first that holds is
                    told, before the rule's own evidence and advice.
                  items:
                    description: Case is one sort of a rule's trouble.
                    properties:
                      advice:
                        description: Advice says what to do. {{ }} holds CEL.
                        type: string
                      evidence:
                        description: Evidence is one line of text. {{ }} holds CEL.
                        type: string
                      summary:
                        description: Summary replaces the rule's. {{ }} holds CEL.
                        type: string
                      when:
                        description: When is a CEL condition. The last case may leave it out,
                          to hold otherwise.
                        type: string
                    type: object
                  type: array
                causedBy:
                  description: CausedBy lists findings that would explain this one. The first
                    that holds is the cause.
                  items:
                    description: CausedBy says where to look for a finding that would explain
                      another.
                    properties:
                      anywhere:
                        description: Anywhere looks on every object of the cluster, for causes
                          that no join leads to.
                        type: boolean
                      of:
                        description: 'Of is a CEL expression giving the object, or list of objects,
                          to look for it on. Default: the object, its node and its owners.'
                        type: string
                      rule:
                        description: 'Rule is whose finding it must be. Default: any rule''s,
                          on the objects that `of` gives.'
                        type: string
                      when:
                        description: When is a CEL condition, in which `cause` is the object
                          that has the finding.
                        type: string
                    type: object
                  type: array
                clearAfter:
                  description: 'ClearAfter is how long the object and its replacements must
                    be well before the finding ends. Default: 30s.'
                  pattern: ^(0|\d{1,5}d|(\d{1,5}d)?(\d+(\.\d+)?(ns|us|µs|ms|s|m|h))+)$
                  type: string
                criticalWhen:
                  description: CriticalWhen is a CEL expression that is true while the finding
                    is critical, whatever `severity` says.
                  type: string
                deadlock:
                  description: Deadlock says how to cut a circle of causes at this rule's finding,
                    which then heads the incident. {{ }} holds CEL.
                  type: string
                description:
                  description: Description is one line for `unstick rules list`.
                  type: string
                details:
                  description: Details says what the rule means and when it keeps quiet, in
                    plain paragraphs. `unstick rules show` prints it.
                  type: string
                evidence:
                  description: Evidence is CEL expressions, each giving a string or a list of
                    them.
                  items:
                    type: string
                  type: array
                for:
                  description: 'For is how long after `since` the finding opens. Default: 0s.'
                  pattern: ^(0|\d{1,5}d|(\d{1,5}d)?(\d+(\.\d+)?(ns|us|µs|ms|s|m|h))+)$
                  type: string
                groupBy:
                  description: 'GroupBy is a CEL expression giving a string. Findings of this
                    rule that have no cause share an incident when it is equal. Default: the
                    top-level owner.'
                  type: string
                ignoreWhen:
                  description: IgnoreWhen is a CEL expression that is true while the object
                    is left out, as a paused one may be. A finding then ends, but not as recovered.
                  type: string
                labels:
                  additionalProperties:
                    type: string
                  description: Labels are copied to each finding, for routes. {{ }} holds CEL.
                  type: object
                let:
                  additionalProperties:
                    type: string
                  description: Let names CEL expressions. Each is evaluated on demand, and may
                    use the others.
                  type: object
                logs:
                  description: Logs names the container whose last lines are shown with a finding,
                    where logs are switched on.
                  properties:
                    container:
                      description: Container is a CEL expression giving the name of one of its
                        containers, or "" for no log.
                      type: string
                    pod:
                      description: 'Pod is a CEL expression giving a pod, or a list of which
                        the first counts. Default: the object.'
                      type: string
                    running:
                      description: 'Running shows the run that is under way, if there is one.
                        Default: the last run that ended.'
                      type: boolean
                  required:
                  - container
                  type: object
                match:
                  properties:
                    excludeKinds:
                      description: ExcludeKinds leaves out some of those that a * takes in.
                      items:
                        type: string
                      type: array
                    excludeNamespaces:
                      description: ExcludeNamespaces leaves these out. A * stands for any characters.
                      items:
                        type: string
                      type: array
                    kinds:
                      description: Kinds are written like Pod, or Certificate.cert-manager.io
                        for a custom resource. A * stands for any characters, so *.* is every
                        kind with a group.
                      items:
                        type: string
                      minItems: 1
                      type: array
                    labels:
                      additionalProperties:
                        type: string
                      description: Labels must all be on the object.
                      type: object
                    namespaces:
                      description: Namespaces limits the rule to these. A * stands for any characters.
                        A Namespace is inside itself, and other cluster-scoped objects always
                        pass.
                      items:
                        type: string
                      type: array
                  required:
                  - kinds
                  type: object
                normalWhen:
                  description: NormalWhen is a CEL expression that is true while well objects
                    look the same, as in a rollout. Until its wait is over, the rule then keeps
                    no incident open and is not listed as pending.
                  type: string
                notes:
                  description: Notes add to the evidence and advice. Every one that holds is
                    told, after the rule's own.
                  items:
                    description: Note is something more to say about a finding.
                    properties:
                      advice:
                        description: Advice says what to do. {{ }} holds CEL.
                        type: string
                      each:
                        description: Each is a CEL expression giving a list. The note is told
                          once for each entry, which its text reads as `item`.
                        type: string
                      evidence:
                        description: Evidence is one line of text. {{ }} holds CEL.
                        type: string
                      when:
                        description: 'When is a CEL condition. Default: always.'
                        type: string
                    type: object
                  type: array
                params:
                  additionalProperties:
                    x-kubernetes-preserve-unknown-fields: true
                  description: Params are constants, read as params.NAME, that configuration
                    can override.
                  type: object
                reads:
                  description: Reads are CEL expressions giving fields of custom resources that
                    the rule needs whole, because it reads them by a computed key.
                  items:
                    type: string
                  type: array
                remediations:
                  description: Remediations are suggested in this order.
                  items:
                    description: Remediation suggests an action from the catalogue.
                    properties:
                      action:
                        description: Action is the name of an action, such as delete-pod.
                        type: string
                      target:
                        description: 'Target is a CEL expression giving an object or a list
                          of them. Default: the object.'
                        type: string
                      when:
                        description: When is a CEL condition, in which `target` is the object
                          that would be changed.
                        type: string
                      with:
                        additionalProperties:
                          type: string
                        description: With holds the action's arguments. {{ }} holds CEL, which
                          may use `target`.
                        type: object
                    required:
                    - action
                    type: object
                  type: array
                runbook:
                  description: Runbook is an http or https address.
                  type: string
                severity:
                  description: 'Severity is info, warning or critical. Default: warning.'
                  enum:
                  - info
                  - warning
                  - critical
                  type: string
                shares:
                  description: Shares makes this the rule of a shared cause. Its `when` and
                    its text then read `shared`, and `object` is the oldest of those in trouble.
                  properties:
                    direct:
                      description: Direct says that the key names the nearest cause. A finding
                        that has another cause then joins too, and hands that cause on.
                      type: boolean
                    key:
                      description: Key is a CEL expression giving a string for an object in
                        trouble, or "" for one that has no part in it.
                      type: string
                    kind:
                      description: Kind says in one word what the key names, such as Zone. With
                        the key, it makes the object of the finding.
                      type: string
                    rules:
                      description: Rules are those whose findings it gathers. Objects on which
                        they are still pending count too.
                      items:
                        type: string
                      minItems: 1
                      type: array
                    within:
                      description: 'Within keeps troubles apart that began more than this after
                        the one before. Default: no limit.'
                      pattern: ^(0|\d{1,5}d|(\d{1,5}d)?(\d+(\.\d+)?(ns|us|µs|ms|s|m|h))+)$
                      type: string
                  required:
                  - kind
                  - rules
                  - key
                  type: object
                since:
                  description: 'Since is a CEL expression giving the time at which the trouble
                    began. Default: when `when` was first seen to hold.'
                  type: string
                sinceIsProgress:
                  description: SinceIsProgress says that a later `since` means progress, and
                    starts the wait anew. Otherwise the earliest counts for as long as `when`
                    holds without a break.
                  type: boolean
                summary:
                  description: Summary is one line about the finding. {{ }} holds CEL.
                  type: string
                terminalWhen:
                  description: TerminalWhen is a CEL expression that is true while waiting will
                    not cure the trouble. `unstick why` and `unstick wait` then do not wait
                    for `for`.
                  type: string
                unknownWhen:
                  description: UnknownWhen is a CEL expression that is true while the rule cannot
                    tell. A finding then neither opens nor ends.
                  type: string
                use:
                  description: Use names libraries, whose expressions are read as LIBRARY.NAME.
                  items:
                    type: string
                  type: array
                when:
                  description: When is a CEL expression that is true while the object is in
                    trouble.
                  type: string
                yieldsTo:
                  description: YieldsTo names more specific rules. This one is silent on an
                    object for which the `when` of one of them holds.
                  items:
                    type: string
                  type: array
              required:
              - match
              - when
              - summary
              type: object
            status:
              description: RuleStatus is what unstick says of a Rule resource.
              properties:
                compiled:
                  description: Compiled says that this version was accepted.
                  type: boolean
                error:
                  description: Error says why the rule did not compile, or else what keeps it
                    from working in full.
                  type: string
                findings:
                  description: Findings counts the objects that the rule finds stuck now.
                  type: integer
                observedGeneration:
                  description: ObservedGeneration is the version of the rule that Compiled and
                    Error are about.
                  type: integer
                runningGeneration:
                  description: 'RunningGeneration is the version in force: after a bad edit,
                    the last good one. Absent if none runs.'
                  type: integer
              required:
              - observedGeneration
              - compiled
              - findings
              type: object
          required:
          - spec
          type: object
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: unstick
  namespace: "unstick"
  labels:
    app.kubernetes.io/name: unstick
    app.kubernetes.io/instance: "unstick"
    app.kubernetes.io/component: all
automountServiceAccountToken: false
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: unstick
  namespace: "unstick"
  labels:
    app.kubernetes.io/name: unstick
    app.kubernetes.io/instance: "unstick"
    app.kubernetes.io/component: all
data:
  unstick.yaml: |
    {}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: unstick
  namespace: "unstick"
  labels:
    app.kubernetes.io/name: unstick
    app.kubernetes.io/instance: "unstick"
    app.kubernetes.io/component: all
  annotations:
    # It holds the audit trail, so uninstalling leaves it.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 10Gi}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "unstick:unstick"
  labels:
    app.kubernetes.io/name: unstick
    app.kubernetes.io/instance: "unstick"
    app.kubernetes.io/component: all
rules:
  - {apiGroups: [""], resources: ["events"], verbs: [list, watch]}
  - {apiGroups: [""], resources: ["namespaces"], verbs: [list, watch]}
  - {apiGroups: [""], resources: ["nodes"], verbs: [list, watch]}
  - {apiGroups: [""], resources: ["persistentvolumeclaims"], verbs: [list, watch]}
  - {apiGroups: [""], resources: ["persistentvolumes"], verbs: [list, watch]}
  - {apiGroups: [""], resources: ["pods"], verbs: [list, watch]}
  - {apiGroups: [""], resources: ["replicationcontrollers"], verbs: [list, watch]}
  - {apiGroups: [""], resources: ["services"], verbs: [list, watch]}
  - {apiGroups: ["acid.zalan.do"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["acme.cert-manager.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["addons.cluster.x-k8s.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["admissionregistration.k8s.io"], resources: ["mutatingwebhookconfigurations"], verbs: [list, watch]}
  - {apiGroups: ["admissionregistration.k8s.io"], resources: ["validatingwebhookconfigurations"], verbs: [list, watch]}
  - {apiGroups: ["agent.k8s.elastic.co"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["apiextensions.crossplane.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["apiextensions.k8s.io"], resources: ["customresourcedefinitions"], verbs: [list, watch]}
  - {apiGroups: ["apimanagement.azure.com"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["apiregistration.k8s.io"], resources: ["apiservices"], verbs: [list, watch]}
  - {apiGroups: ["apm.k8s.elastic.co"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["app.redislabs.com"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["apps"], resources: ["daemonsets"], verbs: [list, watch]}
  - {apiGroups: ["apps"], resources: ["deployments"], verbs: [list, watch]}
  - {apiGroups: ["apps"], resources: ["replicasets"], verbs: [list, watch]}
  - {apiGroups: ["apps"], resources: ["statefulsets"], verbs: [list, watch]}
  - {apiGroups: ["apps.openshift.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["argoproj.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["autoscaling"], resources: ["horizontalpodautoscalers"], verbs: [list, watch]}
  - {apiGroups: ["autoscaling.internal.knative.dev"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["batch"], resources: ["cronjobs"], verbs: [list, watch]}
  - {apiGroups: ["batch"], resources: ["jobs"], verbs: [list, watch]}
  - {apiGroups: ["beat.k8s.elastic.co"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["bitnami.com"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["bootstrap.cluster.x-k8s.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["build.openshift.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["cache.azure.com"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["cdi.kubevirt.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["ceph.rook.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["cert-manager.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["certificates.k8s.io"], resources: ["certificatesigningrequests"], verbs: [list, watch]}
  - {apiGroups: ["clickhouse-keeper.altinity.com"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["clickhouse.altinity.com"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["clone.kubevirt.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["cluster.x-k8s.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["cnrm.cloud.google.com"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["config.openshift.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["containerservice.azure.com"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["controlplane.cluster.x-k8s.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["crossplane.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["documentdb.azure.com"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["elasticsearch.k8s.elastic.co"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["enterprisesearch.k8s.elastic.co"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["eventing.knative.dev"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["extensions.istio.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["external-secrets.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["gateway.networking.k8s.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["gateway.networking.x-k8s.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["hco.kubevirt.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["helm.toolkit.fluxcd.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["image.toolkit.fluxcd.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["infrastructure.cluster.x-k8s.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["insights.openshift.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["install.istio.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["ipam.cluster.x-k8s.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["k8s.mariadb.com"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["k8up.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["kafka.strimzi.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["karpenter.azure.com"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["karpenter.k8s.aws"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["karpenter.sh"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["keda.sh"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["kibana.k8s.elastic.co"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["kubevirt.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["kustomize.toolkit.fluxcd.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["logstash.k8s.elastic.co"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["longhorn.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["machine.openshift.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["machineconfiguration.openshift.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["maps.k8s.elastic.co"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["metal3.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["mongodb.com"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["mongodbcommunity.mongodb.com"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["monitoring.coreos.com"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["network.azure.com"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["networking.internal.knative.dev"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["networking.istio.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["networking.k8s.io"], resources: ["ingressclasses"], verbs: [list, watch]}
  - {apiGroups: ["networking.k8s.io"], resources: ["ingresses"], verbs: [list, watch]}
  - {apiGroups: ["notification.toolkit.fluxcd.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["olm.operatorframework.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["operator.openshift.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["operators.coreos.com"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["ops.crossplane.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["pgv2.percona.com"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["pkg.crossplane.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["platform.confluent.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["policy"], resources: ["poddisruptionbudgets"], verbs: [list, watch]}
  - {apiGroups: ["postgres-operator.crunchydata.com"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["postgresql.cnpg.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["protection.crossplane.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["ps.percona.com"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["psmdb.percona.com"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["pxc.percona.com"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["rabbitmq.com"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["redis.redis.opstreelabs.in"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["route.openshift.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["security.istio.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["services.k8s.aws"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["serving.knative.dev"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["snapshot.kubevirt.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["snapshot.storage.k8s.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["source.toolkit.fluxcd.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["sources.knative.dev"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["sql.azure.com"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["storage.k8s.io"], resources: ["storageclasses"], verbs: [list, watch]}
  - {apiGroups: ["storage.k8s.io"], resources: ["volumeattachments"], verbs: [list, watch]}
  - {apiGroups: ["tekton.dev"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["telemetry.istio.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["tuned.openshift.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["unstick.dev"], resources: ["nodereports"], verbs: [list, watch]}
  - {apiGroups: ["unstick.dev"], resources: ["rules"], verbs: [get, list, watch]}
  - {apiGroups: ["unstick.dev"], resources: ["rules/status"], verbs: [patch]}
  - {apiGroups: ["upbound.io"], resources: ["*"], verbs: [list, watch]}
  - {apiGroups: ["velero.io"], resources: ["*"], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "unstick:unstick"
  labels:
    app.kubernetes.io/name: unstick
    app.kubernetes.io/instance: "unstick"
    app.kubernetes.io/component: all
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "unstick:unstick"}
subjects:
  - {kind: ServiceAccount, name: unstick, namespace: "unstick"}
---
apiVersion: v1
kind: Service
metadata:
  name: unstick
  namespace: "unstick"
  labels:
    app.kubernetes.io/name: unstick
    app.kubernetes.io/instance: "unstick"
    app.kubernetes.io/component: all
spec:
  # The one pod is not ready while its collector is blind, which is when people need its console and Slack's buttons.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: unstick
    app.kubernetes.io/instance: "unstick"
    app.kubernetes.io/component: all
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: unstick
  namespace: "unstick"
  labels:
    app.kubernetes.io/name: unstick
    app.kubernetes.io/instance: "unstick"
    app.kubernetes.io/component: all
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app.kubernetes.io/name: unstick
      app.kubernetes.io/instance: "unstick"
      app.kubernetes.io/component: all
  template:
    metadata:
      labels:
        app.kubernetes.io/component: all
        app.kubernetes.io/instance: unstick
        app.kubernetes.io/name: unstick
      annotations:
        unstick.dev/restart-settings: 44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a
    spec:
      serviceAccountName: unstick
      automountServiceAccountToken: true
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
      containers:
        - name: unstick
          image: "unstick:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - run
            - --config=/etc/unstick/config/unstick.yaml
            - "--cluster=default"
            - --listen=:8080
            - --log-level=info
            - --log-format=json
          env:
            - {name: GOMEMLIMIT, value: 870MiB}
            # With this, commands given to kubectl exec find the data folder too.
            - {name: XDG_STATE_HOME, value: /var/lib}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 150}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 5, failureThreshold: 6}
          readinessProbe: {httpGet: {path: /readyz, port: http}, timeoutSeconds: 5, periodSeconds: 5}
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 100m
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: config, mountPath: /etc/unstick/config, readOnly: true}
            - {name: data, mountPath: /var/lib/unstick}
      volumes:
        - {name: config, configMap: {name: unstick}}
        - {name: data, persistentVolumeClaim: {claimName: "unstick"}}
