package terminal

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

// RouteTest writes who would be told of each incident and why, and then what would change.
func (p *Printer) RouteTest(result schemas.RouteTest) {
	var changed, unheard int
	for _, incident := range result.Incidents {
		p.paragraph("", p.severity(incident.Severity)+" ", p.bold, incident.Title+" ("+incident.ID+" in "+incident.Cluster+")")
		if len(incident.Teams) > 0 {
			p.paragraph("  ", "", p.dim, "teams: "+text.Some(incident.Teams, 10))
		}
		if len(incident.Receivers) == 0 {
			unheard++
			p.paragraph("  ", "", p.warn, "No route matches, so nobody would be told.")
		}
		for _, forecast := range incident.Receivers {
			p.forecast(forecast)
		}
		for _, failure := range incident.Failures {
			p.paragraph("  ", "", p.warn, failure)
		}
		for _, change := range incident.Changes {
			p.paragraph("  ", p.accent.Render("change: "), p.plain, withLink(change.Receiver+" "+string(change.Kind)+": "+change.Detail, change.Link))
		}
		changed += min(len(incident.Changes), 1)
		p.Blank()
	}
	p.Warnings(result.Warnings)
	summary := "Tested " + text.Count(len(result.Incidents), "incident") + " at " + result.At.Format(time.RFC3339) + "."
	if unheard > 0 {
		summary += fmt.Sprintf(" Nobody would be told of %d.", unheard)
	}
	if result.Compared && len(result.Incidents) > 0 {
		summary += fmt.Sprintf(" The new configuration changes something for %d.", changed)
	}
	p.Say(summary + " Nothing was sent.")
}

func (p *Printer) forecast(f schemas.Forecast) {
	words := cmp.Or(map[schemas.ForecastOutcome]string{
		schemas.ForecastTell: "would be told now", schemas.ForecastTold: "has been told", schemas.ForecastHeld: "held in a digest",
	}[f.Outcome], string(f.Outcome))
	if f.Outcome == schemas.ForecastTold && f.Silence != "" {
		words += ", and updates are silenced"
	}
	if !f.Until.IsZero() {
		words += " until " + f.Until.Format(time.RFC3339)
	}
	if !f.RemindAt.IsZero() {
		words += ", and is reminded at " + f.RemindAt.Format(time.RFC3339)
	}
	name := f.Receiver
	if f.Destination != "" {
		name += " (" + f.Destination + ")"
	}
	p.paragraph("  ", "", p.plain, withLink(name+": "+words, f.Link))
	for _, r := range f.Routes {
		var grounds []string
		if r.Otherwise {
			grounds = append(grounds, "no route without otherwise does at that time")
		}
		if r.When != "" {
			grounds = append(grounds, r.When)
		}
		p.paragraph("    ", "", p.dim, fmt.Sprintf("routes[%d] matches: %s", r.Index, cmp.Or(strings.Join(grounds, ", and "), "it has no condition")))
	}
	if f.Reason != "" {
		p.paragraph("    ", "", p.dim, f.Reason)
	}
}

func withLink(words string, link schemas.Link) string {
	if where := cmp.Or(link.URL, link.Label); where != "" {
		return words + " (" + where + ")"
	}
	return words
}
