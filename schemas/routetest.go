package schemas

import "time"

// RouteTest is the result of `unstick routes test`.
type RouteTest struct {
	// At is the moment at which hours, waits and silences were judged.
	At       time.Time `json:"at"`
	Warnings []string  `json:"warnings"`
	// Compared says that there was an earlier configuration, so that an incident with no changes has none.
	Compared  bool             `json:"compared"`
	Incidents []TestedIncident `json:"incidents"`
}

// TestedIncident is an open incident with who would be told of it.
type TestedIncident struct {
	ID       string   `json:"id"`
	Cluster  string   `json:"cluster"`
	Severity Severity `json:"severity"`
	Title    string   `json:"title"`
	// Teams are the incident's, its owner first.
	Teams []string `json:"teams,omitempty"`
	// Receivers are those that a route leads to, and those that have already been told.
	Receivers []Forecast `json:"receivers"`
	// Failures tell of the conditions that could not be evaluated, and so did not match.
	Failures []string `json:"failures,omitempty"`
	// Changes are what differs from the earlier configuration.
	Changes []RouteChange `json:"changes,omitempty"`
}

// ForecastOutcome says what would become of an incident at a receiver.
type ForecastOutcome string

// The outcomes. The last four mean what the states of a delivery do.
const (
	// ForecastTell means that it would be announced now.
	ForecastTell ForecastOutcome = "tell"
	// ForecastTold means that it has been announced, and is followed to its end.
	ForecastTold     ForecastOutcome = "told"
	ForecastWaiting                  = ForecastOutcome(DeliveryWaiting)
	ForecastSilenced                 = ForecastOutcome(DeliverySilenced)
	ForecastHeld                     = ForecastOutcome(DeliveryHeld)
	ForecastUnrouted                 = ForecastOutcome(DeliveryUnrouted)
)

// Forecast is what a worker would do about one incident for one receiver.
type Forecast struct {
	Receiver string          `json:"receiver"`
	Outcome  ForecastOutcome `json:"outcome" jsonschema:"enum=tell,enum=told,enum=waiting,enum=silenced,enum=held"`
	// Teams are those that the receiver serves, if it reads the teams' settings.
	Teams []string `json:"teams,omitempty"`
	// Destination names its channel, repository or project, if it has one.
	Destination string `json:"destination,omitempty"`
	// Routes are those that match and lead to the receiver.
	Routes []MatchedRoute `json:"routes,omitempty"`
	// Reason says what holds it back, or why it needs no route.
	Reason string `json:"reason,omitempty"`
	// Silence is the id of the one that holds back the announcement or, once that is made, the updates.
	Silence string `json:"silence,omitempty"`
	// Until is when the wait or the silence ends, if it does by itself.
	Until time.Time `json:"until,omitzero"`
	// RemindAt is when a receiver that has been told is next reminded.
	RemindAt time.Time `json:"remindAt,omitzero"`
	// Link leads to the ticket or card that is open.
	Link Link `json:"link,omitzero"`
}

// MatchedRoute is a route with its place in the configuration.
type MatchedRoute struct {
	// Index counts from 0.
	Index int `json:"index"`
	Route
}

// RouteChangeKind sorts what a new configuration would change.
type RouteChangeKind string

// The kinds of change.
const (
	// ChangeAdded means that the receiver would hear of an incident that does not go to it today.
	ChangeAdded RouteChangeKind = "added"
	// ChangeDropped means that it has yet to hear of the incident, and no longer would.
	ChangeDropped RouteChangeKind = "dropped"
	// ChangeRetimed means that a wait, a silence or a reminder differs.
	ChangeRetimed RouteChangeKind = "retimed"
	// ChangeKept means that no route leads to it any more, but that what it was sent is still kept up to date.
	ChangeKept RouteChangeKind = "kept"
	// ChangeRenamed means that it carries on with what was sent under a former name.
	ChangeRenamed RouteChangeKind = "renamed"
	// ChangeMoved means that it has a new destination, and carries on with the ticket or card if it can still reach it.
	ChangeMoved RouteChangeKind = "moved"
	// ChangeAbandoned means that what it was sent would have to be closed by hand.
	ChangeAbandoned RouteChangeKind = "abandoned"
)

// RouteChange is one thing that a new configuration would change for an incident.
type RouteChange struct {
	Receiver string          `json:"receiver"`
	Kind     RouteChangeKind `json:"kind" jsonschema:"enum=added,enum=dropped,enum=retimed,enum=kept,enum=renamed,enum=moved,enum=abandoned"`
	// Detail says it in words.
	Detail string `json:"detail"`
	// Link leads to the ticket or card that it concerns.
	Link Link `json:"link,omitzero"`
}
