package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

// maxLoopSteps is how many findings of a circle are named.
const maxLoopSteps = 8

// tellDeadlock has an incident's root describe the circle that it heads, if a rule says how to cut that.
func tellDeadlock(report *schemas.Incident, ordered []*finding) {
	n := slices.IndexFunc(ordered, func(f *finding) bool { return f.circle != nil && f.deadlock != "" && !f.stopped() })
	if n < 0 || ordered[n].root() != ordered[0] {
		return
	}
	cut, root := ordered[n], &report.Findings[0]
	loop := []string{"This is a deadlock, in which each of these waits for the next, and the last for the first:", "1. " + cut.report.Summary}
	for _, f := range cut.circle[:min(len(cut.circle), maxLoopSteps)-1] {
		loop = append(loop, fmt.Sprintf("%d. %s", len(loop), f.report.Summary))
	}
	if len(loop) == 2 {
		loop = []string{"This is a deadlock: " + cut.report.Object.String() + " is itself what it waits for"}
	}
	report.Title = "Deadlock: " + report.Title
	// A restored finding has been told with these words.
	if !strings.HasPrefix(root.Advice, cut.deadlock) {
		root.Evidence, root.Advice = append(loop, root.Evidence...), text.Clip(strings.TrimSpace(cut.deadlock+"\n"+root.Advice), maxAdvice)
	}
}
