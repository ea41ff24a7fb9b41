package schemas

import "encoding/json"

// APIVersion is that of rule and rule test manifests.
const APIVersion = "unstick.dev/v1"

// Annotations that unstick honours on an object, its owners and its namespace.
const (
	// AnnotationIgnore hides findings: "true", or rule names separated by commas.
	AnnotationIgnore = "unstick.dev/ignore"
	// AnnotationHold forbids remediation.
	AnnotationHold = "unstick.dev/hold"
)

// Rule describes one way of being stuck. It is a Kubernetes manifest.
type Rule struct {
	APIVersion string   `json:"apiVersion" jsonschema:"enum=unstick.dev/v1"`
	Kind       string   `json:"kind" jsonschema:"enum=Rule"`
	Metadata   Metadata `json:"metadata"`
	Spec       RuleSpec `json:"spec"`
}

// RuleKind names Rule resources among a cluster's kinds.
const RuleKind = "Rule.unstick.dev"

// RuleStatus is what unstick says of a Rule resource.
type RuleStatus struct {
	// ObservedGeneration is the version of the rule that Compiled and Error are about.
	ObservedGeneration int64 `json:"observedGeneration"`
	// Compiled says that this version was accepted.
	Compiled bool `json:"compiled"`
	// RunningGeneration is the version in force: after a bad edit, the last good one. Absent if none runs.
	RunningGeneration int64 `json:"runningGeneration,omitempty"`
	// Error says why the rule did not compile, or else what keeps it from working in full.
	Error string `json:"error,omitempty"`
	// Findings counts the objects that the rule finds stuck now.
	Findings int `json:"findings"`
}

// Metadata is the part of a manifest's metadata that its author writes.
type Metadata struct {
	// Name is lower-case letters, digits, dashes and dots.
	Name        string            `json:"name"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// RuleSpec says when a rule is true and what to tell people.
type RuleSpec struct {
	// Description is one line for `unstick rules list`.
	Description string `json:"description,omitempty"`
	// Details says what the rule means and when it keeps quiet, in plain paragraphs. `unstick rules show` prints it.
	Details string `json:"details,omitempty"`
	Match   Match  `json:"match"`
	// Use names libraries, whose expressions are read as LIBRARY.NAME.
	Use []string `json:"use,omitempty"`
	// Params are constants, read as params.NAME, that configuration can override.
	Params map[string]json.RawMessage `json:"params,omitempty"`
	// Let names CEL expressions. Each is evaluated on demand, and may use the others.
	Let map[string]string `json:"let,omitempty"`
	// Reads are CEL expressions giving fields of custom resources that the rule needs whole, because it reads them by a computed key.
	Reads []string `json:"reads,omitempty"`
	// When is a CEL expression that is true while the object is in trouble.
	When string `json:"when"`
	// UnknownWhen is a CEL expression that is true while the rule cannot tell. A finding then neither opens nor ends.
	UnknownWhen string `json:"unknownWhen,omitempty"`
	// IgnoreWhen is a CEL expression that is true while the object is left out, as a paused one may be. A finding then ends, but not as recovered.
	IgnoreWhen string `json:"ignoreWhen,omitempty"`
	// NormalWhen is a CEL expression that is true while well objects look the same, as in a rollout.
	// Until its wait is over, the rule then keeps no incident open and is not listed as pending.
	NormalWhen string `json:"normalWhen,omitempty"`
	// TerminalWhen is a CEL expression that is true while waiting will not cure the trouble. `unstick why` and `unstick wait` then do not wait for `for`.
	TerminalWhen string `json:"terminalWhen,omitempty"`
	// YieldsTo names more specific rules. This one is silent on an object for which the `when` of one of them holds.
	YieldsTo []string `json:"yieldsTo,omitempty"`
	// Since is a CEL expression giving the time at which the trouble began. Default: when `when` was first seen to hold.
	Since string `json:"since,omitempty"`
	// SinceIsProgress says that a later `since` means progress, and starts the wait anew.
	// Otherwise the earliest counts for as long as `when` holds without a break.
	SinceIsProgress bool `json:"sinceIsProgress,omitempty"`
	// For is how long after `since` the finding opens. Default: 0s.
	For Duration `json:"for,omitempty"`
	// ClearAfter is how long the object and its replacements must be well before the finding ends. Default: 30s.
	ClearAfter *Duration `json:"clearAfter,omitempty"`
	// Severity is info, warning or critical. Default: warning.
	Severity Severity `json:"severity,omitempty"`
	// CriticalWhen is a CEL expression that is true while the finding is critical, whatever `severity` says.
	CriticalWhen string `json:"criticalWhen,omitempty"`
	// Summary is one line about the finding. {{ }} holds CEL.
	Summary string `json:"summary"`
	// Evidence is CEL expressions, each giving a string or a list of them.
	Evidence []string `json:"evidence,omitempty"`
	// Advice says what to do, with a line for each step. {{ }} holds CEL.
	Advice string `json:"advice,omitempty"`
	// Cases tell sorts of the trouble apart. The first that holds is told, before the rule's own evidence and advice.
	Cases []Case `json:"cases,omitempty"`
	// Notes add to the evidence and advice. Every one that holds is told, after the rule's own.
	Notes []Note `json:"notes,omitempty"`
	// Logs names the container whose last lines are shown with a finding, where logs are switched on.
	Logs *RuleLogs `json:"logs,omitempty"`
	// Affects is CEL expressions, each giving an object or a list of them: the victims and blockers of the trouble.
	// Their namespaces and workloads join the incident's, and the pods among them that cannot serve count towards its impact.
	Affects []string `json:"affects,omitempty"`
	// CausedBy lists findings that would explain this one. The first that holds is the cause.
	CausedBy []CausedBy `json:"causedBy,omitempty"`
	// GroupBy is a CEL expression giving a string. Findings of this rule that have no cause
	// share an incident when it is equal. Default: the top-level owner.
	GroupBy string `json:"groupBy,omitempty"`
	// Deadlock says how to cut a circle of causes at this rule's finding, which then heads the incident. {{ }} holds CEL.
	Deadlock string `json:"deadlock,omitempty"`
	// Shares makes this the rule of a shared cause. Its `when` and its text then read `shared`, and `object` is the oldest of those in trouble.
	Shares *Shares `json:"shares,omitempty"`
	// Remediations are suggested in this order.
	Remediations []Remediation `json:"remediations,omitempty"`
	// Labels are copied to each finding, for routes. {{ }} holds CEL.
	Labels map[string]string `json:"labels,omitempty"`
	// Runbook is an http or https address.
	Runbook string `json:"runbook,omitempty"`
}

// Shares says which troubles may have one cause.
type Shares struct {
	// Kind says in one word what the key names, such as Zone. With the key, it makes the object of the finding.
	Kind string `json:"kind"`
	// Rules are those whose findings it gathers. Objects on which they are still pending count too.
	Rules []string `json:"rules" jsonschema:"minItems=1"`
	// Key is a CEL expression giving a string for an object in trouble, or "" for one that has no part in it.
	Key string `json:"key"`
	// Within keeps troubles apart that began more than this after the one before. Default: no limit.
	Within Duration `json:"within,omitempty"`
	// Direct says that the key names the nearest cause. A finding that has another cause then joins too, and hands that cause on.
	Direct bool `json:"direct,omitempty"`
}

// Match selects the objects that a rule is evaluated on.
type Match struct {
	// Kinds are written like Pod, or Certificate.cert-manager.io for a custom resource. A * stands for any characters, so *.* is every kind with a group.
	Kinds []string `json:"kinds" jsonschema:"minItems=1"`
	// ExcludeKinds leaves out some of those that a * takes in.
	ExcludeKinds []string `json:"excludeKinds,omitempty"`
	// Namespaces limits the rule to these. A * stands for any characters. A Namespace is inside itself, and other cluster-scoped objects always pass.
	Namespaces []string `json:"namespaces,omitempty"`
	// ExcludeNamespaces leaves these out. A * stands for any characters.
	ExcludeNamespaces []string `json:"excludeNamespaces,omitempty"`
	// Labels must all be on the object.
	Labels map[string]string `json:"labels,omitempty"`
}

// Case is one sort of a rule's trouble.
type Case struct {
	// When is a CEL condition. The last case may leave it out, to hold otherwise.
	When string `json:"when,omitempty"`
	// Summary replaces the rule's. {{ }} holds CEL.
	Summary string `json:"summary,omitempty"`
	// Evidence is one line of text. {{ }} holds CEL.
	Evidence string `json:"evidence,omitempty"`
	// Advice says what to do. {{ }} holds CEL.
	Advice string `json:"advice,omitempty"`
}

// Note is something more to say about a finding.
type Note struct {
	// When is a CEL condition. Default: always.
	When string `json:"when,omitempty"`
	// Each is a CEL expression giving a list. The note is told once for each entry, which its text reads as `item`.
	Each string `json:"each,omitempty"`
	// Evidence is one line of text. {{ }} holds CEL.
	Evidence string `json:"evidence,omitempty"`
	// Advice says what to do. {{ }} holds CEL.
	Advice string `json:"advice,omitempty"`
}

// CausedBy says where to look for a finding that would explain another.
type CausedBy struct {
	// Rule is whose finding it must be. Default: any rule's, on the objects that `of` gives.
	Rule string `json:"rule,omitempty"`
	// Of is a CEL expression giving the object, or list of objects, to look for it on.
	// Default: the object, its node and its owners.
	Of string `json:"of,omitempty"`
	// Anywhere looks on every object of the cluster, for causes that no join leads to.
	Anywhere bool `json:"anywhere,omitempty"`
	// When is a CEL condition, in which `cause` is the object that has the finding.
	When string `json:"when,omitempty"`
}

// Remediation suggests an action from the catalogue.
type Remediation struct {
	// Action is the name of an action, such as delete-pod.
	Action string `json:"action"`
	// Target is a CEL expression giving an object or a list of them. Default: the object.
	Target string `json:"target,omitempty"`
	// When is a CEL condition, in which `target` is the object that would be changed.
	When string `json:"when,omitempty"`
	// With holds the action's arguments. {{ }} holds CEL, which may use `target`.
	With map[string]string `json:"with,omitempty"`
}
