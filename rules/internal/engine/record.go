package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/unstick-dev/unstick/internal/instant"
	"github.com/unstick-dev/unstick/schemas"
)

// Limits on a record. Merges get only some of the steps, so that hundreds cannot crowd out what follows.
const (
	maxRecordedRules    = 100
	maxRecordedEvidence = 5
	maxSteps            = 100
	maxMergeSteps       = 40
)

// grow gives a record with an incident's present state folded in. Events share records, so none is changed in place.
func grow(before *schemas.Record, now schemas.Incident, lastFingerprint string, at time.Time) *schemas.Record {
	root, total := now.Findings[0], now.Total
	var r schemas.Record
	if before != nil {
		r = *before
	}
	explained, atPeak := false, false
	for _, f := range now.Findings {
		if f.State == schemas.FindingWaiting {
			total--
		} else {
			atPeak = atPeak || f.Severity == r.PeakSeverity
		}
		explained = explained || f.Cause != nil && f.Rule == r.Root.Rule && f.Object == r.Root.Object
	}
	noteRules(&r, firstTroubles(now.Findings, r.Rules))
	worse := now.Severity.Rank() > r.PeakSeverity.Rank()
	switch {
	case before == nil:
		addStep(&r, schemas.Step{At: now.OpenedAt, Kind: schemas.StepOpened, Severity: now.Severity, Title: now.Title})
	case now.Fingerprint != lastFingerprint:
		addStep(&r, schemas.Step{At: at, Kind: schemas.StepCause, Rule: root.Rule, Object: root.Object, Title: now.Title})
	}
	if worse && before != nil {
		addStep(&r, schemas.Step{At: at, Kind: schemas.StepWorse, Severity: now.Severity})
	}
	// At the same severity it is worse with more findings, or with a better account of them. What outlives its cause is neither.
	heads := atPeak && root.OrphanedAt.IsZero() && root.State != schemas.FindingWaiting
	if worse || heads && (explained || total > r.PeakTotal || total == r.PeakTotal && now.Fingerprint != lastFingerprint) {
		root = plain(root)
		root.Remediations = []schemas.Suggestion{}
		root.Evidence = root.Evidence[:min(len(root.Evidence), maxRecordedEvidence)]
		r.Title, r.Root, r.PeakSeverity = now.Title, root, now.Severity
		r.Teams = schemas.JoinTeams(now.Teams, r.Teams)
	}
	r.Teams = schemas.JoinTeams(r.Teams, now.Teams)
	r.PeakTotal, r.BeganAt = max(r.PeakTotal, total), instant.Earliest(r.BeganAt, now.Since)
	r.Namespaces, r.Workloads = addScopes(r.Namespaces, now.Namespaces), addScopes(r.Workloads, now.Workloads)
	return &r
}

// absorb gives the union of a record with that of an incident that is merged into it.
func absorb(survivor *schemas.Record, id string, merged *schemas.Record, at time.Time) *schemas.Record {
	if survivor == nil || merged == nil {
		return survivor
	}
	r, merges := *survivor, 0
	noteRules(&r, slices.DeleteFunc(slices.Clone(merged.Steps), func(step schemas.Step) bool { return step.Kind != schemas.StepStuck }))
	for _, rule := range merged.Rules {
		addRule(&r, rule)
	}
	for _, step := range r.Steps {
		// A crash may have cut this merge short before.
		if step.Incident == id {
			merges = maxMergeSteps
		} else if step.Kind == schemas.StepMerged {
			merges++
		}
	}
	if !slices.ContainsFunc(r.Steps, func(step schemas.Step) bool { return step.Incident == id }) {
		r.Merges++
	}
	if merges < maxMergeSteps {
		addStep(&r, schemas.Step{At: at, Kind: schemas.StepMerged, Incident: id, Severity: merged.PeakSeverity, Title: merged.Title})
	}
	if merged.PeakSeverity.Rank() > r.PeakSeverity.Rank() {
		r.Title, r.Root, r.PeakSeverity = merged.Title, merged.Root, merged.PeakSeverity
		r.Teams = schemas.JoinTeams(merged.Teams, r.Teams)
		addStep(&r, schemas.Step{At: at, Kind: schemas.StepWorse, Severity: r.PeakSeverity})
	}
	r.Teams = schemas.JoinTeams(r.Teams, merged.Teams)
	r.PeakTotal, r.BeganAt = max(r.PeakTotal, merged.PeakTotal), instant.Earliest(r.BeganAt, merged.BeganAt)
	r.Namespaces, r.Workloads = addScopes(r.Namespaces, merged.Namespaces), addScopes(r.Workloads, merged.Workloads)
	return &r
}

// firstTroubles gives a step for the oldest finding of each rule that is not known yet.
func firstTroubles(findings []schemas.Finding, known []string) (steps []schemas.Step) {
	for _, f := range findings {
		if _, found := slices.BinarySearch(known, f.Rule); found {
			continue
		}
		step := schemas.Step{At: f.Since, Kind: schemas.StepStuck, Rule: f.Rule, Object: f.Object}
		if n := slices.IndexFunc(steps, func(s schemas.Step) bool { return s.Rule == f.Rule }); n < 0 {
			steps = append(steps, step)
		} else if f.Since.Before(steps[n].At) {
			steps[n] = step
		}
	}
	slices.SortFunc(steps, func(a, b schemas.Step) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Rule, b.Rule)) })
	return steps
}

func noteRules(r *schemas.Record, troubles []schemas.Step) {
	for _, step := range troubles {
		if addRule(r, step.Rule) {
			addStep(r, step)
		}
	}
}

func addRule(r *schemas.Record, rule string) (added bool) {
	n, found := slices.BinarySearch(r.Rules, rule)
	if added = !found && len(r.Rules) < maxRecordedRules; added {
		r.Rules = slices.Insert(slices.Clip(r.Rules), n, rule)
	}
	return added
}

func addStep(r *schemas.Record, step schemas.Step) {
	if len(r.Steps) < maxSteps {
		r.Steps = append(slices.Clip(r.Steps), step)
	}
}

func addScopes(kept, more []schemas.Scope) []schemas.Scope {
	for _, s := range more {
		same := func(other schemas.Scope) bool {
			return other.Name == s.Name && other.Namespace == s.Namespace && other.Kind == s.Kind
		}
		if len(kept) < schemas.MaxRecordedScopes && !slices.ContainsFunc(kept, same) {
			kept = append(slices.Clip(kept), schemas.Scope{Kind: s.Kind, Namespace: s.Namespace, Name: s.Name})
		}
	}
	return kept
}
