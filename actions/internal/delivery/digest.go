package delivery

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/unstick-dev/unstick/actions/internal/route"
	"github.com/unstick-dev/unstick/actions/internal/state"
	"github.com/unstick-dev/unstick/internal/instant"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

const (
	// digestSettle spares a digest an edit for each incident that joins it.
	digestSettle = 5 * time.Second
	maxListed    = 250
)

// capStorm lets an announcement through, or holds it in a digest. It stays
// there until it ends, gets worse or is retried: were it to follow later, a
// neglected cluster would still file hundreds of tickets, only more slowly.
func (l running) capStorm(ctx context.Context, f *facts, r *state.Record, next step) (step, error) {
	if r.Heard || r.Admitted || f.returned || l.Pacing.Storm.Limit == 0 || state.IsDigest(r.Incident) {
		next.send = next.until.IsZero()
		return next, nil
	}
	closed := ""
	if r.Digest != "" {
		digest, err := l.store.Get(ctx, r.Key().About(r.Digest))
		if err != nil {
			return next, err
		}
		if ended(&digest.Value) {
			closed = r.Digest
		}
	}
	if next.send || closed != "" {
		digest, err := l.store.Admit(ctx, state.Task{Key: r.Key(), Severity: f.incident.Severity}, l.Pacing.Storm, f.now, closed)
		if r.Admitted = digest == ""; err != nil || r.Admitted {
			return step{send: true}, err
		}
		if r.Digest != "" && r.Digest != digest && closed == "" {
			// It got worse, and is still past the cap.
			digest = r.Digest
		}
		r.Digest, r.Peak = digest, f.incident.Severity
	}
	r.Last = rootOnly(f.incident)
	return step{state: schemas.DeliveryHeld, reason: "a storm: it is listed in " + r.Digest, until: next.until}, nil
}

func ended(digest *state.Record) bool {
	return digest.Finished || digest.Last != nil && digest.Last.Resolved()
}

func (l running) members(ctx context.Context, digest *state.Record) ([]schemas.Incident, error) {
	records, err := l.store.Records(ctx, l.Name, digest.Cluster)
	var members []schemas.Incident
	for _, r := range records {
		if r.Digest == digest.Incident && r.State == schemas.DeliveryHeld && r.Last != nil {
			members = append(members, *r.Last)
		}
	}
	slices.SortFunc(members, func(a, b schemas.Incident) int {
		return cmp.Or(cmp.Compare(b.Severity.Rank(), a.Severity.Rank()), a.Since.Compare(b.Since), cmp.Compare(a.ID, b.ID))
	})
	return members, err
}

// evict wakes an incident that joined a digest just as it closed, so that it finds another place.
func (l running) evict(ctx context.Context, digest *state.Record) error {
	members, err := l.members(ctx, digest)
	for _, member := range members {
		if err == nil {
			err = l.store.Wake(ctx, state.Task{Key: digest.Key().About(member.ID), Severity: member.Severity})
		}
	}
	return err
}

// gatherDigest makes up an incident from those that are held, so that every receiver can deliver it.
func (l running) gatherDigest(ctx context.Context, f *facts, r *state.Record) error {
	f.settle, f.changedAt = max(f.settle, digestSettle), f.now
	f.match = route.Always()
	if r.Last == nil {
		r.Last = &schemas.Incident{ID: r.Incident, Cluster: r.Cluster, OpenedAt: f.now, Severity: schemas.SeverityInfo, Title: "Incidents held back in a storm"}
	}
	f.incident = *r.Last
	if ended(r) || !r.Heard && f.incident.OpenedAt.Add(f.settle).After(f.now) {
		return nil
	}
	if r.Told() && r.DeliveredAt.Add(f.settle).After(f.now) {
		// Listing the members for each one that joins would take quadratic time.
		f.postponed = r.DeliveredAt.Add(f.settle)
		return nil
	}
	members, err := l.members(ctx, r)
	if err != nil {
		return err
	}
	if len(members) == 0 {
		f.incident.Reason, f.incident.ResolvedAt = schemas.ResolvedRecovered, f.now
		f.incident.Revision++
		return nil
	}
	summarise(&f.incident, members)
	if content := contentOf(f.incident); content != r.Content {
		f.content = content
		f.incident.Revision++
	}
	return nil
}

func summarise(digest *schemas.Incident, members []schemas.Incident) {
	digest.Title = text.Count(len(members), "more incident") + " in " + digest.Cluster
	digest.Severity, digest.Since, digest.Total = members[0].Severity, members[0].Since, len(members)
	digest.Counts, digest.Findings = map[string]int{}, nil
	for i, member := range members {
		root := member.Findings[0]
		root.Severity, root.Summary, root.OnReport = member.Severity, member.Title, false
		root.Labels = map[string]string{"incident": member.ID}
		digest.Counts[root.Rule]++
		digest.Since = instant.Earliest(digest.Since, member.Life().BeganAt)
		if i < maxListed {
			digest.Findings = append(digest.Findings, root)
		}
	}
	digest.Namespaces, digest.Workloads = []schemas.Scope{}, []schemas.Scope{}
}

// contentOf changes when a digest says something else.
func contentOf(digest schemas.Incident) string {
	said, _ := json.Marshal([]any{digest.Title, digest.Since, digest.Counts, digest.Findings}) // They were read from JSON.
	return fmt.Sprintf("%x", sha256.Sum256(said))
}
