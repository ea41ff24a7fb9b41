# Generated from the Go types in schemas by "make generate". Do not edit.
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
