package api

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/unstick-dev/unstick/internal/bus/relay"
	"github.com/unstick-dev/unstick/internal/service"
	"github.com/unstick-dev/unstick/schemas"
)

// Prefix starts the path of every operation.
const Prefix = "/api/v1"

// Operation is one route of the API, with what it asks of a visitor.
type Operation struct {
	ID string
	// Route is a method and a path, without the Prefix.
	Route string
	// Role is the least that may ask.
	Role   schemas.Role
	Effect Effect

	summary string
	binding func(huma.API, huma.Operation)
}

// Effect says what an operation does to the pipeline, and so who serves it.
type Effect int

// The effects.
const (
	// Looks reads a few records, or shares its reading with other requests.
	Looks Effect = iota
	// Searches reads whole streams for one request, so its rate is limited.
	Searches
	// AsksCluster changes nothing, but only the actions role may ask a collector.
	AsksCluster
	// Changes is served by the actions role. It needs a visitor with a name, whatever their role.
	Changes
)

const viewer, responder, admin = schemas.RoleViewer, schemas.RoleResponder, schemas.RoleAdmin

// This is the one place that says who may ask for what. Whether a decision then counts is up to its proposal's approvers.
var (
	listIncidentsRoute = declare("listIncidents", "GET /incidents", viewer, Looks, "List incidents, in the order in which they opened", byURL(service.Service.Incidents))
	getIncidentRoute   = declare("getIncident", "GET /incidents/{id}", viewer, Looks, "Give one incident, with where it went", byURL(service.Service.Incident))
	getLogsRoute       = declare("getLogs", "GET /incidents/{id}/logs", responder, AsksCluster, "Give the last lines of an open incident's failed containers", byURL(service.Service.Logs))
	acknowledgeRoute   = declare("acknowledge", "POST /acknowledgements", responder, Changes, "Take an incident on", byBody(service.Service.Acknowledge))
	snoozeRoute        = declare("snooze", "POST /snoozes", responder, Changes, "Keep one incident quiet for up to a week", byBody(service.Service.Snooze))

	listSilencesRoute = declare("listSilences", "GET /silences", viewer, Looks, "List the silences that hold now or will", byURL(service.Service.Silences))
	// A condition can test annotations that no answer shows.
	previewSilenceRoute = declare("previewSilence", "POST /silences/preview", responder, Searches, "Say which open incidents a silence would hide", byBody(service.Service.PreviewSilence))
	addSilenceRoute     = declare("addSilence", "POST /silences", responder, Changes, "Add a silence", byBody(service.Service.AddSilence))
	endSilenceRoute     = declare("endSilence", "DELETE /silences/{id}", responder, Changes, "End a silence or a snooze", byURL(service.Service.EndSilence))

	listProposalsRoute = declare("listProposals", "GET /proposals", viewer, Looks, "List proposed remedies, oldest first", byURL(service.Service.Proposals))
	getProposalRoute   = declare("getProposal", "GET /proposals/{id}", viewer, Looks, "Give one proposal, with its digest", byURL(service.Service.Proposal))
	approveRoute       = declare("approve", "POST /approvals", viewer, Changes, "Approve a proposal, as one of its approvers", byBody(service.Service.Approve))
	denyRoute          = declare("deny", "POST /denials", viewer, Changes, "Deny a proposal, as one of its approvers", byBody(service.Service.Deny))
	listPausesRoute    = declare("listPauses", "GET /pauses", viewer, Searches, "List the pause switches that are on", byURL(service.Service.Pauses))
	pauseRoute         = declare("pause", "POST /pause", responder, Changes, "Stop remediation", byBody(service.Service.Pause))
	resumeRoute        = declare("resume", "POST /resume", admin, Changes, "End a pause", byBody(service.Service.Resume))

	listDeliveriesRoute  = declare("listDeliveries", "GET /deliveries", viewer, Looks, "List where each receiver stands with each incident", byURL(service.Service.Deliveries))
	retryDeliveriesRoute = declare("retryDeliveries", "POST /deliveries/retry", admin, Changes, "Try failed deliveries again now", byBody(retry))
	testRoutesRoute      = declare("testRoutes", "GET /routes/test", viewer, Searches, "Say who would be told of each open incident", byURL(testOwnRoutes))
	compareRoutesRoute   = declare("compareRoutes", "POST /routes/test", responder, Searches, "Say what another routing would change", byBody(service.Service.TestRoutes))

	listAuditRoute     = declare("listAudit", "GET /audit", viewer, Searches, "List the audit trail, oldest first", byURL(service.Service.Audit))
	listClustersRoute  = declare("listClusters", "GET /clusters", viewer, Looks, "List the clusters", byURL(service.Service.Clusters))
	removeClusterRoute = declare("removeCluster", "DELETE /clusters/{name}", admin, Changes, "Remove a cluster that is gone", byURL(service.Service.RemoveCluster))
	forgetRoleRoute    = declare("forgetRole", "DELETE /roles/{role}", admin, Changes, "Stop expecting a role that is gone", byURL(service.Service.ForgetRole))
	getHealthRoute     = declare("getHealth", "GET /health", viewer, Looks, "Say what the pipeline does not know or cannot do", byURL(service.Service.Health))
	getReportRoute     = declare("getReport", "GET /report", viewer, Looks, "Sum up a period's incidents and remedies", byURL(service.Service.Report))
)

var operations []Operation

// Operations gives them all, in the order above.
func Operations() []Operation { return slices.Clone(operations) }

// route is an Operation's Route with the types of its request and answer, so that the Client cannot ask for anything else.
type route[Q, A any] string

func declare[Q, A any](id string, at route[Q, A], role schemas.Role, effect Effect, summary string, bind binding[Q, A]) route[Q, A] {
	operations = append(operations, Operation{id, string(at), role, effect, summary, bind})
	return at
}

func testOwnRoutes(s service.Service, ctx context.Context, scope service.RouteScope) (schemas.RouteTest, error) { //nolint:revive // It stands among method expressions.
	return s.TestRoutes(ctx, service.RouteQuestion{RouteScope: scope})
}

// retry keeps its answer within what a relay carries. Otherwise a retry that was done would show as a failure.
func retry(s service.Service, ctx context.Context, filter service.DeliveryFilter) (service.Requeued, error) { //nolint:revive // It stands among method expressions.
	retried, err := s.Retry(ctx, filter)
	room := relay.MaxBody
	for i, delivery := range retried.Deliveries {
		data, _ := json.Marshal(delivery)
		if room -= len(data); room < 0 {
			retried.Deliveries, retried.Omitted = retried.Deliveries[:i], len(retried.Deliveries)-i
			break
		}
	}
	return retried, err
}

// binding describes a method of the service to huma, and serves it.
type binding[Q, A any] func(huma.API, huma.Operation)

// body is how huma knows a request's or an answer's JSON from its parameters.
type body[T any] struct{ Body T }

// byURL takes the request from the path and the query.
func byURL[Q, A any](call func(service.Service, context.Context, Q) (A, error)) binding[Q, A] {
	return func(api huma.API, operation huma.Operation) {
		huma.Register(api, operation, func(ctx context.Context, request *Q) (*body[A], error) {
			return answer(call(serviceIn(ctx), ctx, *request))
		})
	}
}

// byBody takes it from the body.
func byBody[Q, A any](call func(service.Service, context.Context, Q) (A, error)) binding[Q, A] {
	return func(api huma.API, operation huma.Operation) {
		huma.Register(api, operation, func(ctx context.Context, request *body[Q]) (*body[A], error) {
			return answer(call(serviceIn(ctx), ctx, request.Body))
		})
	}
}

func answer[A any](result A, err error) (*body[A], error) {
	if err == nil {
		return &body[A]{result}, nil
	}
	failure := problemOf(err)
	if caveats := service.CaveatsIn(&result); caveats != nil {
		failure.Warnings, failure.Gaps = caveats.Warnings, caveats.Gaps
	}
	return nil, failure
}
