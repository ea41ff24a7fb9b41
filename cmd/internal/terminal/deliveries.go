package terminal

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unstick-dev/unstick/internal/outline"
	"github.com/unstick-dev/unstick/internal/schedule"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

const maxTitle = 70

// RoutedIncidents writes a line for each incident, with who has been told.
func (p *Printer) RoutedIncidents(incidents []schemas.RoutedIncident, now time.Time) {
	rows := make([][]string, len(incidents))
	for i, incident := range incidents {
		var receivers []string
		for _, delivery := range incident.Deliveries {
			if receivers = append(receivers, delivery.Receiver); delivery.State != schemas.DeliveryDone {
				receivers[len(receivers)-1] += " (" + string(delivery.State) + ")"
			}
		}
		told := incident.Told()
		if told.Resolved() {
			told.Total = max(told.Total, told.Life().PeakTotal)
		}
		rows[i] = []string{
			told.ID, told.Cluster, cmp.Or(string(told.Reason), string(told.Severity)), text.Age(told.Lasted(now)),
			strconv.Itoa(told.Total), impactCell(told.Impact), text.Clip(told.Title, maxTitle), cmp.Or(strings.Join(receivers, ", "), "nowhere: "+incident.Nowhere),
		}
	}
	headings := []string{"ID", "CLUSTER", "STATUS", "AGE", "FINDINGS", "IMPACT", "TITLE", "SENT TO"}
	if slices.ContainsFunc(incidents, func(i schemas.RoutedIncident) bool { return len(i.Teams) > 0 }) {
		column := slices.Index(headings, "TITLE")
		headings = slices.Insert(headings, column, "TEAMS")
		for i, incident := range incidents {
			rows[i] = slices.Insert(rows[i], column, teamsCell(incident.Told().Teams))
		}
	}
	p.list("No incidents.", headings, rows)
}

// teamsCell is one word, as impactCell is.
func teamsCell(teams []string) string {
	const named = 3
	if len(teams) > named {
		return fmt.Sprintf("%s,+%d", strings.Join(teams[:named], ","), len(teams)-named)
	}
	return cmp.Or(strings.Join(teams, ","), "-")
}

// impactCell is one word, so that the columns before the title can be split at spaces.
func impactCell(impact schemas.Impact) string {
	var parts []string
	if impact.Down > 0 {
		parts = append(parts, "down="+strconv.Itoa(impact.Down))
	}
	if impact.Short > 0 {
		parts = append(parts, "short="+strconv.Itoa(impact.Short))
	}
	return cmp.Or(strings.Join(parts, ","), "-")
}

// RoutedIncident writes an incident's tree and its deliveries.
func (p *Printer) RoutedIncident(incident schemas.RoutedIncident, now time.Time) {
	heading := fmt.Sprintf("Incident %s in %s opened at %s", incident.ID, incident.Cluster, incident.OpenedAt.Format(time.RFC3339))
	judgedAt := now
	if incident.Resolved() {
		judgedAt = incident.Life().BeganAt.Add(incident.Lasted(now))
		heading += fmt.Sprintf(" and resolved at %s (%s). It lasted %s", incident.ResolvedAt.Format(time.RFC3339), ending(incident.Incident), text.Age(incident.Lasted(now)))
	}
	p.Say(heading + ".")
	p.Blank()
	p.Incident(incident.Told(), judgedAt)
	p.Blank()
	if record := incident.Record; record != nil {
		p.record(*record)
	}
	if len(incident.Deliveries) > 0 {
		p.Deliveries(incident.Deliveries, now)
	} else {
		p.Say("It was sent nowhere: " + incident.Nowhere + ".")
	}
}

// record writes what an incident has touched, and its steps.
func (p *Printer) record(record schemas.Record) {
	if touched := outline.Touched(record); touched != "" {
		p.Say(touched)
		p.Blank()
	}
	var rows [][]string
	for _, step := range outline.Steps(record) {
		what, detail := outline.Step(step)
		rows = append(rows, []string{step.At.Format(time.RFC3339), what, text.Clip(detail, maxTitle)})
	}
	p.Table([]string{"TIME", "STEP", "DETAILS"}, rows)
	p.Blank()
}

func ending(incident schemas.Incident) string {
	if incident.MergedInto != "" {
		return "merged into " + incident.MergedInto
	}
	return string(incident.Reason)
}

// Deliveries writes a line for each, ending in its link or in what is wrong and the cure.
func (p *Printer) Deliveries(deliveries []schemas.Delivery, now time.Time) {
	rows := make([][]string, len(deliveries))
	for i, d := range deliveries {
		next := "-"
		if d.NextAt.After(now) {
			next = "in " + text.Age(d.NextAt.Sub(now))
		}
		details := cmp.Or(d.Reason, d.Link.URL, d.Title)
		if d.State == schemas.DeliveryAbandoned {
			details += ": " + cmp.Or(d.Link.URL, d.Title)
		}
		rows[i] = []string{d.Incident, d.Cluster, d.Receiver, string(d.State), next, details}
	}
	p.list("No deliveries.", []string{"INCIDENT", "CLUSTER", "RECEIVER", "STATE", "NEXT", "DETAILS"}, rows)
}

// Silences writes a line for each.
func (p *Printer) Silences(silences []schemas.Silence, now time.Time) {
	rows := make([][]string, len(silences))
	for i, s := range silences {
		var conditions []string
		for _, term := range s.Terms() {
			conditions = append(conditions, term[0]+" "+term[1])
		}
		ends, reason := "never", s.Reason
		if !s.ExpiresAt.IsZero() {
			ends = text.Age(s.ExpiresAt.Sub(now))
		}
		if from, _, _ := schedule.Stretch(s, now); from.After(now) {
			conditions = append(conditions, "starts in "+text.Age(from.Sub(now)))
		}
		if s.Declared {
			reason += " (declared)"
		}
		rows[i] = []string{s.ID, ends, strings.Join(conditions, ", "), s.Author, reason}
	}
	p.list("No silences.", []string{"ID", "ENDS IN", "SILENCES", "AUTHOR", "REASON"}, rows)
}
