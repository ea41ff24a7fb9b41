package inquiry

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/unstick-dev/unstick/collector"
	"github.com/unstick-dev/unstick/internal/kube/selection"
	"github.com/unstick-dev/unstick/schemas"
)

// Awaited is a subject of a wait, with its kind as it was written.
type Awaited struct {
	selection.Selection
	// listed says that it comes from a manifest. A hook there may not have been made, or may have been cleared away.
	listed, hook bool
}

func (w *waiter) resolve(ctx context.Context) error {
	lacking := map[string]bool{}
	for _, written := range w.For {
		subject, err := w.Subject(written.Selection)
		switch {
		case lacking[written.Kind]:
		case errors.Is(err, collector.ErrNoKind) && w.Gone && written.listed:
			// A manifest's custom kinds go with their definitions.
			if err := w.Lacks(ctx, written.Kind); err != nil {
				return err
			}
			lacking[written.Kind] = true
			w.Progress("the cluster has no kind " + written.Kind + ", and so none of its objects")
		case err != nil:
			return err
		default:
			w.subjects, w.mayLack[subject] = append(w.subjects, subject), written.hook
		}
	}
	return nil
}

// spare reports whether an object is a claim that is well with no volume, as that of a CronJob is before its first run. One that was asked for must be bound.
func (w *waiter) spare(answer schemas.Answer) bool {
	subject := subjectOf(answer.Object)
	return subject.Kind == "PersistentVolumeClaim" && answer.Verdict == schemas.VerdictWell && slices.Contains(w.For, Awaited{Selection: subject, listed: true})
}

// lookForGone takes another object of the same name for the end of the first.
func (w *waiter) lookForGone(ctx context.Context, answers []schemas.Answer) (seen look) {
	if !w.begun {
		w.beginForGone(ctx, answers)
	}
	left := map[selection.Selection]bool{}
	for _, answer := range answers {
		if subject := subjectOf(answer.Object); w.uids[subject] == answer.Object.UID {
			seen.waiting, left[subject] = append(seen.waiting, answer), true
			w.tell(subject, answer.Object.String()+" still exists: "+answer.Status)
		}
	}
	for _, subject := range w.subjects {
		if !left[subject] {
			w.tell(subject, nameOf(subject)+" is gone")
		}
	}
	return seen
}

// beginForGone goes on by names, since losing a label is no deletion. It tells of what is not there, which may be a slip.
func (w *waiter) beginForGone(ctx context.Context, answers []schemas.Answer) {
	for _, answer := range answers {
		w.uids[subjectOf(answer.Object)] = answer.Object.UID
	}
	listed := slices.ContainsFunc(w.For, func(a Awaited) bool { return a.listed })
	for _, subject := range w.subjects {
		switch _, exists := w.uids[subject]; {
		case exists, subject.Name == "" && len(answers) > 0:
		case listed:
			w.Progress("there is no " + nameOf(subject))
		default:
			w.tell(selection.Selection{Name: subject.Name, Labels: subject.Labels}, "nothing to wait for: "+w.absent(ctx, subject).Error())
		}
	}
	w.subjects, w.begun = slices.SortedFunc(maps.Keys(w.uids), selection.Compare), true
}

// missing tells of the subjects that have no object. A pod that has gone is followed by its workload.
func (w *waiter) missing(ctx context.Context, answers []schemas.Answer) (missing []string, err error) {
	found := map[selection.Selection]bool{}
	for _, answer := range answers {
		found[subjectOf(answer.Object)] = true
		w.remember(answer)
	}
	for n, subject := range w.subjects {
		owner, replaced := w.owners[subject]
		switch {
		case found[subject], subject.Name == "" && len(answers) > 0:
		case !w.begun && (!w.mayLack[subject] || len(answers) == 0):
			return nil, fmt.Errorf("%w: %w", errNothing, w.absent(ctx, subject))
		case w.mayLack[subject] && !w.begun:
			w.Progress("passing over the hook " + nameOf(subject) + ", which is not there")
		case w.mayLack[subject]:
		case subject.Name == "":
			missing = append(missing, "no object has the labels "+subject.Labels+" any more")
		case replaced:
			w.tell(subject, nameOf(subject)+" is gone; following "+nameOf(owner))
			w.subjects[n], w.mayLack[owner] = owner, false
			missing = append(missing, nameOf(subject)+" was replaced")
		default:
			w.tell(subject, nameOf(subject)+" is gone")
			missing = append(missing, nameOf(subject)+" was deleted during the wait")
		}
	}
	return slices.Compact(missing), nil
}

// remember keeps what must be known of an object once it is out of sight.
func (w *waiter) remember(answer schemas.Answer) {
	subject := subjectOf(answer.Object)
	if _, named := w.mayLack[subject]; !named {
		if subject.Kind == "Pod" || answer.Deleting {
			return
		}
		// A workload that was chosen by labels must not drop out with its pods, or by being deleted.
		w.subjects = append(w.subjects, subject)
	}
	// A Job that is complete may be cleared away while others are still waited for.
	w.mayLack[subject] = answer.Ready && subject.Kind == "Job"
	if answer.Workload != nil {
		w.owners[subject] = subjectOf(*answer.Workload)
	}
}
