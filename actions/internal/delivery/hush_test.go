package delivery

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/actions/internal/receiver"
	"github.com/unstick-dev/unstick/actions/internal/route"
	"github.com/unstick-dev/unstick/actions/internal/state"
	"github.com/unstick-dev/unstick/schemas"
)

var severities = []schemas.Severity{schemas.SeverityInfo, schemas.SeverityWarning, schemas.SeverityCritical}

// trouble is the test's own account of an incident, which the code only sees rendered.
type trouble struct {
	cause, severity, merges, pod, revision int
	state                                  schemas.FindingState
}

// incident makes the causes differ in their rule, their owner, or both.
func (w trouble) incident() schemas.Incident {
	rule, owner := fmt.Sprint("rule-", w.cause%2), fmt.Sprint("web", w.cause/2)
	pod := schemas.ObjectRef{Kind: "Pod", Namespace: "shop", Name: fmt.Sprint(owner, "-", w.pod)}
	return schemas.Incident{
		ID: "a", Cluster: "prod", Revision: w.revision, Severity: severities[w.severity], Fingerprint: rule + " " + owner,
		Findings: []schemas.Finding{{Rule: rule, Object: pod, State: w.state}}, Record: &schemas.Record{Merges: w.merges},
	}
}

func (w *trouble) change(random *rand.Rand) {
	switch w.revision++; random.IntN(8) {
	case 0:
		w.cause = random.IntN(6)
	case 1:
		w.severity = random.IntN(len(severities))
	case 2:
		w.merges++
	case 3, 4:
		w.pod++
	default:
		w.state = []schemas.FindingState{"", schemas.FindingWaiting, schemas.FindingUnknown}[random.IntN(3)]
	}
}

func TestASnoozeOrAnAcknowledgementHoldsUntilThereIsNewsAndNoLonger(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var (
			w, seen         trouble
			hushed          bool
			snooze          schemas.Silence
			acknowledgement receiver.Acknowledgement
			silencer        route.Silencer
			r               state.Record
			peak            int
		)
		told, now := map[int]bool{}, time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
		for step := range 40 {
			now = now.Add(time.Minute)
			switch dice := random.IntN(12); {
			case r.Told() && !hushed && dice < 2:
				snooze = schemas.Silence{Incident: "a", CreatedAt: now, ExpiresAt: now.Add(time.Hour), Extent: new(w.incident().Extent())}
				seen, hushed = w, true
			case r.Told() && !hushed && dice < 4:
				acknowledgement = receiver.Acknowledgement{At: now, Severity: severities[w.severity], Extent: new(w.incident().Extent())}
				seen, hushed = w, true
			case !snooze.Over(now) && dice == 0:
				snooze.ExpiresAt, hushed = now, false
			default:
				// A worker may see several changes as one.
				for range 1 + random.IntN(2) {
					w.change(random)
				}
			}
			news := !told[w.cause] || w.severity > peak || hushed && w.merges > seen.merges
			hushed = hushed && w.cause == seen.cause && w.severity <= seen.severity && w.merges == seen.merges

			// As the store does, end for good what is outgrown.
			f := &facts{now: now, incident: w.incident(), match: route.Always()}
			snooze.Ended = snooze.Ended || snooze.OutgrownBy(f.incident)
			f.silence = silencer.Covering([]schemas.Silence{snooze}, &f.incident, now)
			if acknowledgement.Holds(&f.incident) {
				f.acknowledged = &acknowledgement
			} else {
				acknowledgement = receiver.Acknowledgement{}
			}
			if f.hushed() != hushed {
				t.Fatalf("seed %d, step %d: a person saw %+v and it is now %+v, but hushed is %v", seed, step, seen, w, f.hushed())
			}

			f.noteHush(&r)
			sends := plan(f, &r).send
			if announced := sends && (!r.Told() || len(notes(f, &r)) > 0); announced != news {
				t.Fatalf("seed %d, step %d: a person saw %+v and it is now %+v, but announced is %v", seed, step, seen, w, announced)
			}
			if r.Heard = true; sends {
				if err := (running{Dispatcher: &Dispatcher{}}).succeed(t.Context(), f, &r, &receiver.Delivery{First: !r.Told()}, false); err != nil {
					t.Fatal(err)
				}
			}
			told[w.cause], peak = true, max(peak, w.severity)
		}
	}
}
