package logs

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/unstick-dev/unstick/internal/outline"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

// What one report may cost.
const (
	maxBranches   = 20
	podsPerBranch = 2
	readsAtOnce   = 5
	reportTimeout = 2 * readTimeout
)

// AddTo gives a tail to one finding in each branch of the worst incidents, and to one of each rule that is pending.
func (r *Reader) AddTo(ctx context.Context, report *schemas.Report) {
	ctx, cancel := context.WithTimeout(ctx, reportTimeout)
	defer cancel()
	branches := Wanted(*report)
	if left := len(branches) - maxBranches; left > 0 {
		branches = branches[:maxBranches]
		report.Warnings = append(report.Warnings, text.Count(left, "more log")+" went unread; choose a namespace with -n to see others")
	}
	var group errgroup.Group
	group.SetLimit(readsAtOnce)
	for _, alike := range branches {
		group.Go(func() error {
			// Another pod of the branch may be on a node that answers.
			for _, log := range alike[:min(len(alike), podsPerBranch)] {
				if log.Tail = new(r.tail(ctx, *log)); log.Tail.Problem == "" {
					break
				}
			}
			return nil
		})
	}
	_ = group.Wait() // None fails.
}

// Wanted gives the logs that a report names, with those together of which one can stand for the rest.
// It first gives each finding a copy of its own, so that a tail that is added stays in this report.
func Wanted(report schemas.Report) (branches [][]*schemas.Log) {
	own := func(finding *schemas.Finding) {
		if finding.Log != nil {
			finding.Log = new(*finding.Log)
		}
	}
	for _, incident := range report.Incidents {
		for n := range incident.Findings {
			own(&incident.Findings[n])
		}
		branches = append(branches, outline.Logs(outline.Of(incident))...)
	}
	byRule := map[string]int{}
	for n := range report.Pending {
		pending := &report.Pending[n].Finding
		if own(pending); pending.Log == nil {
			continue
		}
		if _, known := byRule[pending.Rule]; !known {
			byRule[pending.Rule], branches = len(branches), append(branches, nil)
		}
		branches[byRule[pending.Rule]] = append(branches[byRule[pending.Rule]], pending.Log)
	}
	return branches
}
