package terminal

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

var clockSources = map[string]string{
	schemas.ClockFlag: "as --at says",
	schemas.ClockDump: "when the dump was taken",
	schemas.ClockNow:  "which is now",
}

// Report writes the result of a check. The verdict comes last, where it stays on the screen.
func (p *Printer) Report(report schemas.Report) {
	for _, incident := range report.Incidents {
		p.Incident(incident, report.At)
		p.Blank()
	}
	p.pending(report.Pending, report.At, len(report.Pending))
	p.verdict(report)
}

func (p *Printer) verdict(report schemas.Report) {
	findings := 0
	for _, incident := range report.Incidents {
		findings += incident.Total
	}
	if findings+len(report.Pending) > 0 {
		p.paragraph("", "", p.dim, "To read what a rule means, run: unstick rules show RULE")
	}
	for _, warning := range report.Warnings {
		p.paragraph("", p.warn.Render("note: "), p.dim, warning)
	}
	judged := fmt.Sprintf("%s at %s, %s.", text.Count(report.Objects, "object"), report.At.Format(time.RFC3339), clockSources[report.Clock])
	if n := len(report.Pending); n > 0 {
		judged += " " + text.Count(n, "finding") + " pending."
		if findings == 0 {
			p.paragraph("", p.warn.Render("Nothing is stuck yet.")+" ", p.plain, "Judged "+judged)
			return
		}
	}
	if findings == 0 {
		verdict := "Nothing is stuck."
		if len(report.Warnings) > 0 {
			verdict = "Nothing is stuck, as far as could be checked."
		}
		p.paragraph("", p.good.Render(verdict)+" ", p.plain, "Judged "+judged)
		return
	}
	verdict := fmt.Sprintf("%s with %s.", text.Count(len(report.Incidents), "incident"), text.Count(findings, "finding"))
	p.paragraph("", p.bold.Render(verdict)+" ", p.plain, "Judged "+judged)
}

// pending writes a paragraph for each of up to most rules, told through the finding that would open first.
func (p *Printer) pending(all []schemas.Pending, now time.Time, most int) {
	byRule := map[string][]schemas.Finding{}
	for _, pending := range all {
		byRule[pending.Rule] = append(byRule[pending.Rule], pending.Finding)
	}
	for _, first := range all {
		if like := byRule[first.Rule]; like != nil && most > 0 {
			most--
			delete(byRule, first.Rule)
			p.paragraph("", p.warn.Render("PENDING")+" ", p.plain, exemplified(first.Finding, len(like)))
			p.paragraph("  ", "", p.dim, fmt.Sprintf("%s on %s, %s; it counts as stuck in %s",
				first.Rule, names(like, len(like)), age(like, now), text.Age(first.FiresAt.Sub(now))))
			p.logTail(like, "  ")
			p.Blank()
		}
	}
	if len(byRule) > 0 {
		p.paragraph("", p.warn.Render("PENDING")+" ", p.plain, "Findings of "+text.Count(len(byRule), "more rule")+": "+text.Some(slices.Sorted(maps.Keys(byRule)), namedObjects))
		p.Blank()
	}
}
