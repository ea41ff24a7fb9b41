package console

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/a-h/templ"

	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/console/internal/page"
	"github.com/unstick-dev/unstick/internal/console/internal/timeline"
	"github.com/unstick-dev/unstick/schemas"
)

var errDisconnected = errors.New("not connected")

func (s *server) clusters() page.Read[[]page.Cluster] {
	return shared(s.reads, "clusters", func(ctx context.Context) ([]page.Cluster, error) {
		heard, err := s.Bus.Clusters(ctx)
		if err != nil {
			return nil, err
		}
		statuses, err := s.Bus.Statuses(ctx)
		if err != nil {
			return nil, err
		}
		rows, err := statuses.List(ctx, ">")
		reported := map[string]bus.ClusterStatus{}
		for _, row := range rows {
			reported[row.Value.Cluster] = row.Value
		}
		// An account that may not read the roster casts no doubt.
		roster, unknown := s.Bus.Roster(ctx)
		clusters := make([]page.Cluster, len(heard))
		for i, info := range heard {
			clusters[i] = page.Cluster{ClusterInfo: info, Status: reported[info.Name], Unjudged: unknown == nil && !holds(roster, info.Name)}
		}
		return clusters, err
	})
}

// holds counts a cluster that is being handed from one worker to another.
func holds(roster []bus.Member, cluster string) bool {
	return slices.ContainsFunc(roster, func(worker bus.Member) bool {
		_, held := worker.Holds[cluster]
		return held || worker.Passed[cluster] != ""
	})
}

func only(clusters page.Read[[]page.Cluster], name string) page.Read[[]page.Cluster] {
	clusters.Value = slices.DeleteFunc(slices.Clone(clusters.Value), func(c page.Cluster) bool { return c.Name != name })
	return clusters
}

func (s *server) rules(_ *http.Request, f page.Frame) (int, templ.Component) {
	clusters := s.clusters()
	f.Notices = page.Doubts(clusters, f.Now)
	return http.StatusOK, page.NewRules(f, s.Pages.Rules().List(), clusters.Value).Page()
}

func (s *server) pipeline(r *http.Request, f page.Frame) (int, templ.Component) {
	shown := page.Health{Frame: f, Number: pageNumber(r)}
	for _, name := range slices.Sorted(maps.Keys(s.Roles)) {
		shown.Roles = append(shown.Roles, page.Role{Name: name, Ready: s.Roles[name]()})
	}
	var reading sync.WaitGroup
	reading.Go(func() { shown.Clusters = s.clusters() })
	reading.Go(func() { shown.Queues = shared(s.reads, "queues", s.Pages.Queues) })
	reading.Go(func() { shown.Pauses = shared(s.reads, "pauses", s.Pages.Pauses) })
	reading.Go(func() { shown.Storage = shared(s.reads, "storage", s.Bus.Usage) })
	shown.NATS = shared(s.reads, "health", func(ctx context.Context) (string, error) {
		if !s.Bus.Connected() {
			return "the connection is lost, and is being tried again", errDisconnected
		}
		description, err := s.Bus.Health(ctx)
		if err != nil {
			description = err.Error()
		}
		return description, err
	})
	reading.Wait()
	return http.StatusOK, shown.Page()
}

func (s *server) deadLetters(r *http.Request, f page.Frame) (int, templ.Component) {
	failing := shared(s.reads, "dead letters", func(ctx context.Context) ([]schemas.Delivery, error) {
		all, err := s.Pages.Deliveries(ctx, "", "")
		return slices.Clone(slices.DeleteFunc(all, func(d schemas.Delivery) bool { return !d.State.Failing() })), err
	})
	return http.StatusOK, page.DeadLetters(f, failing, pageNumber(r))
}

func (s *server) silences(r *http.Request, f page.Frame) (int, templ.Component) {
	return http.StatusOK, page.Silences(f, shared(s.reads, "silences", s.Pages.Silences), pageNumber(r))
}

func (s *server) records(ctx context.Context, proposal string) (records []timeline.Record, err error) {
	err = s.Pages.Audit(ctx, proposal, func(event schemas.AuditEvent) { records = append(records, timeline.RecordOf(event)) })
	return records, err
}

func (s *server) audit(r *http.Request, f page.Frame) (int, templ.Component) {
	records := shared(s.reads, "audit", func(ctx context.Context) ([]timeline.Record, error) {
		records, err := s.records(ctx, "")
		slices.Reverse(records)
		return records, err
	})
	return http.StatusOK, page.Audit(f, records, pageNumber(r))
}
