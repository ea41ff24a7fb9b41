// Package chatops is what people can do from a chat, apart from how the chat carries it.
// An error that is a Mistake or a *schemas.Refusal is fit to show them. Any other means that nothing may have been stored.
package chatops

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/utils/clock"

	"github.com/unstick-dev/unstick/actions/internal/state"
	"github.com/unstick-dev/unstick/actions/remediation"
	"github.com/unstick-dev/unstick/internal/bus/incidents"
	"github.com/unstick-dev/unstick/internal/health"
	"github.com/unstick-dev/unstick/internal/ownership"
	"github.com/unstick-dev/unstick/schemas"
)

// maxSnooze bounds what anyone in a channel can keep quiet.
const maxSnooze = 7 * 24 * time.Hour

// Service is safe for concurrent use.
type Service struct {
	Store     *state.Store
	Approvals *remediation.Approvals
	Clock     clock.PassiveClock
	// Health gives the account of what is not known.
	Health func(context.Context) health.Account
	// Approvers are the users and groups that the configuration names for any action.
	Approvers []string
	Owners    ownership.Teams
	// AddSilence checks and stores a silence, and wakes no worker.
	AddSilence func(context.Context, schemas.Silence) error
}

// Mistake is an answer to a request that cannot be met.
type Mistake string

func (m Mistake) Error() string { return string(m) }

// Answer gives the words for a Mistake or a refusal, and hands any other error back.
func Answer(err error) (string, error) {
	if mistake, ok := errors.AsType[Mistake](err); ok {
		return string(mistake), nil
	}
	if refusal, ok := errors.AsType[*schemas.Refusal](err); ok {
		return "Refused: " + refusal.Message + ".", nil
	}
	return "", err
}

// reaches reports whether the caller's channel is for one of some teams. The fallback's is for all.
func (s *Service) reaches(by Caller, teams ...string) bool {
	own := func(team string) bool { return slices.Contains(by.Teams, s.Owners.OrFallback(team)) }
	return !s.Owners.Configured() || own(s.Owners.Fallback) || slices.ContainsFunc(teams, own)
}

// open gives an incident that the caller may keep quiet. That holds for every team, so one that is only affected may not.
func (s *Service) open(ctx context.Context, cluster, id string, by Caller) (*schemas.Incident, error) {
	event, err := incidents.Get(ctx, s.Store.Bus, cluster, id)
	if errors.Is(err, incidents.ErrNotFound) || err == nil && event.Incident.Resolved() {
		return nil, Mistake("That incident is not open.")
	}
	owner := s.Owners.Fallback
	if teams := event.Incident.Teams; len(teams) > 0 {
		owner = teams[0]
	}
	if err == nil && !s.reaches(by, owner) {
		return nil, Mistake("Nothing was done: it would hold for every team, so it is up to " + owner + ", which owns the cause.")
	}
	return &event.Incident, err
}

// Acknowledge stops an incident's escalation and reminders until it gets worse or gets a new cause.
func (s *Service) Acknowledge(ctx context.Context, cluster, id string, by Caller) error {
	incident, err := s.open(ctx, cluster, id, by)
	if err != nil {
		return err
	}
	holder, err := s.Store.Acknowledge(ctx, incident, by.Actor, s.Clock.Now())
	if err == nil {
		err = s.Store.WakeAll(ctx, *incident)
	}
	if err == nil && holder.ID != by.ID {
		return Mistake(holder.String() + " has acknowledged it already.")
	}
	return err
}

// Snooze silences one incident. It adds nothing if the incident is snoozed for about as long already.
func (s *Service) Snooze(ctx context.Context, cluster, id string, by Caller, length time.Duration, reason string) error {
	if length <= 0 || length > maxSnooze {
		return Mistake("From here a silence lasts up to a week; use `unstick silence` for a longer one.")
	}
	incident, err := s.open(ctx, cluster, id, by)
	if err != nil {
		return err
	}
	silences, err := s.Store.Silences(ctx)
	if err != nil {
		return err
	}
	until := s.Clock.Now().Add(length).UTC()
	for _, other := range silences {
		if other.Cluster == cluster && other.Incident == id && !other.Scheduled() && !other.Over(until.Add(-length/20)) && !other.OutgrownBy(*incident) {
			return s.Store.WakeAll(ctx, *incident)
		}
	}
	if err := s.AddSilence(ctx, schemas.Silence{Cluster: cluster, Incident: id, Author: by.String(), Reason: reason, ExpiresAt: until}); err != nil {
		return err
	}
	return s.Store.WakeAll(ctx, *incident)
}
