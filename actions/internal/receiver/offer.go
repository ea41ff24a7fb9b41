package receiver

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

// Offer is a proposal that no later one replaces. Its text comes from the cluster.
type Offer struct {
	schemas.Proposal
	// Earlier are the ids of the expired proposals that it renews, the latest first.
	Earlier []string
}

// Acknowledgement says that a person has taken an incident on, as it was then.
type Acknowledgement struct {
	By       schemas.Actor    `json:"by"`
	Severity schemas.Severity `json:"severity,omitempty"`
	At       time.Time        `json:"at"`
	Extent   *schemas.Extent  `json:"extent,omitempty"`
}

// Holds reports whether the incident has gone no further than the person saw.
func (a Acknowledgement) Holds(incident *schemas.Incident) bool {
	return !a.At.IsZero() && incident.Severity.Rank() <= a.Severity.Rank() && !incident.Outgrew(a.Extent, a.At)
}

// Offers folds each chain of renewals into its last proposal.
func Offers(proposals []schemas.Proposal) (offers []Offer) {
	replaces, replaced := map[string]string{}, map[string]bool{}
	for _, p := range proposals {
		replaces[p.ID], replaced[p.Replaces] = p.Replaces, true
	}
	for _, p := range proposals {
		if replaced[p.ID] && p.State == schemas.ProposalExpired {
			continue
		}
		offer := Offer{Proposal: p}
		for id := p.Replaces; id != "" && len(offer.Earlier) < len(proposals); id = replaces[id] {
			offer.Earlier = append(offer.Earlier, id)
		}
		offers = append(offers, offer)
	}
	return offers
}

// Stamp is a short text that changes when the value does.
func Stamp(value any) string {
	data, _ := json.Marshal(value)
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%x", sum[:8])
}

// Fold is the targets that fared alike.
type Fold struct {
	// Label is unstick's own words. Detail is the first target's, and like Names comes from the cluster.
	Label, Detail string
	Names         []string
}

// Folds groups the targets by outcome. The smallest group comes first, because the exceptions are the news.
func (o Offer) Folds() (folds []Fold) {
	for _, target := range o.Targets {
		outcome := o.Outcomes[target.Object.UID]
		label := fared(outcome)
		i := slices.IndexFunc(folds, func(f Fold) bool { return f.Label == label })
		if i < 0 {
			i, folds = len(folds), append(folds, Fold{Label: label, Detail: Line(outcome.Detail, maxName)})
		}
		folds[i].Names = append(folds[i].Names, Line(target.Object.String(), maxName))
	}
	slices.SortStableFunc(folds, func(a, b Fold) int { return cmp.Compare(len(a.Names), len(b.Names)) })
	return folds
}

func fared(o schemas.Outcome) string {
	label := map[schemas.Result]string{
		schemas.ResultApplied: "changed", schemas.ResultFailed: "failed", schemas.ResultUnknown: "perhaps changed",
		schemas.ResultLeftOut: "left out", schemas.ResultDryRun: "would be changed", schemas.ResultRefused: "refused (" + safeID(string(o.Refusal)) + ")",
	}[o.Result]
	return cmp.Or(label, "not changed") + map[schemas.Effect]string{
		schemas.EffectCleared: " and recovered", schemas.EffectPersists: " but still stuck", schemas.EffectUnconfirmed: ", recovery not confirmed",
	}[o.Effect]
}

// verdict is unstick's own words for the state.
func (o Offer) verdict() string {
	return cmp.Or(map[schemas.ProposalState]string{
		schemas.ProposalOpen: "is proposed", schemas.ProposalRunning: "is under way", schemas.ProposalConfirming: "is done, and awaits recovery",
		schemas.ProposalSucceeded: "worked", schemas.ProposalFailed: "did not work", schemas.ProposalRefused: "was refused by a guard",
		schemas.ProposalDenied: "was denied", schemas.ProposalExpired: "has expired", schemas.ProposalWithdrawn: "is no longer needed",
		schemas.ProposalRehearsed: "was rehearsed in a dry run",
	}[o.State], "is in an unknown state")
}

// Headline is unstick's own sentence on the proposal.
func (o Offer) Headline() string {
	return fmt.Sprintf("Remedy %s on %s %s", safeID(o.Action), text.Count(len(o.Targets), "target"), o.verdict())
}

// Concluded reports whether the proposal has an outcome that is news. One that lapsed, or was never offered, has none.
func (o Offer) Concluded() bool {
	switch o.State {
	case schemas.ProposalSucceeded, schemas.ProposalFailed, schemas.ProposalRehearsed, schemas.ProposalDenied:
		return true
	case schemas.ProposalRefused:
		return len(o.ApprovedBy) > 0 || o.ChangedAt.After(o.CreatedAt)
	}
	return false
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9 ,./()-]`)

// Outcome is the note on a proposal that has concluded.
func (o Offer) Outcome() Note {
	const maxNames, maxDetail = 5, 2000
	var parts []string
	for _, actor := range o.ApprovedBy {
		parts = append(parts, "Approved by "+actor.String()+".")
	}
	if o.State != schemas.ProposalDenied {
		for _, fold := range o.Folds() {
			parts = append(parts, fmt.Sprintf("%d %s (%s).", len(fold.Names), fold.Label, text.Some(fold.Names, maxNames)))
		}
	}
	// The differences are left out, since an image or a variable would not keep its spelling.
	for _, target := range o.Targets[:min(len(o.Targets), maxNames)] {
		if target.Rollback != nil {
			parts = append(parts, fmt.Sprintf("The revision to go back to was %d for %s.", target.Rollback.Revision, target.Object))
		}
	}
	// Trackers share no markup, so only characters that mean nothing in any of them stay.
	detail := Inert(notInName.ReplaceAllString(strings.Join(parts, " "), "-"), maxDetail)
	return Note{
		Key: "outcome-" + o.ID, Kind: NoteOutcome, Text: o.Headline() + ".",
		Detail: strings.TrimSpace(detail + " For every step, run unstick audit " + safeID(o.ID)),
	}
}
