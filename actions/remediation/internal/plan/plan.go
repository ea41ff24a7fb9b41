// Package plan turns an incident's suggestions into proposals. It stores nothing.
package plan

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/unstick-dev/unstick/actions/remediation/internal/cluster"
	"github.com/unstick-dev/unstick/actions/remediation/internal/guard"
	"github.com/unstick-dev/unstick/internal/remedy"
	"github.com/unstick-dev/unstick/schemas"
)

// Planner plans for one cluster.
type Planner struct {
	Guard   *guard.Guard
	History *History
}

// round is one look at one incident.
type round struct {
	Planner
	incident schemas.Incident
	now      time.Time
	reader   *cluster.Reader
	overRate error
	groups   []*group
	// taken holds the verdict on each remedy and target, since findings can share one.
	taken map[string]verdict
	// declined are the incident's proposals to which a person said no.
	declined map[*schemas.Proposal]bool
	left     guard.Allowances
	// lastResort admits what breaks a budget, and putOff notes that some remedy waits for that.
	lastResort, putOff bool
}

type verdict int

const (
	// passed leaves the way open for the rule's next remedy.
	passed verdict = iota
	// waiting is a refusal that will lift, and is no reason to do something harsher.
	waiting
	// unanswered is on offer again after it expired, and no longer holds the symptoms back.
	unanswered
	engaged
)

func (p Planner) round(incident schemas.Incident) *round {
	now := p.Guard.Clock.Now().UTC()
	return &round{
		Planner: p, incident: incident, now: now, reader: p.Guard.Cluster.Reader(), taken: map[string]verdict{},
		overRate: CheckRate(p.Guard.Policy, p.History.Spent(now)), declined: p.History.declinedIn(incident), left: guard.Allowances{},
	}
}

// Plan gives the proposals to make now: open ones, and refused ones that say why a remedy is not offered.
// The symptoms of a finding wait while a remedy for that finding is under way, or on offer for the first time.
func (p Planner) Plan(ctx context.Context, incident schemas.Incident) []schemas.Proposal {
	r := p.round(incident)
	covered := map[schemas.Cause]bool{}
	for _, finding := range incident.Findings {
		covered[causeOf(finding)] = finding.Cause != nil && covered[*finding.Cause] || r.treat(ctx, finding)
	}
	return r.proposals()
}

// steps splits suggestions into the rule's remedies, each with all of its targets.
func steps(suggestions []schemas.Suggestion) (all [][]schemas.Suggestion) {
	for _, s := range suggestions {
		last := len(all) - 1
		if last < 0 || all[last][0].Action != s.Action || slices.ContainsFunc(all[last], func(o schemas.Suggestion) bool { return o.Target == s.Target }) {
			all, last = append(all, nil), last+1
		}
		all[last] = append(all[last], s)
	}
	return all
}

// treat takes a finding's first remedy that is allowed and not spent, and reports whether that should cure its symptoms too.
func (r *round) treat(ctx context.Context, finding schemas.Finding) bool {
	if finding.State != "" {
		return r.History.underWay(finding)
	} else if r.awaitsOrder(finding) {
		return true
	}
	steps := steps(finding.Remediations)
	busy := func(s schemas.Suggestion) bool { return r.standing(s).busy }
	if i := slices.IndexFunc(steps, func(step []schemas.Suggestion) bool { return slices.ContainsFunc(step, busy) }); i >= 0 {
		steps = steps[i : i+1]
	}
	r.lastResort, r.putOff = false, false
	best, action := r.first(ctx, finding, steps)
	if best == passed && r.putOff {
		r.lastResort = true
		best, action = r.first(ctx, finding, steps)
	}
	return best == engaged && remedy.Of(action).Aim != remedy.Contains
}

// first goes through remedies until one is not passed over.
func (r *round) first(ctx context.Context, finding schemas.Finding, steps [][]schemas.Suggestion) (best verdict, action string) {
	origin := schemas.Target{Finding: causeOf(finding), FromCluster: finding.FromCluster}
	if finding.Owner != nil {
		origin.Workloads = []schemas.ObjectRef{*finding.Owner}
	}
	for _, step := range steps {
		for _, s := range step {
			key := s.Target.UID + remedyKey(s.Action, s.With)
			if r.taken[key] == passed {
				r.taken[key] = r.consider(ctx, origin, s, "")
			}
			best = max(best, r.taken[key])
		}
		if best != passed {
			return best, step[0].Action
		}
	}
	return passed, ""
}

// consider takes from origin only the finding that asks for the remedy, and its workloads.
func (r *round) consider(ctx context.Context, origin schemas.Target, s schemas.Suggestion, reverts string) verdict {
	draft := schemas.Terms{Cluster: r.incident.Cluster, Incident: r.incident.ID, Action: s.Action, With: s.With, Reverts: reverts}
	target := schemas.Target{Object: s.Target, Finding: origin.Finding, FromCluster: origin.FromCluster}
	policy, past := r.Guard.Policy, r.standing(s)
	switch {
	case past.renewed:
		return unanswered
	case past.busy:
		return engaged
	case past.spent || len(policy.Candidates(draft, target)) == 0:
		return passed
	case policy.Locates():
		var refusal *schemas.Refusal
		if draft.Team, target.Labels, refusal = r.Guard.Locate(ctx, r.reader, s.Target); refusal != nil {
			return r.refuse(draft, target, refusal)
		}
	}
	switch {
	case policy.Grant(draft, target) == nil:
		return passed
	case r.overRate != nil:
		r.refuse(draft, target, &schemas.Refusal{Code: schemas.RefusedLimit, Message: r.overRate.Error()})
		return waiting
	}
	a, refusal := r.Guard.Assess(ctx, r.reader, &schemas.Proposal{Terms: draft}, target)
	if a.Listening {
		return engaged
	} else if refusal != nil {
		return r.refuse(draft, target, refusal)
	}
	// The pods that are affected can give it to another team.
	draft.Team = a.Team
	grant := policy.Grant(draft, a.Target)
	if grant == nil || r.replacedInVain(s.Action, a.Target, a.Object.GetCreationTimestamp().Time) {
		return passed
	}
	if a.Target.Budgets = r.left.Broken(a); len(a.Target.Budgets) > 0 && !r.lastResort {
		r.putOff = true
		return passed
	}
	// What the bus says of the risk and the command is not believed.
	if reverts == "" {
		request := remedy.Request{Target: s.Target, With: s.With, Finalizers: a.Object.GetFinalizers(), Rollback: a.Target.Rollback}
		if abandons := r.Guard.Policy.Abandons; abandons != nil {
			request.Abandons = abandons(s.With["finalizer"])
		}
		s, _ = remedy.Suggest(s.Action, request)
		for _, owner := range origin.Workloads {
			a.NoteWorkload(owner)
		}
	}
	a.Target.Command = s.Command
	draft.Risk, draft.SecondWriter, draft.Replaces = strings.TrimSpace(a.Warning(ctx)+" "+s.Risk), a.SecondWriter, past.replaces
	draft.Approvals, draft.Approvers, draft.VerifiedOnly = grant.Approvals, grant.Approvers(draft.Team), grant.VerifiedOnly(draft.Team)
	if a.SecondWriter || a.Target.NeedsPerson() || past.manual || reverts != "" || len(r.declined) > 0 {
		draft.Approvals = max(draft.Approvals, 1)
	}
	if refusal := guard.CheckSize(draft, a.Target); refusal != nil {
		return r.refuse(draft, target, refusal)
	}
	r.offer(draft, grant, a.Target)
	r.left.Draw(a)
	if past.replaces != "" {
		return unanswered
	}
	return engaged
}

// Reversal proposes to take a taint or cordon back, if its node has returned.
func (p Planner) Reversal(ctx context.Context, cluster, incident, action string, target schemas.Target) []schemas.Proposal {
	r := p.round(schemas.Incident{ID: incident, Cluster: cluster})
	if s, reversible := remedy.Reversal(action, target.Object); reversible {
		r.consider(ctx, target, s, action)
	}
	return r.proposals()
}
