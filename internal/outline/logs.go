package outline

import (
	"fmt"
	"slices"

	"github.com/unstick-dev/unstick/schemas"
)

// Logs gives the logs that the findings of each branch name, a cause's before its symptoms'. Branches that name none are left out.
// Within a branch, those of findings that fire come first, since the pod of another may be gone.
func Logs(branches []*Branch) (all [][]*schemas.Log) {
	for _, branch := range branches {
		var firing, others []*schemas.Log
		for _, finding := range branch.Findings {
			if finding.Log != nil && finding.State == "" {
				firing = append(firing, finding.Log)
			} else if finding.Log != nil {
				others = append(others, finding.Log)
			}
		}
		if alike := slices.Concat(firing, others); len(alike) > 0 {
			all = append(all, alike)
		}
		all = append(all, Logs(branch.Symptoms)...)
	}
	return all
}

// LogHeading introduces a tail, or says why it has no lines.
func LogHeading(log schemas.Log, tail schemas.LogTail) string {
	whose := fmt.Sprintf("container %s in pod %s/%s", log.Container, log.Pod.Namespace, log.Pod.Name)
	run := "the run under way"
	if tail.Ended {
		run = "the run that ended"
	}
	switch {
	case tail.Problem != "":
		return fmt.Sprintf("No log of %s: %s", whose, tail.Problem)
	case len(tail.Lines) == 0:
		return fmt.Sprintf("The log of %s is empty for %s", whose, run)
	}
	return fmt.Sprintf("Last lines of %s, from %s:", whose, run)
}
