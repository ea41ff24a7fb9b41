package terminal

import (
	"strings"

	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

// Answer writes how one object stands: the way from it to the cause, and then the cause with its cure.
func (p *Printer) Answer(answer schemas.Answer) {
	name := text.Line(answer.Object.String())
	switch answer.Verdict {
	case schemas.VerdictWell:
		p.paragraph("", p.good.Render(name+" is well:")+" ", p.plain, answer.Status)
	case schemas.VerdictProgressing:
		p.paragraph("", p.warn.Render(name+" is still progressing:")+" ", p.plain, answer.Status)
	case schemas.VerdictStuck:
		p.paragraph("", p.bold.Render(name+" is stuck:")+" ", p.plain, answer.Status)
	default:
		p.paragraph("", p.warn.Render("Cannot tell how "+name+" is:")+" ", p.plain, answer.Status)
	}
	depth := 0
	for _, point := range answer.Path {
		words := point.Says
		if point.Rule == "" {
			if words = point.Object.String() + ": " + words; point.Object == answer.Object {
				continue
			}
		}
		p.paragraph(strings.Repeat("   ", depth), p.dim.Render("└─ "), p.plain, words)
		depth++
	}
	const most = 3
	for _, incident := range answer.Incidents[:min(len(answer.Incidents), most)] {
		p.Blank()
		p.Incident(incident, answer.At)
	}
	if more := len(answer.Incidents) - most; more > 0 {
		p.Blank()
		p.Say("It has a part in " + text.Count(more, "more incident") + ", which -o json lists.")
	}
	// Beside a cause, what is pending is only more of its symptoms.
	if len(answer.Incidents) == 0 && len(answer.Pending) > 0 {
		p.Blank()
		p.pending(answer.Pending, answer.At, most)
	}
	for _, warning := range answer.Warnings {
		p.paragraph("", p.warn.Render("note: "), p.dim, warning)
	}
}

// MostAnswers is how many objects the end of a wait explains.
const MostAnswers = 10

// Waited writes the end of a wait.
func (p *Printer) Waited(waited schemas.Waited) {
	for _, answer := range waited.Objects[:min(len(waited.Objects), MostAnswers)] {
		p.Answer(answer)
		p.Blank()
	}
	for _, warning := range waited.Warnings {
		p.paragraph("", p.warn.Render("note: "), p.dim, warning)
	}
	var names []string
	for _, answer := range waited.Objects {
		names = append(names, answer.Object.String())
	}
	switch waited.Result {
	case schemas.WaitDone:
		p.paragraph("", "", p.good, "Done.")
	case schemas.WaitFailed:
		p.Heading("Failed, since waiting will not help: " + text.Some(names, MostAnswers))
	case schemas.WaitTimedOut:
		p.Heading(strings.TrimSuffix("Timed out, still waiting for: "+text.Some(names, MostAnswers), ", still waiting for: "))
	}
}
