package delivery

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/unstick-dev/unstick/actions/internal/receiver"
	"github.com/unstick-dev/unstick/actions/internal/state"
	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/schemas"
)

// Recheck is how often a worker makes sure that the store has its view of the
// receivers. One with other settings may have started later, and stopped since.
const Recheck = 30 * time.Second

// errSuperseded means that a worker which started later has renamed, redirected or rerouted the receiver.
var errSuperseded = errors.New("the receiver has newer settings")

func (l *Dispatcher) superseded(standing state.Standing) bool {
	return standing.Successor != "" || standing.Destination != "" && standing.Destination != l.Destination
}

func (l *Dispatcher) routedAnew(standing state.Standing) bool {
	return standing.Routing != "" && standing.Routing != l.Routing
}

// TypeOf names the type of receiver that a destination is of.
func TypeOf(destination string) string { return strings.Split(destination, ":")[0] }

// Has reports whether one of some dispatchers is a receiver's.
func Has(dispatchers []*Dispatcher, receiver string) bool {
	return slices.ContainsFunc(dispatchers, func(l *Dispatcher) bool { return l.Name == receiver })
}

// enrol makes the dispatcher's settings the receiver's. A new name takes over from a former one with the same destination.
func (l running) enrol(ctx context.Context) error {
	own, err := l.store.Standing(ctx, l.Name)
	if err != nil {
		return err
	}
	if own.Name != "" && !own.Removed || l.Destination == "" {
		return l.stand(ctx, nil)
	}
	return state.WhenFree(ctx, handOver/10, func() error { return l.store.Alone(ctx, l.takeOver) })
}

// Former gives the receiver that the dispatcher carries on from, if its own name is new.
func (l *Dispatcher) Former(standings map[string]state.Standing) (former state.Standing, renamed bool) {
	// Copies can share a destination, and each must carry on with its own team's tickets.
	anothers := func(s state.Standing) bool {
		_, team, _ := strings.Cut(s.Name, "/")
		return s.Successor == "" && !l.serves(team) && slices.ContainsFunc(l.All, func(other *Dispatcher) bool {
			own, known := standings[other.Name]
			return (!known || own.Removed) && other.Destination == l.Destination && other.serves(team)
		})
	}
	formers := slices.DeleteFunc(slices.Collect(maps.Values(standings)), func(s state.Standing) bool {
		return Has(l.All, s.Name) || s.Destination != l.Destination || cmp.Or(s.Successor, l.Name) != l.Name || anothers(s)
	})
	if own, known := standings[l.Name]; known && !own.Removed || len(formers) == 0 || l.Destination == "" {
		return former, false
	}
	return slices.MaxFunc(formers, func(a, b state.Standing) int {
		return cmp.Or(a.EnrolledAt.Compare(b.EnrolledAt), cmp.Compare(a.Name, b.Name))
	}), true
}

func (l running) takeOver(ctx context.Context) error {
	standings, err := l.store.Standings(ctx)
	if err != nil {
		return err
	}
	former, renamed := l.Former(standings)
	if !renamed {
		return l.stand(ctx, nil)
	}
	// This stops the workers that still have the former name, before their records go.
	if err := l.store.ChangeStanding(ctx, former.Name, func(s *state.Standing) bool {
		s.Removed, s.Successor = true, l.Name
		return true
	}); err != nil {
		return err
	}
	if err := l.store.Rename(ctx, former.Name, l.Name); err != nil {
		return err
	}
	l.Log.Info("carrying on from a receiver with the same destination", "former", former.Name)
	return l.stand(ctx, former.Failure)
}

// stand also lets a receiver that is down be tried at once, as its settings may be new.
func (l running) stand(ctx context.Context, inherited *schemas.ReceiverFailure) error {
	return l.store.ChangeStanding(ctx, l.Name, func(s *state.Standing) bool {
		s.Destination, s.EnrolledAt, s.Removed, s.Successor = l.Destination, l.Clock.Now(), false, ""
		s.Routing, s.Failure, s.ProbeAt = l.Routing, cmp.Or(s.Failure, inherited), time.Time{}
		return true
	})
}

// stayEnrolled returns when the context ends. A worker that is being replaced has stopped before the second look.
func (l running) stayEnrolled(ctx context.Context) error {
	for displaced := false; bus.Sleep(ctx, Recheck); {
		standing, err := l.store.Standing(ctx, l.Name)
		before := displaced
		if displaced = err == nil && (standing.Name == "" || standing.Removed || standing.Destination != l.Destination || l.routedAnew(standing)); displaced && before {
			return errors.New("its stored settings are another worker's, or were lost; give all action workers the same teams, receivers, routes and silences")
		}
	}
	return context.Cause(ctx)
}

func (l running) redirect(ctx context.Context, row *state.Row) error {
	if !l.repoint(&row.Value) {
		return nil
	}
	return l.store.Put(ctx, row)
}

// repoint notices that a record was made for another destination. A receiver that
// looks for its marker finds out for itself whether it can carry on; any other starts afresh.
func (l *Dispatcher) repoint(r *state.Record) (changed bool) {
	if !r.Heard || r.Destination == l.Destination {
		return false
	}
	switch {
	case r.Destination == "":
	case l.Type.KeepsItems() && TypeOf(r.Destination) == TypeOf(l.Destination):
		if r.Moved = !r.Finished; r.State.Failing() {
			r.State, r.Reason, r.RetryAt = schemas.DeliveryWaiting, "to be tried again", time.Time{}
		}
	default:
		startAfresh(r)
	}
	r.Destination = l.Destination
	return true
}

// startAfresh leaves what was sent to a former destination behind.
func startAfresh(r *state.Record) {
	if !r.Ended() {
		r.Abandoned = append(r.Abandoned, receiver.Abandoned{Link: r.Link, Reason: receiver.Redirected})
	}
	*r = state.Record{Last: r.Last, Journal: receiver.Journal{Abandoned: r.Abandoned}, Finished: r.Finished, Delivery: schemas.Delivery{
		Receiver: r.Receiver, Cluster: r.Cluster, Incident: r.Incident, Title: r.Title, State: schemas.DeliverySkipped, Reason: receiver.Redirected,
	}}
}
