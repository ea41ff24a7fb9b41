package actions

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/unstick-dev/unstick/actions/internal/receiver"
	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/bus/incidents"
	"github.com/unstick-dev/unstick/internal/health"
	"github.com/unstick-dev/unstick/internal/service"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

// index lists incidents, and can give the whole of each.
type index struct {
	briefs []*service.Brief
	whole  func(*service.Brief) (schemas.Incident, error)
}

// index has the incidents of a cluster, or with "" of all. It may have others too.
// Those that ended long ago are slow to read, so enough says whether the caller can do without them.
func (s Service) index(ctx context.Context, cluster string, enough func([]*service.Brief) bool) (index, error) {
	if s.Briefs != nil {
		briefs, partial, err := s.Briefs(ctx)
		if err == nil && partial && !enough(briefs) {
			briefs, err = s.withOlder(ctx, briefs)
		}
		return index{briefs, func(b *service.Brief) (schemas.Incident, error) {
			event, err := incidents.Get(ctx, s.Bus, b.Cluster, b.ID)
			return event.Incident, err
		}}, err
	}
	stored, err := incidents.List(ctx, s.Bus, cluster)
	briefs, places := make([]*service.Brief, len(stored)), map[*service.Brief]int{}
	for i, incident := range stored {
		briefs[i] = new(service.BriefOf(incident))
		places[briefs[i]] = i
	}
	return index{briefs, func(b *service.Brief) (schemas.Incident, error) { return stored[places[b]], nil }}, err
}

func (s Service) withOlder(ctx context.Context, briefs []*service.Brief) ([]*service.Brief, error) {
	type key struct{ cluster, id string }
	stored, err := shared(ctx, s, "briefs", func(ctx context.Context) (map[key]*service.Brief, error) {
		stored := map[key]*service.Brief{}
		return stored, incidents.Each(ctx, s.Bus, "", func(e incidents.Event) {
			stored[key{e.Incident.Cluster, e.Incident.ID}] = new(service.BriefOf(e.Incident))
		})
	})
	if err != nil {
		return nil, err
	}
	all := maps.Clone(stored)
	for _, b := range briefs {
		all[key{b.Cluster, b.ID}] = b
	}
	return slices.Collect(maps.Values(all)), nil
}

// Incidents implements service.Service.
func (s Service) Incidents(ctx context.Context, filter service.IncidentFilter) (page service.IncidentPage, err error) {
	if err := filter.Check(); err != nil {
		return page, err
	}
	err = s.doubting(ctx, func(ctx context.Context, account health.Account) (err error) {
		page.At, page.Objects, page.Caveats = s.Clock.Now().UTC(), account.Objects(), service.CaveatsOf(account.About(filter.Cluster, filter.Namespace))
		if page.Incidents, page.Paged, err = s.selectIncidents(ctx, filter); err != nil || filter.Bare || len(page.Incidents) == 0 {
			return err
		}
		return s.addWhereabouts(ctx, filter.Cluster, page.Incidents)
	})
	return page, err
}

func (s Service) selectIncidents(ctx context.Context, filter service.IncidentFilter) (selected []schemas.RoutedIncident, end service.Paged, err error) {
	all, err := s.index(ctx, filter.Cluster, func([]*service.Brief) bool {
		return cmp.Or(filter.State, service.OpenIncidents) == service.OpenIncidents
	})
	if err != nil {
		return nil, end, err
	}
	hasTeam := filter.Team != "" && slices.ContainsFunc(all.briefs, func(b *service.Brief) bool { return slices.Contains(b.Teams, filter.Team) })
	hasRule := filter.Rule != "" && slices.ContainsFunc(all.briefs, func(b *service.Brief) bool { return slices.Contains(b.Rules, filter.Rule) })
	if err := cmp.Or(s.checkTeam(ctx, filter.Team, hasTeam), s.checkRule(ctx, filter.Rule, hasRule)); err != nil {
		return nil, end, err
	}
	briefs, end, err := service.Cut("incidents", where(all.briefs, filter.Selects), filter.Paging, func(b *service.Brief) string {
		return service.Key(service.Moment(b.OpenedAt), b.ID, b.Cluster)
	})
	selected = make([]schemas.RoutedIncident, 0, len(briefs))
	for _, brief := range briefs {
		// It may have ended or expired since it was listed.
		if incident, err := all.whole(brief); err == nil && filter.Selects(new(service.BriefOf(incident))) {
			selected = append(selected, schemas.RoutedIncident{Incident: incident, Deliveries: []schemas.Delivery{}})
		} else if err != nil && !errors.Is(err, incidents.ErrNotFound) {
			return nil, end, err
		}
	}
	return selected, end, err
}

// where leaves the list as it is, since that may be shared.
func where[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(one T) bool { return !keep(one) })
}

func (s Service) addWhereabouts(ctx context.Context, cluster string, routed []schemas.RoutedIncident) error {
	all, err := s.allDeliveries(ctx, cluster)
	if err != nil {
		return err
	}
	acknowledgements, err := shared(ctx, s, "acknowledgements", s.acknowledgements)
	about := map[string][]schemas.Delivery{}
	for _, d := range all {
		key := bus.Key(d.Cluster, d.Incident)
		about[key] = append(about[key], d)
	}
	for i, r := range routed {
		key := bus.Key(r.Cluster, r.ID)
		routed[i] = whereabouts(r.Incident, about[key], acknowledgements[key])
	}
	return err
}

func (s Service) acknowledgements(ctx context.Context) (map[string]receiver.Acknowledgement, error) {
	store, err := s.store(ctx)
	if err != nil {
		return nil, err
	}
	return store.Acknowledgements(ctx)
}

func whereabouts(incident schemas.Incident, records []schemas.Delivery, acknowledgement receiver.Acknowledgement) schemas.RoutedIncident {
	routed := schemas.RoutedIncident{Incident: incident, Deliveries: []schemas.Delivery{}}
	if acknowledgement.Holds(&incident) {
		routed.Acknowledged = &schemas.Acknowledgement{By: acknowledgement.By, At: acknowledgement.At}
	}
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

// Incident implements service.Service.
func (s Service) Incident(ctx context.Context, query service.IncidentQuery) (routed schemas.RoutedIncident, err error) {
	incident, err := s.find(ctx, query.IncidentRef)
	if err != nil || query.Bare {
		return schemas.RoutedIncident{Incident: incident, Deliveries: []schemas.Delivery{}}, err
	}
	store, err := s.store(ctx)
	if err != nil {
		return routed, err
	}
	records, err := s.readDeliveries(ctx, incident.Cluster, incident.ID)
	if err != nil {
		return routed, err
	}
	acknowledgement, err := store.PeekAcknowledgement(ctx, &incident)
	return whereabouts(incident, records, acknowledgement), err
}

func (s Service) find(ctx context.Context, ref service.IncidentRef) (none schemas.Incident, _ error) {
	if ref.Cluster != "" {
		if event, err := incidents.Get(ctx, s.Bus, ref.Cluster, ref.ID); !errors.Is(err, incidents.ErrNotFound) {
			return event.Incident, err
		}
	}
	matches := func(b *service.Brief) bool {
		return ref.ID != "" && strings.HasPrefix(b.ID, ref.ID) && cmp.Or(ref.Cluster, b.Cluster) == b.Cluster
	}
	all, err := s.index(ctx, ref.Cluster, func(briefs []*service.Brief) bool { return slices.ContainsFunc(briefs, matches) })
	if err != nil {
		return none, err
	}
	found := where(all.briefs, matches)
	if exact := where(found, func(b *service.Brief) bool { return b.ID == ref.ID }); len(exact) > 1 {
		return none, service.Invalid.Because("%d clusters have an incident %q; name the cluster", len(exact), ref.ID)
	} else if len(exact) == 1 {
		found = exact
	}
	if len(found) > 1 {
		return none, service.Invalid.Because("%d incidents have ids that start with %q; give more of it", len(found), ref.ID)
	} else if len(found) == 1 {
		if incident, err := all.whole(found[0]); !errors.Is(err, incidents.ErrNotFound) {
			return incident, err
		}
	}
	return none, service.NotFound.Because("there is no incident %q; `unstick incidents --all` lists them", text.Clip(ref.ID, 64))
}

func (s Service) findOpen(ctx context.Context, ref service.IncidentRef) (schemas.Incident, error) {
	incident, err := s.find(ctx, ref)
	if err == nil && incident.Resolved() {
		return incident, service.Conflict.Because("incident %s is not open: it ended as %s", incident.ID, strings.TrimSuffix(string(incident.Reason)+" into "+incident.MergedInto, " into "))
	}
	return incident, err
}
