package terminal

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

// A report of more than longReport lines is summarised within the other limits.
const (
	longReport     = 400
	worstIncidents = 5
	worstPending   = 5
	summaryRows    = 20
)

// briefTree is how much of each incident a summary has.
var briefTree = treeLimits{branches: 8, evidence: 5}

// Summary is Report for a short report. Of a long one it writes the worst incidents, and a row for each sort.
func (p *Printer) Summary(report schemas.Report) {
	if !p.isLong(report) {
		p.Report(report)
		return
	}
	shown := report.Incidents[:min(len(report.Incidents), worstIncidents)]
	for _, incident := range shown {
		p.incident(incident, report.At, briefTree)
		p.Blank()
	}
	p.pending(report.Pending, report.At, worstPending)
	what := "This report is cut short."
	if len(shown) < len(report.Incidents) {
		p.causes(report.Incidents)
		p.Blank()
		what = fmt.Sprintf("Only the worst %d of %d incidents are shown.", len(shown), len(report.Incidents))
	}
	p.paragraph("", p.warn.Render(what)+" ", p.plain, "To see the rest, add --all or -o json, or choose a namespace with -n.")
	p.verdict(report)
}

// lineCounter is a writer that keeps nothing else.
type lineCounter int

func (c *lineCounter) Write(written []byte) (int, error) {
	*c += lineCounter(bytes.Count(written, []byte("\n")))
	return len(written), nil
}

// isLong counts lines that are not wrapped, so that the answer is the same in every window.
func (p *Printer) isLong(report schemas.Report) bool {
	var lines lineCounter
	trial := *p
	trial.out, trial.width = &lines, 0
	trial.pending(report.Pending, report.At, len(report.Pending))
	for _, incident := range report.Incidents {
		if lines > longReport {
			break
		}
		trial.Incident(incident, report.At)
		trial.Blank()
	}
	return lines > longReport
}

// likeIncidents have the same severity, and a root of the same rule.
type likeIncidents struct {
	worst               schemas.Incident
	incidents, findings int
	// down has the workloads that are listed as down, since two incidents may share one. unlisted counts the others.
	down     map[schemas.Availability]bool
	unlisted int
}

func (l *likeIncidents) add(incident schemas.Incident) {
	l.incidents, l.findings = l.incidents+1, l.findings+incident.Total
	listed := incident.Impact.Workloads[:min(len(incident.Impact.Workloads), incident.Impact.Down)]
	for _, workload := range listed {
		l.down[workload] = true
	}
	l.unlisted += incident.Impact.Down - len(listed)
}

// causes writes a row for each sort of incident, so that a rare one is not lost among thousands of another.
func (p *Printer) causes(worstFirst []schemas.Incident) {
	var sorts []*likeIncidents
	byName := map[[2]string]*likeIncidents{}
	for _, incident := range worstFirst {
		name := [2]string{string(incident.Severity), incident.Findings[0].Rule}
		if byName[name] == nil {
			byName[name] = &likeIncidents{worst: incident, down: map[schemas.Availability]bool{}}
			sorts = append(sorts, byName[name])
		}
		byName[name].add(incident)
	}
	var rows [][]string
	for _, l := range sorts[:min(len(sorts), summaryRows)] {
		rows = append(rows, []string{
			string(l.worst.Severity), l.worst.Findings[0].Rule, strconv.Itoa(l.incidents), strconv.Itoa(l.findings),
			strconv.Itoa(len(l.down) + l.unlisted), text.Clip(l.worst.Title, maxTitle),
		})
	}
	p.Table([]string{"SEVERITY", "CAUSE", "INCIDENTS", "FINDINGS", "WORKLOADS DOWN", "THE WORST"}, rows)
	if more := len(sorts) - len(rows); more > 0 {
		p.paragraph("", "", p.dim, "… and "+text.Count(more, "more cause"))
	}
}
