package schemas

import (
	"encoding/json"
	"time"
)

// RuleTest plays a timeline of objects through the rules and says what they must find.
type RuleTest struct {
	APIVersion string       `json:"apiVersion" jsonschema:"enum=unstick.dev/v1"`
	Kind       string       `json:"kind" jsonschema:"enum=RuleTest"`
	Metadata   Metadata     `json:"metadata"`
	Spec       RuleTestSpec `json:"spec"`
}

// RuleTestSpec is the timeline. In its objects a string such as "now", "now-10m"
// or "now+30s" becomes a timestamp, and a built-in kind needs no apiVersion.
type RuleTestSpec struct {
	// Rules limits the findings that are compared to those of these rules. Default: all.
	Rules []string `json:"rules,omitempty"`
	// Start is the clock at the beginning. Default: 2026-01-01T00:00:00Z.
	Start time.Time `json:"start,omitzero"`
	// Version is read by rules as cluster.version.
	Version string `json:"version,omitempty"`
	// Labels are read by rules as cluster.labels.
	Labels map[string]string `json:"labels,omitempty"`
	// OutOfView lists kinds that the rules cannot see. As in a cluster, they also see no kind that no rule names.
	OutOfView []string `json:"outOfView,omitempty"`
	// Copies are Rule and RuleLibrary manifests for this test alone. One is passed over when a file that is loaded has its name.
	Copies []json.RawMessage `json:"copies,omitempty"`
	// Objects exist at the beginning.
	Objects []json.RawMessage `json:"objects,omitempty"`
	Steps   []RuleTestStep    `json:"steps" jsonschema:"minItems=1"`
}

// RuleTestStep moves the clock, then changes objects, then compares.
type RuleTestStep struct {
	// After is how far the clock moves.
	After Duration `json:"after,omitempty"`
	// Apply creates or replaces objects.
	Apply []json.RawMessage `json:"apply,omitempty"`
	// Patch merges fields into objects, as a JSON merge patch does: null removes a field and a list is replaced.
	Patch []json.RawMessage `json:"patch,omitempty"`
	// Delete names objects as Kind/name or Kind/namespace/name.
	Delete []string `json:"delete,omitempty"`
	// Expect lists every finding that is open now; those that wait may be left out, and so may shared causes that `rules` does not name. [] means none; leave it out to compare nothing.
	Expect []ExpectedFinding `json:"expect,omitempty"`
	// Incidents is how many incidents the open findings are in, those that wait included.
	Incidents *int `json:"incidents,omitempty"`
}

// ExpectedFinding describes a finding. What it leaves out is not compared.
type ExpectedFinding struct {
	// Rule is the name of the rule that fires.
	Rule string `json:"rule"`
	// Object is Kind/name or Kind/namespace/name.
	Object string `json:"object"`
	// Severity is info, warning or critical.
	Severity Severity `json:"severity,omitempty"`
	// State is firing, waiting or unknown.
	State string `json:"state,omitempty" jsonschema:"enum=firing,enum=waiting,enum=unknown"`
	// Since is a timestamp, or like "now-10m".
	Since string `json:"since,omitempty"`
	// CausedBy is the rule of the finding's cause, or "none".
	CausedBy string `json:"causedBy,omitempty"`
	// Mentions must each occur in the summary, the evidence or the advice.
	Mentions []string `json:"mentions,omitempty"`
	// Log is whose log the finding names, as pod/container, or "none".
	Log string `json:"log,omitempty"`
	// Remediations are the actions that are suggested, in order.
	Remediations []string `json:"remediations,omitempty"`
}

// RuleTestResult is how one RuleTest went.
type RuleTestResult struct {
	Name   string `json:"name"`
	File   string `json:"file"`
	Line   int    `json:"line"`
	Passed bool   `json:"passed"`
	// Failures are lines of a diff: - was expected, + was found, ! is an error in a rule.
	Failures []string `json:"failures"`
}
