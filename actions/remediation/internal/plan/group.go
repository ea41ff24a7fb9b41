package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unstick-dev/unstick/actions/remediation/internal/guard"
	"github.com/unstick-dev/unstick/actions/remediation/internal/policy"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

const (
	// maxOpen bounds the questions that one incident asks a team at a time.
	maxOpen = 5
	// lateTargets is how long targets gather while a proposal for their like is open.
	lateTargets = 30 * time.Second
)

// group is like targets, which share a proposal.
type group struct {
	key      string
	proposal schemas.Proposal
	pods     int
	bytes    int
}

func likeness(t schemas.Terms) string {
	return fmt.Sprint(remedyKey(t.Action, t.With), t.SecondWriter, t.Approvals, t.Approvers, t.VerifiedOnly, t.Team)
}

// join adds a target to its group. One that does not fit waits for the next proposal.
func (r *round) join(key string, first schemas.Proposal, target schemas.Target) *schemas.Proposal {
	i := slices.IndexFunc(r.groups, func(g *group) bool { return g.key == key })
	if i < 0 {
		i, r.groups = len(r.groups), append(r.groups, &group{key: key, proposal: first, bytes: guard.Size(first.Terms)})
	}
	g := r.groups[i]
	listed := slices.ContainsFunc(g.proposal.Targets, func(t schemas.Target) bool { return t.Object.UID == target.Object.UID })
	pods, bytes := g.pods+len(target.Pods), g.bytes+guard.TargetSize(target)
	if listed || len(g.proposal.Targets) >= r.Guard.Policy.MaxTargets || pods > guard.MaxPods || bytes > guard.MaxBytes {
		return nil
	}
	g.pods, g.bytes = pods, bytes
	g.proposal.Targets = append(g.proposal.Targets, target)
	return &g.proposal
}

func (r *round) offer(draft schemas.Terms, grant *policy.Grant, target schemas.Target) {
	draft.ExpiresAt, draft.DryRun = r.now.Add(r.Guard.Policy.Expiry), r.Guard.Policy.DryRun
	key := fmt.Sprint(likeness(draft), draft.Risk, target.Object.Kind, target.FromCluster, len(target.Budgets) > 0, len(target.Unread) > 0, slices.Index(r.Guard.Policy.Grants, grant))
	r.join(key, schemas.Proposal{Terms: draft, State: schemas.ProposalOpen}, target)
}

// refuse records a guard's no, once for each incident, team, remedy and guard.
func (r *round) refuse(draft schemas.Terms, target schemas.Target, refusal *schemas.Refusal) verdict {
	switch refusal.Code {
	case schemas.RefusedPrecondition:
		return passed
	case schemas.RefusedGone, schemas.RefusedChanged:
		// The finding is behind the cluster, so its later remedies may be needless too.
		return waiting
	}
	remedy := remedyKey(draft.Action, draft.With)
	said := slices.ContainsFunc(r.History.byIncident[r.incident.ID], func(p *schemas.Proposal) bool {
		return p.Team == draft.Team && remedyKey(p.Action, p.With) == remedy && slices.ContainsFunc(p.Targets, func(t schemas.Target) bool { return p.Outcomes[t.Object.UID].Refusal == refusal.Code })
	})
	if !said {
		detail := guard.Detail(refusal.Message)
		draft.ExpiresAt = r.now
		first := schemas.Proposal{Terms: draft, State: schemas.ProposalRefused, Reason: detail, Outcomes: map[string]schemas.Outcome{}}
		if p := r.join(remedy+string(refusal.Code)+" "+draft.Team, first, target); p != nil {
			p.Outcomes[target.Object.UID] = schemas.Outcome{Result: schemas.ResultRefused, Refusal: refusal.Code, Detail: detail, At: r.now}
		}
	}
	if slices.Contains([]schemas.RefusalCode{schemas.RefusedUnreadable, schemas.RefusedUnhealthy, schemas.RefusedNodeBack, schemas.RefusedRestarting}, refusal.Code) {
		return waiting
	}
	return passed
}

// proposals numbers and seals the groups. An id follows from the number, so two remediators cannot both store one.
func (r *round) proposals() (made []schemas.Proposal) {
	number, open, recent := 0, map[string]int{}, map[string]bool{}
	for _, p := range r.History.byIncident[r.incident.ID] {
		if number = max(number, p.Number); p.State == schemas.ProposalOpen {
			open[p.Team]++
			recent[likeness(p.Terms)] = r.now.Sub(p.CreatedAt) < lateTargets
		}
	}
	for _, g := range r.groups {
		p := g.proposal
		if len(p.Targets) == 0 {
			continue
		}
		if p.State == schemas.ProposalOpen && p.Approvals > 0 {
			if open[p.Team] >= maxOpen || recent[likeness(p.Terms)] {
				continue
			}
			open[p.Team]++
		}
		number++
		id := sha256.Sum256(fmt.Appendf(nil, "%q %q %d", p.Cluster, p.Incident, number))
		p.ID, p.Number, p.CreatedAt, p.ChangedAt = hex.EncodeToString(id[:6]), number, r.now, r.now
		p.Risk = cautions(p.Targets) + p.Risk
		p.Digest = p.Sum()
		made = append(made, p)
	}
	return made
}

// cautions go ahead of the action's own risk, which every place that asks for an approval shows.
func cautions(targets []schemas.Target) (said string) {
	var budgets, unread []string
	for _, target := range targets {
		budgets = append(budgets, target.Budgets...)
		for _, owner := range target.Unread {
			unread = append(unread, owner.String())
		}
	}
	if len(budgets) > 0 {
		said += "This breaks the disruption budget " + someOf(budgets) + ". "
	}
	if len(unread) > 0 {
		said += "unstick may not read " + someOf(unread) + ", so it cannot see a hold there. "
	}
	return said
}

func someOf(names []string) string {
	const most, longest = 3, 120
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	return text.AndMore(text.Clip(strings.Join(names[:min(len(names), most)], ", "), longest), len(names)-most)
}
