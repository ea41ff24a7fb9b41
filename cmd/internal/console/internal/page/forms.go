package page

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/unstick-dev/unstick/cmd/internal/api"
	"github.com/unstick-dev/unstick/internal/service"
	"github.com/unstick-dev/unstick/schemas"
)

// Outcome is what came of a form.
type Outcome struct{ tone, words string }

// Done names what a form did. Only the name passes through the browser.
type Done string

// What forms do.
const (
	Acknowledged   Done = "acknowledged"
	Snoozed        Done = "snoozed"
	Silenced       Done = "silenced"
	SilenceEnded   Done = "silence-ended"
	Approved       Done = "approved"
	ApprovedInPart Done = "approved-in-part"
	Denied         Done = "denied"
	Paused         Done = "paused"
	Resumed        Done = "resumed"
	ResumedInPart  Done = "resumed-in-part"
	Retried        Done = "retried"
	NothingToRetry Done = "nothing-to-retry"
)

var outcomes = map[Done]Outcome{
	Acknowledged:   {"good", "Acknowledged. It will not escalate or remind anyone, unless it gets worse or gets a new cause."},
	Snoozed:        {"good", "Snoozed. It stays quiet until the time is up, unless it gets worse or gets a new cause."},
	Silenced:       {"good", "The silence is in force."},
	SilenceEnded:   {"good", "The silence has ended. What it kept back is announced, unless that has ended or is kept quiet in another way."},
	Approved:       {"good", "Approved. The remediator now checks it again, and this page shows what comes of it."},
	ApprovedInPart: {"good", "Your approval counts. Nothing is changed until enough others have approved too."},
	Denied:         {"good", "Denied. Nothing of this proposal will be carried out."},
	Paused:         {"good", "Paused. Remediation stops there before its next change."},
	Resumed:        {"good", "Resumed. Remediation is not paused anywhere."},
	ResumedInPart:  {"info", "That pause has ended, but another is still on."},
	Retried:        {"good", "Queued again. A delivery that fails once more comes back to this list."},
	NothingToRetry: {"info", "Nothing was queued, because nothing was failing any more."},
}

// Outcome is empty for any other name.
func (d Done) Outcome() Outcome { return outcomes[d] }

// Leads gives the page that shows what was done, or "" if that is the form's own.
func (d Done) Leads() string {
	if d == Silenced {
		return "/silences"
	}
	return ""
}

// Refused words an error of the service, which may be nil.
func Refused(err error) Outcome {
	if err == nil {
		return Outcome{}
	}
	lead := "That did not work: "
	if service.KindOf(err) == service.Unavailable {
		lead = "That may not have worked, so look before you try again: "
	}
	return Outcome{"critical", lead + strings.TrimSuffix(err.Error(), ".") + "."}
}

var rights = api.Operations()

// right is the API's operation of an id, so that a page offers exactly what the API would take.
func right(id string) api.Operation {
	return rights[slices.IndexFunc(rights, func(o api.Operation) bool { return o.ID == id })]
}

func (f Frame) may(operation string) bool { return f.Visitor.May(right(operation)) }

// action is where a form of this page goes.
func (f Frame) action(verb string) string {
	path, query, _ := strings.Cut(f.Self, "?")
	return strings.TrimSuffix(path+"/"+verb+"?"+query, "?")
}

func proposalPath(id string) string { return "/proposals/" + url.PathEscape(id) }

// length is an entry in a menu of durations.
type length struct{ value, label string }

var (
	snoozes  = []length{{"30m", "30 minutes"}, {"1h", "1 hour"}, {"4h", "4 hours"}, {"12h", "12 hours"}, {"1d", "1 day"}, {"3d", "3 days"}, {"7d", "1 week"}}
	silences = append(slices.Clip(snoozes), length{"14d", "2 weeks"}, length{"30d", "30 days"})
	periods  = []length{{"1d", "1 day"}, {"3d", "3 days"}, {"7d", "7 days"}, {"14d", "14 days"}}
)

func moment(at time.Time) string { return at.UTC().Format("Jan 2 15:04") }

func actors(all []schemas.Actor) string {
	names := make([]string, len(all))
	for i, actor := range all {
		names[i] = actor.String()
	}
	return strings.Join(names, ", ")
}
