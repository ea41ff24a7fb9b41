// Package ticket is the life of a ticket, the same for every tracker: open,
// update, close, and reopen when the trouble returns. A tracker's own package
// only makes the calls and writes the markup.
package ticket

import (
	"context"
	"time"

	"github.com/unstick-dev/unstick/actions/internal/receiver"
	"github.com/unstick-dev/unstick/schemas"
)

// Tracker is a ticket system's API. Its errors are those of receiver.Client.
type Tracker interface {
	// Render writes the ticket within the service's limits. Equal views give equal
	// text. It embeds the marker, unless the tracker has a field for it.
	Render(view receiver.View, marker string) Content
	Create(ctx context.Context, draft Draft) (Ticket, error)
	// Find looks among open and closed tickets made since a time for exactly this marker.
	Find(ctx context.Context, marker string, since time.Time) (Ticket, bool, error)
	// Get reads a ticket. A 404 or 410 means that it was deleted, provided that Check passes.
	Get(ctx context.Context, id string) (Ticket, error)
	// Update writes those of the draft's title and body that are not empty, and leaves the rest as people have set it.
	Update(ctx context.Context, t Ticket, draft Draft) (Ticket, error)
	Close(ctx context.Context, t Ticket, reason schemas.Resolution) error
	// Reopen may refuse with receiver.Rejected, and a new ticket is filed instead.
	Reopen(ctx context.Context, t Ticket) error
	// Comment adds unstick's own words, with the marker.
	Comment(ctx context.Context, t Ticket, comment Comment) error
	// HasComment looks for the marker in the comments made since a time.
	HasComment(ctx context.Context, t Ticket, marker string, since time.Time) (bool, error)
	// Check fails unless the credentials can read the project's tickets.
	Check(ctx context.Context) error
}

// Content is a ticket's text. It is how a person's edit is noticed, so Get must
// give back what Render gave, white space aside. A tracker whose body is not a
// string builds it from Draft.View, and uses its plain text here.
type Content struct{ Title, Body string }

// Draft is what a ticket should say.
type Draft struct {
	Content
	View   receiver.View
	Marker string
	// Escalate asks Update to set the priority for the view's severity, as Create does.
	Escalate bool
}

// Ticket is one as the service has it. Create and Update need only give the ID and Link.
type Ticket struct {
	ID   string
	Link schemas.Link
	Content
	// Marks is the text that holds its marker: the body, or the field that the tracker has for it.
	Marks  string
	Closed bool
	// Closure tells one closing of the ticket from the next, as its time does. Nothing else may change it.
	Closure string
}

// Comment is a line for a ticket's history.
type Comment struct {
	// Text holds no cluster text and no markup. URL, if set, has passed receiver.SafeURL.
	Text, URL, Marker string
}

// Settings are those of every tracker. Embed them in its own.
type Settings struct {
	// ReopenWithin is how soon trouble must return for its ticket to be reopened, at most 7d. 0s is never. Default: 24h.
	ReopenWithin *schemas.Duration `json:"reopenWithin,omitempty"`
}

// Type describes a tracker to the worker, with the pacing that suits tickets.
func Type(build func(*receiver.Setup) receiver.Receiver, maxPerMinute float64) receiver.Type {
	return receiver.Type{New: build, Tickets: true, ShowsLogs: true, Recalls: true, Pacing: receiver.Pacing{
		Settle: schemas.Duration(10 * time.Second), MaxPerMinute: maxPerMinute,
		Storm: receiver.Storm{Limit: 20, Window: schemas.Duration(time.Hour)},
	}}
}

// New makes a receiver of a tracker. Lag is how long after a create Find may still miss the ticket.
func New(setup *receiver.Setup, settings Settings, tracker Tracker, lag time.Duration) receiver.Receiver {
	const maxWindow = 7 * 24 * time.Hour
	r := &notifier{Tracker: tracker, lag: lag, reopenWithin: 24 * time.Hour}
	if settings.ReopenWithin != nil {
		r.reopenWithin = time.Duration(*settings.ReopenWithin)
	}
	if r.reopenWithin > maxWindow {
		setup.Problem("reopenWithin", "must be at most 7d", "records of closed tickets are kept no longer")
	}
	return r
}
