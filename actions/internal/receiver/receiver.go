// Package receiver is what a receiver is made of: its contract with the worker, its
// settings, HTTP, failures, and a view of an incident. The actions package
// explains how the parts fit.
package receiver

import (
	"context"
	"time"

	"github.com/unstick-dev/unstick/schemas"
)

// Receiver talks to one service. It keeps no state of its own, and is called
// for several incidents at once, but never twice at once for the same.
type Receiver interface {
	// Deliver brings the service up to the incident's current state. It neither
	// retries nor sleeps: it returns a *Failure, and the worker calls again.
	Deliver(ctx context.Context, d *Delivery) error
	// Check tests the settings against the service without posting anything.
	Check(ctx context.Context) error
}

// Keeper is the Receiver of a Type that KeepsItems.
type Keeper interface {
	// Inherits reports, without a call, whether an incident that opened at a time would take over an earlier one's card or ticket.
	Inherits(previous *Previous, openedAt time.Time) bool
}

// Type is a kind of receiver, such as gitea.
type Type struct {
	// New reads the settings without using the network. It reports mistakes to
	// the Setup, and what it returns is then thrown away.
	New func(*Setup) Receiver
	// Pacing holds the defaults, which each receiver's settings can change.
	Pacing Pacing
	// ShowsLinks asks for Delivery.Links, and for a delivery when they change.
	ShowsLinks bool
	// ShowsLogs lets the configuration ask for Delivery.Logs. It is for what people read, and not for events that programs keep.
	ShowsLogs bool
	// Recalls asks for Delivery.Previous and Flap.
	Recalls bool
	// Tickets offers Delivery.Link to those that show links. No type sets both.
	Tickets bool
	// Converses asks for a delivery whenever Delivery.Offers, Acknowledged or a snooze changes, even after the incident has ended.
	Converses bool
	// Preview, if set, shows as plain text what would be sent.
	Preview func(*Delivery) string
}

// KeepsItems reports whether the type edits what it made. Such a type checks the
// marker before it writes, and decides for itself what follows when Delivery.Moved is set.
func (t Type) KeepsItems() bool { return t.Tickets || t.Converses }

// Pacing says how fast a receiver is told things.
type Pacing struct {
	// Settle is the wait before an announcement, and the least time between updates of one incident.
	Settle schemas.Duration `json:"settle,omitempty"`
	// MaxPerMinute spaces deliveries evenly, over all workers. One delivery may make several calls. 0 is no limit.
	MaxPerMinute float64 `json:"maxPerMinute,omitempty"`
	Storm        Storm   `json:"storm,omitzero"`
}

// ForPeople is the pacing of a service that people read: it lets an incident settle, and caps a storm at ten in ten minutes.
func ForPeople(maxPerMinute float64) Pacing {
	return Pacing{
		Settle: schemas.Duration(10 * time.Second), MaxPerMinute: maxPerMinute,
		Storm: Storm{Limit: 10, Window: schemas.Duration(10 * time.Minute)},
	}
}

// Storm caps how many incidents of a cluster are announced singly. The rest share a digest.
type Storm struct {
	// Limit is how many incidents of a cluster are announced one by one in any Window. 0 is no cap.
	Limit int `json:"limit,omitempty"`
	// Window is the time over which they are counted.
	Window schemas.Duration `json:"window,omitempty"`
}

// Interval is the least time between two deliveries.
func (p Pacing) Interval() time.Duration {
	if p.MaxPerMinute <= 0 {
		return 0
	}
	return time.Duration(float64(time.Minute) / p.MaxPerMinute)
}
