package schemas

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Record is an incident's whole life. It only grows, within bounds, and a merge takes the union.
type Record struct {
	// Title and Root are the incident's at its worst. The root has no remediations.
	Title        string   `json:"title"`
	Root         Finding  `json:"root"`
	PeakSeverity Severity `json:"peakSeverity"`
	// PeakTotal is the most findings that it has had at once.
	PeakTotal int `json:"peakTotal"`
	// BeganAt is when its first trouble began.
	BeganAt time.Time `json:"beganAt"`
	// ClearedAt is when its last trouble stopped. It is set once the incident has recovered.
	ClearedAt time.Time `json:"clearedAt,omitzero"`
	// Rules, Namespaces and Workloads are all that it has had. The scopes have no labels or annotations.
	Rules      []string `json:"rules"`
	Namespaces []Scope  `json:"namespaces,omitempty"`
	Workloads  []Scope  `json:"workloads,omitempty"`
	// Teams are all that it has had, starting with those at its worst.
	Teams []string `json:"teams,omitempty"`
	// Merges counts the incidents that it has absorbed, also those for which there was no room in Steps.
	Merges int `json:"merges,omitempty"`
	// Steps are in the order in which they were noted.
	Steps []Step `json:"steps,omitempty"`
}

// Step is one thing that happened to an incident.
type Step struct {
	At   time.Time `json:"at"`
	Kind StepKind  `json:"kind" jsonschema:"enum=stuck,enum=opened,enum=worse,enum=cause,enum=merged"`
	// Rule and Object name the finding, of a step that is about one.
	Rule     string    `json:"rule,omitempty"`
	Object   ObjectRef `json:"object,omitzero"`
	Severity Severity  `json:"severity,omitempty"`
	// Incident is the id of the one that was merged into this.
	Incident string `json:"incident,omitempty"`
	Title    string `json:"title,omitempty"`
}

// StepKind says what a step tells.
type StepKind string

// The kinds of step.
const (
	// StepStuck is when the first trouble that a rule found began.
	StepStuck  StepKind = "stuck"
	StepOpened StepKind = "opened"
	// StepWorse is a new peak of severity.
	StepWorse StepKind = "worse"
	// StepCause is a root of another rule or owner.
	StepCause  StepKind = "cause"
	StepMerged StepKind = "merged"
)

// Life gives the record or, for an incident that has none, what its present state tells.
func (i Incident) Life() Record {
	if i.Record != nil {
		return *i.Record
	}
	life := Record{
		Title: i.Title, PeakSeverity: i.Severity, PeakTotal: i.Total, BeganAt: i.Since,
		Rules: slices.Sorted(maps.Keys(i.Counts)), Namespaces: i.Namespaces, Workloads: i.Workloads, Teams: i.Teams,
	}
	if len(i.Findings) > 0 {
		life.Root = i.Findings[0]
	}
	return life
}

// Lasted is the time from the first trouble until it cleared, the incident ended in another way, or now.
func (i Incident) Lasted(now time.Time) time.Duration {
	life := i.Life()
	return cmp.Or(life.ClearedAt, i.ResolvedAt, now).Sub(life.BeganAt)
}

// Told gives the incident as people should hear of it: an open one as it
// stands, and one that has ended as it was at its worst, with all that it touched.
func (i Incident) Told() Incident {
	if !i.Resolved() {
		return i
	}
	if i.Impact = (Impact{}); i.Record == nil {
		return i
	}
	i.NamespacesOmitted, i.WorkloadsOmitted = 0, 0
	life := i.Record
	i.Title, i.Severity, i.Since = life.Title, life.PeakSeverity, life.BeganAt
	i.Namespaces, i.Workloads = append([]Scope{}, life.Namespaces...), append([]Scope{}, life.Workloads...)
	i.Teams = JoinTeams(life.Teams, i.Teams)
	findings := []Finding{life.Root}
	for _, f := range i.Findings {
		if f.Rule != life.Root.Rule || f.Object != life.Root.Object {
			f.State, f.Remediations = "", []Suggestion{}
			findings = append(findings, f)
		}
	}
	if len(findings) > len(i.Findings) {
		counts := map[string]int{}
		maps.Copy(counts, i.Counts)
		counts[life.Root.Rule]++
		i.Counts, i.Total = counts, i.Total+1
	}
	i.Findings = findings
	return i
}

// Unsampled counts the findings that the sample in Findings leaves out, for each rule that has any.
func (i Incident) Unsampled() map[string]int {
	left := map[string]int{}
	maps.Copy(left, i.Counts)
	for _, f := range i.Findings {
		left[f.Rule]--
	}
	maps.DeleteFunc(left, func(_ string, count int) bool { return count <= 0 })
	return left
}

// MaxRecordedScopes is the most namespaces, and the most workloads, that a record keeps.
const MaxRecordedScopes = 100
