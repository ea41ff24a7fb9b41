package outline

import (
	"fmt"
	"strings"

	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

// Impact gives words such as "2 workloads down, 3 short", or "". They hold no cluster text.
func Impact(impact schemas.Impact) string {
	switch {
	case impact.Down > 0 && impact.Short > 0:
		return fmt.Sprintf("%s down, %d short", text.Count(impact.Down, "workload"), impact.Short)
	case impact.Down > 0:
		return text.Count(impact.Down, "workload") + " down"
	case impact.Short > 0:
		return text.Count(impact.Short, "workload") + " short"
	}
	return ""
}

// Availabilities words the worst workloads, as in "Deployment shop/cart (0 of 3 available)".
func Availabilities(impact schemas.Impact, most int) (worst []string) {
	const maxName = 200
	for _, w := range impact.Workloads[:min(len(impact.Workloads), most)] {
		name := text.Clip(text.Line(w.Kind+" "+w.Namespace+"/"+w.Name), maxName)
		worst = append(worst, fmt.Sprintf("%s (%d of %d available)", name, w.Available, w.Desired))
	}
	return worst
}

// ImpactLine is Impact with up to most of its Availabilities, or "".
func ImpactLine(impact schemas.Impact, most int) string {
	worst := Availabilities(impact, most)
	if len(worst) == 0 {
		return Impact(impact)
	}
	return Impact(impact) + ": " + text.AndMore(strings.Join(worst, ", "), impact.Down+impact.Short-len(worst))
}
