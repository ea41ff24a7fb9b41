package actions

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/unstick-dev/unstick/actions/internal/state"
	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/bus/incidents"
	"github.com/unstick-dev/unstick/internal/config"
	"github.com/unstick-dev/unstick/schemas"
)

// Filter selects deliveries. An empty field selects all, and a receiver's name its copies too.
type Filter struct {
	Receiver, Cluster, Incident string
	State                       schemas.DeliveryState
}

// Deliveries lists where receivers stand with incidents, failures first. It
// leaves out the pairs that no route joins, unless the filter asks for that state.
func Deliveries(ctx context.Context, b *bus.Bus, filter Filter) ([]schemas.Delivery, error) {
	s, err := state.Open(ctx, b)
	if err != nil {
		return nil, err
	}
	return deliveries(ctx, s, filter)
}

// candidates reads as few records as the filter allows: an incident's page asks on every view.
func (f Filter) candidates(ctx context.Context, s *state.Store) ([]state.Record, error) {
	if f.Cluster != "" && f.Incident != "" {
		return s.RecordsOf(ctx, f.Cluster, f.Incident)
	}
	return s.Records(ctx, "", f.Cluster)
}

// listed gives records as people should see them.
func listed(ctx context.Context, s *state.Store, records []state.Record) (all []schemas.Delivery, err error) {
	standings := map[string]state.Standing{}
	for _, r := range records {
		if _, known := standings[r.Receiver]; !known {
			if standings[r.Receiver], err = s.Standing(ctx, r.Receiver); err != nil {
				return nil, err
			}
		}
		all = append(all, r.Listed(standings[r.Receiver])...)
	}
	return all, nil
}

func deliveries(ctx context.Context, s *state.Store, filter Filter) ([]schemas.Delivery, error) {
	records, err := filter.candidates(ctx, s)
	if err != nil {
		return nil, err
	}
	all, err := listed(ctx, s, records)
	selected := []schemas.Delivery{}
	for _, d := range all {
		inState := d.State == filter.State || filter.State == "" && d.State != schemas.DeliveryUnrouted
		if inState && cmp.Or(filter.Incident, d.Incident) == d.Incident && slices.Contains([]string{"", d.Receiver, config.Original(d.Receiver)}, filter.Receiver) {
			selected = append(selected, d)
		}
	}
	rank := func(d schemas.Delivery) int {
		return slices.Index([]schemas.DeliveryState{schemas.DeliveryAbandoned, schemas.DeliveryRetrying, schemas.DeliveryBlocked, schemas.DeliveryDead}, d.State)
	}
	slices.SortStableFunc(selected, func(a, b schemas.Delivery) int {
		return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Incident, b.Incident), cmp.Compare(a.Receiver, b.Receiver))
	})
	return selected, err
}

// Retry makes the selected deliveries that failed due at once, and lists them.
// Those held in a digest are announced too, if the filter names their incident or their state.
func Retry(ctx context.Context, b *bus.Bus, filter Filter) ([]schemas.Delivery, error) {
	s, err := state.Open(ctx, b)
	if err != nil {
		return nil, err
	}
	selected, err := deliveries(ctx, s, filter)
	retried, resumed := []schemas.Delivery{}, map[string]bool{}
	for _, d := range selected {
		if err == nil && d.State.Failing() && !resumed[d.Receiver] {
			resumed[d.Receiver], err = true, s.Resume(ctx, d.Receiver)
		}
		named := filter.Incident != "" || filter.State != ""
		if err == nil && (d.State.Failing() || d.State == schemas.DeliveryHeld && named) {
			var released bool
			if released, err = release(ctx, s, d); released && err == nil {
				retried = append(retried, d)
			}
		}
	}
	return retried, err
}

// release waits for a worker that has the delivery in hand, or for the lease of one that died.
func release(ctx context.Context, s *state.Store, d schemas.Delivery) (released bool, err error) {
	err = state.WhenFree(ctx, 100*time.Millisecond, func() (err error) {
		released, err = s.Release(ctx, state.Key{Receiver: d.Receiver, Cluster: d.Cluster, Incident: d.Incident})
		return err
	})
	return released, err
}

// Incidents lists those of a cluster, or with "" of all, oldest first, with
// where each went. It includes the resolved ones that are still kept.
func Incidents(ctx context.Context, b *bus.Bus, cluster string) ([]schemas.RoutedIncident, error) {
	s, err := state.Open(ctx, b)
	if err != nil {
		return nil, err
	}
	stored, err := incidents.List(ctx, b, cluster)
	if err != nil {
		return nil, err
	}
	records, err := s.Records(ctx, "", cluster)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(records, func(a, b state.Record) int { return cmp.Compare(a.Receiver, b.Receiver) })
	all, err := listed(ctx, s, records)
	about := map[string][]schemas.Delivery{}
	for _, r := range all {
		key := bus.Key(r.Cluster, r.Incident)
		about[key] = append(about[key], r)
	}
	routed := make([]schemas.RoutedIncident, len(stored))
	for i, incident := range stored {
		routed[i] = whereabouts(incident, about[bus.Key(incident.Cluster, incident.ID)])
	}
	return routed, err
}

func whereabouts(incident schemas.Incident, records []schemas.Delivery) schemas.RoutedIncident {
	routed := schemas.RoutedIncident{Incident: incident, Deliveries: []schemas.Delivery{}}
	var reasons, troubles []string
	for _, r := range records {
		if r.State != schemas.DeliveryUnrouted {
			routed.Deliveries = append(routed.Deliveries, r)
			reasons = append(reasons, r.Receiver+" ("+string(r.State)+"): "+r.Reason)
		} else if r.Reason != "" && !slices.Contains(troubles, r.Reason) {
			troubles = append(troubles, r.Reason)
		}
	}
	switch {
	case slices.ContainsFunc(records, func(d schemas.Delivery) bool { return !d.DeliveredAt.IsZero() }):
	case len(records) == 0:
		routed.Nowhere = "no action worker has seen it"
	case len(reasons) == 0:
		routed.Nowhere = strings.Join(append([]string{"no route matches"}, troubles...), "; ")
	default:
		routed.Nowhere = strings.Join(reasons, "; ")
	}
	return routed
}
