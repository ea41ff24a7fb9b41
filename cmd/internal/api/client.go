package api

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/unstick-dev/unstick/internal/service"
	"github.com/unstick-dev/unstick/schemas"
)

// Client is service.Service over HTTP. It acts as whomever the server takes its requests for.
type Client struct {
	// Base is the server's address, which has no path.
	Base *url.URL
	HTTP *http.Client
	// Token is sent as a bearer's, unless it is empty.
	Token string
}

var _ service.Service = Client{}

// Incidents implements service.Service.
func (c Client) Incidents(ctx context.Context, q service.IncidentFilter) (service.IncidentPage, error) {
	return list(ctx, c, listIncidentsRoute, &q, &q.Paging, func(p *service.IncidentPage) (*[]schemas.RoutedIncident, *service.Paged) {
		return &p.Incidents, &p.Paged
	})
}

// Incident implements service.Service.
func (c Client) Incident(ctx context.Context, q service.IncidentQuery) (schemas.RoutedIncident, error) {
	return call(ctx, c, getIncidentRoute, &q)
}

// Logs implements service.Service.
func (c Client) Logs(ctx context.Context, q service.IncidentRef) (service.Logs, error) {
	return call(ctx, c, getLogsRoute, &q)
}

// Acknowledge implements service.Service.
func (c Client) Acknowledge(ctx context.Context, q service.IncidentRef) (service.Acknowledged, error) {
	return call(ctx, c, acknowledgeRoute, &q)
}

// Snooze implements service.Service.
func (c Client) Snooze(ctx context.Context, q service.Snooze) (schemas.Silence, error) {
	return call(ctx, c, snoozeRoute, &q)
}

// Silences implements service.Service.
func (c Client) Silences(ctx context.Context, q service.SilenceFilter) (service.SilencePage, error) {
	return list(ctx, c, listSilencesRoute, &q, &q.Paging, func(p *service.SilencePage) (*[]schemas.Silence, *service.Paged) { return &p.Silences, &p.Paged })
}

// PreviewSilence implements service.Service.
func (c Client) PreviewSilence(ctx context.Context, q service.NewSilence) (service.SilencePreview, error) {
	return call(ctx, c, previewSilenceRoute, &q)
}

// AddSilence implements service.Service.
func (c Client) AddSilence(ctx context.Context, q service.NewSilence) (service.AddedSilence, error) {
	return call(ctx, c, addSilenceRoute, &q)
}

// EndSilence implements service.Service.
func (c Client) EndSilence(ctx context.Context, q service.ByID) (schemas.Silence, error) {
	return call(ctx, c, endSilenceRoute, &q)
}

// Proposals implements service.Service.
func (c Client) Proposals(ctx context.Context, q service.ProposalFilter) (service.ProposalPage, error) {
	return list(ctx, c, listProposalsRoute, &q, &q.Paging, func(p *service.ProposalPage) (*[]schemas.Proposal, *service.Paged) { return &p.Proposals, &p.Paged })
}

// Proposal implements service.Service.
func (c Client) Proposal(ctx context.Context, q service.ByID) (schemas.Proposal, error) {
	return call(ctx, c, getProposalRoute, &q)
}

// Approve implements service.Service.
func (c Client) Approve(ctx context.Context, q service.Approval) (service.Decided, error) {
	return call(ctx, c, approveRoute, &q)
}

// Deny implements service.Service.
func (c Client) Deny(ctx context.Context, q service.Decision) (service.Decided, error) {
	return call(ctx, c, denyRoute, &q)
}

// Pauses implements service.Service.
func (c Client) Pauses(ctx context.Context, q service.Nothing) (service.Pauses, error) {
	return call(ctx, c, listPausesRoute, &q)
}

// Pause implements service.Service.
func (c Client) Pause(ctx context.Context, q service.Switch) (service.Pauses, error) {
	return call(ctx, c, pauseRoute, &q)
}

// Resume implements service.Service.
func (c Client) Resume(ctx context.Context, q service.Switch) (service.Pauses, error) {
	return call(ctx, c, resumeRoute, &q)
}

// Deliveries implements service.Service.
func (c Client) Deliveries(ctx context.Context, q service.DeliveryQuery) (service.DeliveryPage, error) {
	return list(ctx, c, listDeliveriesRoute, &q, &q.Paging, func(p *service.DeliveryPage) (*[]schemas.Delivery, *service.Paged) { return &p.Deliveries, &p.Paged })
}

// Retry implements service.Service.
func (c Client) Retry(ctx context.Context, q service.DeliveryFilter) (service.Requeued, error) {
	return call(ctx, c, retryDeliveriesRoute, &q)
}

// TestRoutes asks in the way that a viewer may, if it brings no routing.
func (c Client) TestRoutes(ctx context.Context, q service.RouteQuestion) (schemas.RouteTest, error) {
	if q.Routing == nil && q.Against == nil {
		return call(ctx, c, testRoutesRoute, &q.RouteScope)
	}
	return call(ctx, c, compareRoutesRoute, &q)
}

// Audit gives an event once, even if it was stored twice. Pages never overlap, but the server would have to read the
// whole trail before each to know that one of its events is a second copy.
func (c Client) Audit(ctx context.Context, q service.AuditFilter) (service.AuditPage, error) {
	page, err := list(ctx, c, listAuditRoute, &q, &q.Paging, func(p *service.AuditPage) (*[]schemas.AuditEvent, *service.Paged) { return &p.Events, &p.Paged })
	seen := map[[2]string]int{}
	page.Events = slices.DeleteFunc(page.Events, func(e schemas.AuditEvent) bool {
		seen[[2]string{e.Source, e.ID}]++
		return seen[[2]string{e.Source, e.ID}] > 1
	})
	return page, err
}

// Clusters implements service.Service.
func (c Client) Clusters(ctx context.Context, q service.Paging) (service.ClusterPage, error) {
	return list(ctx, c, listClustersRoute, &q, &q, func(p *service.ClusterPage) (*[]service.Cluster, *service.Paged) { return &p.Clusters, &p.Paged })
}

// RemoveCluster implements service.Service.
func (c Client) RemoveCluster(ctx context.Context, q service.ClusterName) (service.ClusterName, error) {
	return call(ctx, c, removeClusterRoute, &q)
}

// ForgetRole implements service.Service.
func (c Client) ForgetRole(ctx context.Context, q service.RoleName) (service.RoleName, error) {
	return call(ctx, c, forgetRoleRoute, &q)
}

// Health implements service.Service.
func (c Client) Health(ctx context.Context, q service.HealthQuery) (service.Health, error) {
	return call(ctx, c, getHealthRoute, &q)
}

// Report implements service.Service.
func (c Client) Report(ctx context.Context, q service.ReportQuery) (service.PeriodReport, error) {
	return call(ctx, c, getReportRoute, &q)
}
