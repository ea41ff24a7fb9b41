package receiver

import (
	"fmt"
	"strings"

	"github.com/unstick-dev/unstick/internal/outline"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

// DigestHelp tells the readers of a digest what it is. It holds no markup.
const DigestHelp = "Too many incidents arrived at once to announce each. 'unstick incidents' shows them all, and 'unstick deliveries retry' announces one on its own."

// Status is unstick's own line on severity and state. It holds no markup and no cluster text.
func (v View) Status() string {
	status := fmt.Sprintf("Severity: %s. Stuck since %s.", v.Severity, v.Since.Format(timeLayout))
	return strings.TrimSpace(v.Ending + " " + status + " " + v.Remark)
}

// Preamble is the paragraphs that come before the findings: the status, and what a digest is.
func (v View) Preamble() []string {
	if v.Digest {
		return []string{v.Status(), DigestHelp}
	}
	return []string{v.Status()}
}

// Headline is the summary, with how many more there are like it, and whether they still fire.
func (s Section) Headline() string {
	headline := s.Summary
	switch {
	case s.Incident != "":
		headline = fmt.Sprintf("%s  %s  %s", s.Incident, s.Severity, s.Summary)
	case s.Count > 1:
		headline = fmt.Sprintf("%s (and %d more like it)", s.Summary, s.Count-1)
	}
	return headline + s.aside()
}

// Brief is a short line for a digest's card.
func (s Section) Brief() string { return Line(s.Summary, maxName) + s.aside() }

func (s Section) aside() string {
	if s.Undecided == "" {
		return ""
	}
	return " (" + s.Undecided + ")"
}

// lines are the section's details as plain text.
func (s Section) lines() (lines []string) {
	if s.Incident != "" {
		return nil
	}
	if lines = append(lines, "Rule:     "+s.Rule); !s.Shared {
		lines = append(lines, "Affects:  "+s.Affects(maxObjects))
	}
	for _, evidence := range s.Evidence {
		lines = append(lines, "Evidence: "+evidence)
	}
	if s.Advice != "" {
		lines = append(lines, "Advice:   "+s.Advice)
	}
	for _, remedy := range s.Remedies {
		// The risk comes first, so that a cut never leaves a command without it.
		lines = append(lines, "Remedy:   "+remedy.Action+". "+remedy.Risk, "          "+remedy.Command)
	}
	return lines
}

// impactLines give each workload a line. They are few and short enough to leave room for the cause in the smallest ticket.
func (v View) impactLines() []string {
	const maxBytes = 600
	if outline.Impact(v.impact) == "" {
		return nil
	}
	lines, more, size := []string{"", "Impact: " + outline.Impact(v.impact)}, v.impact.Down+v.impact.Short, 0
	for _, workload := range outline.Availabilities(v.impact, maxWorkloads) {
		if size += len(workload); size <= maxBytes {
			lines, more = append(lines, "  "+workload), more-1
		}
	}
	if more > 0 {
		lines = append(lines, fmt.Sprintf("  … and %d more", more))
	}
	return lines
}

// Text is the findings as a plain tree, for a code block. Each line starts
// with the indent, and whole lines are left out to stay within limit bytes.
func (v View) Text(indent string, limit int) string {
	lines := []string{"Cluster " + v.Cluster + ", incident " + v.ID}
	if v.Teams != "" {
		lines = append(lines, v.Teams)
	}
	if v.Touched != "" {
		lines = append(lines, v.Touched)
	}
	lines = append(lines, v.impactLines()...)
	for i, s := range v.Sections {
		if i == 0 || !v.Digest {
			lines = append(lines, "")
		}
		margin := strings.Repeat("    ", s.Depth)
		lines = append(lines, margin+"- "+s.Headline())
		for _, line := range s.lines() {
			lines = append(lines, margin+"  "+line)
		}
	}
	if v.Omitted > 0 {
		lines = append(lines, "", fmt.Sprintf("… and %d more", v.Omitted))
	}
	if len(v.Steps) > 0 {
		lines = append(append(lines, ""), v.Steps...)
	}
	cut := indent + "… 'unstick incidents' has the rest"
	var out strings.Builder
	for _, line := range lines {
		if out.Len()+len(indent)+len(line)+len("\n")+len(cut) > limit {
			return text.Clip(out.String()+cut, limit)
		}
		out.WriteString(indent + line + "\n")
	}
	// Logs get only the room that the findings leave.
	for _, line := range v.logLines(limit-out.Len(), len(indent)+len("\n")) {
		out.WriteString(indent + line + "\n")
	}
	return strings.TrimSuffix(out.String(), "\n")
}

const (
	timeLayout = "2006-01-02 15:04 UTC"
	maxSteps   = 20
)

// addLife tells what an incident that has ended touched, and how it went.
func (v *View) addLife(life schemas.Record) {
	v.Remark = fmt.Sprintf("At its worst it was %s, with %s.", known(life.PeakSeverity), text.Count(max(life.PeakTotal, 1), "finding"))
	v.Touched = Line(outline.Touched(life), maxAdvice)
	steps := outline.Steps(life)
	for _, step := range steps[:min(len(steps), maxSteps)] {
		what, detail := outline.Step(step)
		v.Steps = append(v.Steps, step.At.UTC().Format(timeLayout)+"  "+Line(strings.TrimSuffix(what+": "+detail, ": "), maxName))
	}
	if more := len(steps) - maxSteps; more > 0 {
		v.Steps = append(v.Steps, fmt.Sprintf("… and %d more", more))
	}
}

// Doubt says in a sentence why an open incident whose cause does not fire has not ended, or is "".
func Doubt(incident schemas.Incident) string {
	if incident.Resolved() || len(incident.Findings) == 0 {
		return ""
	}
	switch incident.Findings[0].State {
	case schemas.FindingUnknown:
		return "Not known to be well: unstick cannot judge its cause now, and shows it as it was last seen."
	case schemas.FindingWaiting:
		return "Not known to be well: its cause no longer shows, but other trouble may be starting in its place."
	}
	return ""
}

// undecided words the states of those of some like findings that do not fire.
func undecided(findings []schemas.Finding) string {
	counts := map[schemas.FindingState]int{}
	for _, f := range findings {
		counts[f.State]++
	}
	var parts []string
	say := func(state schemas.FindingState, words string) {
		if n := counts[state]; n == len(findings) {
			parts = append(parts, words)
		} else if n > 0 {
			parts = append(parts, fmt.Sprintf("%d of them: %s", n, words))
		}
	}
	say(schemas.FindingUnknown, "cannot be judged now")
	say(schemas.FindingWaiting, "no longer seen, waiting to see what follows")
	return strings.Join(parts, "; ")
}
