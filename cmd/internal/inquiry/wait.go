package inquiry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/unstick-dev/unstick/collector"
	"github.com/unstick-dev/unstick/internal/kube/selection"
	"github.com/unstick-dev/unstick/rules"
	"github.com/unstick-dev/unstick/schemas"
)

const (
	// The objects come by watches. They are judged at most this often, and at least that often, since rules also go by the time.
	leastGap = 100 * time.Millisecond
	mostGap  = time.Second
	// explainFor bounds the search for causes once the wait is over.
	explainFor = 15 * time.Second
)

// Wait says what to wait for.
type Wait struct {
	For []Awaited
	// Gone waits for their deletion instead of their readiness.
	Gone bool
	// Grace is how long a trouble that will not heal must be seen before the wait fails.
	Timeout, Grace time.Duration
	// Progress is told of each change in how an object stands, and of a lost connection.
	Progress func(line string)
}

type waiter struct {
	*Cluster
	Wait
	// told has the last line about each subject, and under the zero selection the last about the connection.
	told     map[selection.Selection]string
	subjects []selection.Selection
	// uids are those of the objects whose deletion is awaited, and owners the workloads of the pods that were named.
	uids   map[selection.Selection]string
	owners map[selection.Selection]selection.Selection
	// mayLack has each subject with a name, and says whether its absence is no trouble.
	mayLack map[selection.Selection]bool
	// signs has when each trouble that will not heal was first seen.
	signs map[sign]time.Time
	begun bool
}

// sign is a trouble of an object. One that begins anew is another.
type sign struct {
	schemas.Cause
	since time.Time
}

// Wait follows the subjects until all are done, one has failed or the time is up. Its error means that it cannot tell.
func (c *Cluster) Wait(ctx context.Context, wait Wait) (schemas.Waited, error) {
	w := waiter{
		Cluster: c, Wait: wait, told: map[selection.Selection]string{}, uids: map[selection.Selection]string{},
		owners: map[selection.Selection]selection.Selection{}, mayLack: map[selection.Selection]bool{},
	}
	if err := w.resolve(ctx); err != nil {
		return schemas.Waited{}, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	changed, deadline := c.Follow(ctx), c.clock.Now().Add(wait.Timeout)
	for {
		look, err := w.lookBy(ctx, deadline)
		_, refused := errors.AsType[collector.Refused](err)
		late := !c.clock.Now().Before(deadline)
		switch {
		case ctx.Err() != nil, refused, errors.Is(err, errNothing):
			return schemas.Waited{}, cmp.Or(ctx.Err(), err)
		case err != nil && late:
			return schemas.Waited{}, fmt.Errorf("the time is up, and the objects cannot be seen: %w", err)
		case err != nil:
			w.signs = nil
			w.tell(selection.Selection{}, "trying again: "+err.Error())
		case len(look.failed) > 0:
			return w.explain(ctx, schemas.WaitFailed, look.failed, nil), nil
		case len(look.waiting)+len(look.missing) == 0:
			return schemas.Waited{Result: schemas.WaitDone, Objects: []schemas.Answer{}, Warnings: []string{}}, nil
		case late:
			return w.explain(ctx, schemas.WaitTimedOut, look.waiting, look.missing), nil
		}
		<-c.clock.After(leastGap)
		select {
		case <-ctx.Done():
		case <-changed:
		case <-c.clock.After(min(mostGap, deadline.Sub(c.clock.Now()))):
		}
	}
}

// look is how the subjects stand at one moment. missing tells of those that have gone, and may come back.
type look struct {
	waiting, failed []schemas.Answer
	missing         []string
}

// errNothing marks a wait that has nothing to wait for.
var errNothing = errors.New("nothing to wait for")

func (w *waiter) lookBy(ctx context.Context, deadline time.Time) (seen look, err error) {
	// Even a wait with no time left gets one look.
	ctx, cancel := context.WithTimeout(ctx, max(deadline.Sub(w.clock.Now()), 0)+explainFor)
	defer cancel()
	answers, err := w.Ask(ctx, rules.Question{Subjects: w.subjects, Outlook: true, Literal: w.Gone})
	for _, subject := range w.subjects {
		err = cmp.Or(err, w.Trouble(subject))
	}
	if err != nil {
		return seen, err
	}
	if delete(w.told, selection.Selection{}); w.Gone {
		return w.lookForGone(ctx, answers), nil
	}
	if seen.missing, err = w.missing(ctx, answers); err != nil {
		return seen, err
	}
	signs := map[sign]time.Time{}
	for _, answer := range answers {
		w.tell(subjectOf(answer.Object), answer.Object.String()+": "+progressOf(answer))
		if w.noteSigns(answer, signs) || answer.Failed {
			seen.failed = append(seen.failed, answer)
		} else if !answer.Ready && !w.spare(answer) {
			seen.waiting = append(seen.waiting, answer)
		}
	}
	w.signs, w.begun = signs, true
	return seen, nil
}

// noteSigns reports whether a trouble that will not heal has outlasted the grace.
func (w *waiter) noteSigns(answer schemas.Answer, signs map[sign]time.Time) (failed bool) {
	now := w.clock.Now()
	for _, incident := range answer.Incidents {
		for _, f := range incident.Findings {
			if !f.Terminal {
				continue
			}
			// A pod's `since` also moves with each restart. A workload's moves when it has got a pod made.
			s := sign{Cause: schemas.Cause{Rule: f.Rule, Object: f.Object}}
			if f.Object.Kind != "Pod" {
				s.since = f.Since
			}
			signs[s] = cmp.Or(w.signs[s], now)
			failed = failed || now.Sub(signs[s]) >= w.Grace
		}
	}
	return failed
}

func progressOf(answer schemas.Answer) string {
	if len(answer.Incidents) > 0 && !answer.Ready {
		return answer.Status + "; " + answer.Incidents[0].Title
	}
	// Every pod passes through the other rules for a moment.
	if n := slices.IndexFunc(answer.Pending, func(p schemas.Pending) bool { return answer.At.Sub(p.Since) >= 10*time.Second }); n >= 0 && !answer.Ready {
		return answer.Status + "; " + answer.Pending[n].Summary
	}
	return answer.Status
}

func (w *waiter) tell(about selection.Selection, line string) {
	if w.told[about] != line {
		w.told[about] = line
		w.Progress(line)
	}
}

// explain follows the causes that the wait had no need of. If that fails, what it saw stands.
func (w *waiter) explain(ctx context.Context, end schemas.WaitEnd, seen []schemas.Answer, missing []string) schemas.Waited {
	waited := schemas.Waited{Result: end, Objects: append([]schemas.Answer{}, seen...), Warnings: append([]string{}, missing...)}
	question := rules.Question{}
	for _, answer := range seen {
		question.Subjects = append(question.Subjects, subjectOf(answer.Object))
		if w.Gone && !answer.Deleting {
			waited.Warnings = append(waited.Warnings, "nothing has asked for "+answer.Object.String()+" to be deleted")
		}
	}
	ctx, cancel := context.WithTimeout(ctx, explainFor)
	defer cancel()
	answers, _ := w.Ask(ctx, question)
	for _, whole := range answers {
		n := slices.IndexFunc(seen, func(a schemas.Answer) bool { return a.Object == whole.Object })
		if n >= 0 && len(whole.Incidents) >= min(len(seen[n].Incidents), 1) && whole.Verdict != schemas.VerdictWell {
			waited.Objects[n] = whole
		}
	}
	return waited
}
