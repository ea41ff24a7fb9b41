package actions

import (
	"context"
	"net/http"
	"time"

	"github.com/unstick-dev/unstick/actions/internal/chatops"
	"github.com/unstick-dev/unstick/actions/internal/state"
	"github.com/unstick-dev/unstick/actions/remediation"
	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/schemas"
)

// ServeHTTP takes Slack's signed requests. Mount it at POST /slack, with no other check in front.
func (w *Worker) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	w.slack.ServeHTTP(response, request)
}

func (w *Worker) chatService(s *state.Store, approvals *remediation.Approvals) *chatops.Service {
	service := &chatops.Service{Store: s, Approvals: approvals, Clock: w.options.Clock, AddSilence: func(ctx context.Context, silence schemas.Silence) error {
		_, err := addSilence(ctx, s, silence, w.options.Clock.Now())
		return err
	}}
	service.Owners = w.options.Config.Owners()
	service.Health = Health(s.Bus, w.options.Clock, nil).Read
	for _, allow := range w.options.Config.Remediation.Allow {
		service.Approvers = append(service.Approvers, allow.Approvers...)
	}
	return service
}

// followProposals turns each change of a proposal into tasks. It starts with all that there are, so none is missed.
func (w *Worker) followProposals(ctx context.Context, s *state.Store, approvals *remediation.Approvals) error {
	return approvals.Follow(ctx, func(p schemas.Proposal) error {
		task := state.Task{Key: state.Key{Cluster: p.Cluster, Incident: p.Incident}, Severity: schemas.SeverityWarning}
		if p.State.Active() {
			task.Severity = schemas.SeverityCritical
		}
		for _, l := range w.dispatchers {
			if task.Receiver = l.Name; l.Concerns(p) {
				if err := s.Wake(ctx, task); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// Acknowledged says who has taken an incident on, and when. The time is zero if nobody has, or it has since got worse or got a new cause.
func Acknowledged(ctx context.Context, b *bus.Bus, incident *schemas.Incident) (by schemas.Actor, at time.Time, err error) {
	s, err := state.Open(ctx, b)
	if err != nil {
		return by, at, err
	}
	acknowledgement, err := s.PeekAcknowledgement(ctx, incident)
	return acknowledgement.By, acknowledgement.At, err
}
