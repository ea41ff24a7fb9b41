package terminal

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

// How many obstacles of one effect and reason are told, so that a rare one is not lost among thousands of another.
const (
	mostBlocking = 8
	mostPassing  = 3
)

var effectLabels = map[schemas.DrainEffect]string{
	schemas.EffectBlocks: "BLOCKS", schemas.EffectSlows: "SLOWS", schemas.EffectNeedsFlag: "NEEDS A FLAG", schemas.EffectNote: "NOTE",
}

// Preflight writes what a drain would meet: all of it, or a few obstacles of each sort. The verdict comes last.
func (p *Printer) Preflight(result schemas.Preflight, all bool) {
	var leftOut []string
	counts := map[string]int{}
	for _, o := range result.Obstacles {
		sort, most := fmt.Sprintf("%s (%s)", o.Reason, o.Effect), mostPassing
		if o.Effect == schemas.EffectBlocks {
			most = mostBlocking
		}
		if counts[sort]++; all || counts[sort] <= most {
			p.obstacle(o)
		} else if !slices.Contains(leftOut, sort) {
			leftOut = append(leftOut, sort)
		}
	}
	if len(leftOut) > 0 {
		for i, sort := range leftOut {
			leftOut[i] = fmt.Sprintf("%d of %s", counts[sort], sort)
		}
		p.paragraph("", p.warn.Render("This report is cut short.")+" ", p.plain, "In all there are "+strings.Join(leftOut, ", ")+". To see them, add --all or -o json.")
	}
	for _, warning := range result.Warnings {
		p.paragraph("", p.warn.Render("note: "), p.dim, warning)
	}
	for _, unseen := range result.Unseen {
		p.paragraph("", p.warn.Render("not seen: "), p.plain, unseen)
	}
	if len(result.Flags) > 0 {
		p.Say("kubectl drain would ask for " + strings.Join(result.Flags, " "))
	}
	p.drainVerdict(result)
}

func (p *Printer) obstacle(o schemas.Obstacle) {
	style := p.accent
	switch o.Effect {
	case schemas.EffectBlocks:
		style = p.bad
	case schemas.EffectSlows, schemas.EffectNeedsFlag:
		style = p.warn
	}
	p.paragraph("", style.Render(effectLabels[o.Effect])+" ", p.bold, o.Summary)
	for _, evidence := range o.Evidence {
		p.paragraph("  ", "· ", p.plain, evidence)
	}
	var pods, owners []string
	for _, pod := range o.Pods {
		pods = append(pods, pod.Namespace+"/"+pod.Name+" on "+pod.Node)
	}
	for _, owner := range o.Owners {
		owners = append(owners, owner.String())
	}
	const few = 3
	for _, row := range [][2]string{{"Pods:  ", text.Some(pods, few)}, {"Owner: ", text.Some(owners, few)}, {"Cure:  ", o.Advice}} {
		if row[1] != "" {
			p.paragraph("  ", p.dim.Render(row[0]), p.plain, row[1])
		}
	}
	p.Blank()
}

func (p *Printer) drainVerdict(result schemas.Preflight) {
	const few = 5
	judged := text.Count(len(result.Nodes), "node")
	switch {
	case len(result.Nodes) == 1:
		judged = "node " + result.Nodes[0]
	case result.Together:
		judged += " drained together"
	default:
		judged += ", each drained alone,"
	}
	judged = fmt.Sprintf("Judged %s at %s, %s.", judged, result.At.Format(time.RFC3339), clockSources[result.Clock])
	switch result.Verdict {
	case schemas.DrainBlocked:
		p.paragraph("", "", p.bad, "A drain would be blocked on "+text.Count(len(result.BlockedNodes), "node")+": "+text.Some(result.BlockedNodes, few)+".")
	case schemas.DrainUnknown:
		p.paragraph("", "", p.warn, "Nothing in view would block a drain, but too little is in view to tell.")
	default:
		p.paragraph("", "", p.good, "Nothing would block a drain.")
	}
	p.Say(judged)
}
