package schemas

import (
	"cmp"
	"time"
)

// Report is the result of `unstick check`, and the body of /api/v1/incidents.
type Report struct {
	// At is the moment that was judged.
	At time.Time `json:"at"`
	// Clock says where At came from: flag, dump or now.
	Clock string `json:"clock,omitempty" jsonschema:"enum=flag,enum=dump,enum=now"`
	// Objects counts the objects that were in view.
	Objects   int        `json:"objects"`
	Warnings  []string   `json:"warnings"`
	Incidents []Incident `json:"incidents"`
	// Pending are findings whose rule holds, but whose wait is not over. Only `check` lists them.
	Pending []Pending `json:"pending,omitempty"`
}

// Pending is a finding that opens if its rule still holds at FiresAt.
type Pending struct {
	Finding
	FiresAt time.Time `json:"firesAt"`
}

// Where the moment that a report judges came from.
const (
	ClockFlag = "flag"
	ClockDump = "dump"
	ClockNow  = "now"
)

// Incident is a root finding with all that it explains.
type Incident struct {
	// ID stays the same while the incident's members change, and is never reused.
	ID      string `json:"id"`
	Cluster string `json:"cluster"`
	// Severity is that of the worst finding.
	Severity Severity `json:"severity"`
	Title    string   `json:"title"`
	// Since is when the oldest of its troubles began.
	Since time.Time `json:"since"`
	// Findings starts with the root, and lists a cause before its symptoms.
	// In events it is a sample when Total is larger.
	Findings []Finding `json:"findings"`
	// Total counts all findings, and Counts does so per rule.
	Total  int            `json:"total"`
	Counts map[string]int `json:"counts"`
	// Fingerprint is equal for incidents about the same trouble, such as one that returns.
	Fingerprint string `json:"fingerprint"`
	// Namespaces and Workloads are those of the findings, the root's first, and then those of their victims and blockers.
	Namespaces []Scope `json:"namespaces"`
	Workloads  []Scope `json:"workloads"`
	// NamespacesOmitted and WorkloadsOmitted count those for which the lists had no room.
	NamespacesOmitted int `json:"namespacesOmitted,omitempty"`
	WorkloadsOmitted  int `json:"workloadsOmitted,omitempty"`
	// Teams are the owner of the cause, and then the owners of all other findings, victims and blockers. The list is never cut.
	Teams []string `json:"teams,omitempty"`
	// UnknownTeams are a few of the names that its objects give as their team, and that are not configured. The fallback owns those objects.
	UnknownTeams []string `json:"unknownTeams,omitempty"`
	// Impact is absent if no workload is known to lack pods because of the incident, and once the incident is over.
	Impact Impact `json:"impact,omitzero"`
	// Unwatched says that a trouble was ignored or lost its rule, and that no cause is left that fires. It then ends as rule-removed.
	Unwatched bool `json:"unwatched,omitempty"`
	// Record is its whole life, where the fields above say how it stands now. A snapshot has none.
	Record *Record `json:"record,omitempty"`

	// Revision grows by one with each event about the incident.
	Revision int       `json:"revision,omitempty"`
	OpenedAt time.Time `json:"openedAt,omitzero"`
	// ResolvedAt and Reason are set once the incident is over.
	ResolvedAt time.Time  `json:"resolvedAt,omitzero"`
	Reason     Resolution `json:"reason,omitempty"`
	// MergedInto is the id of the incident that carries on.
	MergedInto string `json:"mergedInto,omitempty"`
}

// Resolved reports whether the incident is over.
func (i Incident) Resolved() bool { return i.Reason != "" }

// CompareIncidents orders the worst first, by severity and then by impact, and among equals the oldest.
func CompareIncidents(a, b Incident) int {
	return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), CompareImpacts(a.Impact, b.Impact), a.Since.Compare(b.Since), cmp.Compare(a.Title, b.Title), cmp.Compare(a.ID, b.ID))
}

// Resolution says why an incident ended.
type Resolution string

// The ways in which an incident ends.
const (
	ResolvedRecovered   Resolution = "recovered"
	ResolvedMerged      Resolution = "merged"
	ResolvedRuleRemoved Resolution = "rule-removed"
	// ResolvedUnknown tells a receiver of an incident whose record was lost or had expired, so nobody knows how it ended.
	ResolvedUnknown Resolution = "unknown"
)

// Scope is a namespace or workload that an incident touches, with what routes choose by.
type Scope struct {
	Kind      string            `json:"kind"`
	Namespace string            `json:"namespace,omitempty"`
	Name      string            `json:"name"`
	Labels    map[string]string `json:"labels,omitempty"`
	// Annotations are those that a rule, a route or the setting rules.annotations names.
	Annotations map[string]string `json:"annotations,omitempty"`
	// Unnamed are the other annotations. They can hold tokens, so only routes and silences read them.
	Unnamed map[string]string `json:"-"`
	// Affected marks one that has no finding, but holds a victim or a blocker.
	Affected bool `json:"affected,omitempty"`
}

// FindingState says why a finding that does not fire has not ended.
type FindingState string

// The states of a finding. One that fires has none.
const (
	// FindingWaiting means that its rule no longer holds, but another may yet fire on its object or on a replacement.
	FindingWaiting FindingState = "waiting"
	// FindingUnknown means that its rule cannot tell, so it stands as it was last judged.
	FindingUnknown FindingState = "unknown"
)

// Finding is one rule that has been true of one object for long enough.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	// State is absent while the finding fires. In any other state it has no remediations.
	State FindingState `json:"state,omitempty" jsonschema:"enum=waiting,enum=unknown"`
	// WaitsFor names a rule that is pending or unknown on the object or on its replacement, while the finding waits.
	WaitsFor *Cause `json:"waitsFor,omitempty"`
	// StoppedAt is when a finding that waits last fired.
	StoppedAt time.Time `json:"stoppedAt,omitzero"`
	// ReplacedBy is the time by which an object must have been made to count as the replacement of one that is gone.
	ReplacedBy time.Time `json:"replacedBy,omitzero"`
	Since      time.Time `json:"since"`
	// SinceIsBound marks a Since that is only the object's creation time: the trouble began then or later.
	SinceIsBound bool      `json:"sinceIsBound,omitempty"`
	Object       ObjectRef `json:"object"`
	// Owner is the object's top-level owner, such as a pod's Deployment. It is absent for an object that has none.
	Owner *ObjectRef `json:"owner,omitempty"`
	// Team owns the object. It is absent if there are no teams, and outside an incident.
	Team         string       `json:"team,omitempty"`
	Summary      string       `json:"summary"`
	Evidence     []string     `json:"evidence"`
	Advice       string       `json:"advice"`
	Remediations []Suggestion `json:"remediations"`
	// Log names the container whose output shows the trouble.
	Log *Log `json:"log,omitempty"`
	// Cause is the finding that explains this one.
	Cause *Cause `json:"cause,omitempty"`
	// OrphanedAt is when the finding that explained it, or that it took over from, ended. It leaves the incident its rule's `for` after that.
	OrphanedAt time.Time `json:"orphanedAt,omitzero"`
	// WasRoot marks a symptom that has been a root, or took over from one. If it outlives its cause, it heads the incident again.
	WasRoot bool              `json:"wasRoot,omitempty"`
	Labels  map[string]string `json:"labels,omitempty"`
	Runbook string            `json:"runbook,omitempty"`
	// Terminal marks a trouble that waiting will not cure. Only `unstick why` and `unstick wait` look for that.
	Terminal bool `json:"terminal,omitempty"`
	// Shared marks a cause that many troubles have in common, such as a zone. Its object is not one of Kubernetes'.
	Shared bool `json:"shared,omitempty"`
	// LatestSince is when the last of the troubles began that a shared cause has taken in.
	LatestSince time.Time `json:"latestSince,omitzero"`
	// OnReport marks a finding whose rule went by a node agent's report. The report's silence or loss is then no recovery.
	OnReport bool `json:"onReport,omitempty"`
	// FromCluster marks the finding of a Rule resource. Its remedies are never automatic.
	FromCluster bool `json:"fromCluster,omitempty"`
}

// Roots says of each of an incident's findings whether it has no cause, or only a shared one that has none itself.
func Roots(findings []Finding) []bool {
	roots, shared := make([]bool, len(findings)), map[Cause]bool{}
	for n, f := range findings {
		if roots[n] = f.Cause == nil || len(shared) > 0 && shared[*f.Cause]; f.Shared && f.Cause == nil {
			shared[Cause{Rule: f.Rule, Object: f.Object}] = true
		}
	}
	return roots
}

// SilentCollector stands in place of a rule's name in the finding that unstick cannot see a cluster.
const SilentCollector = "collector-silent"

// OriginCluster is the origin of a rule that is a Rule resource in the cluster.
const OriginCluster = "cluster"

// Cause names a rule on an object, such as another finding of the same incident.
type Cause struct {
	Rule   string    `json:"rule"`
	Object ObjectRef `json:"object"`
}

// Suggestion is a remedy that a rule offers for a finding. Rules list the best first.
type Suggestion struct {
	Action string `json:"action"`
	// Risk says in a sentence what can go wrong.
	Risk string `json:"risk"`
	// Command does the same by hand.
	Command string            `json:"command"`
	Target  ObjectRef         `json:"target"`
	With    map[string]string `json:"with,omitempty"`
}
