package actions_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/actions/internal/receivertest"
	"github.com/unstick-dev/unstick/internal/service"
	"github.com/unstick-dev/unstick/internal/testkit/await"
	"github.com/unstick-dev/unstick/schemas"
)

func TestARateHoldsAcrossWorkers(t *testing.T) {
	t.Parallel()
	r, h := receivertest.New(t), newHook(t)
	r.Start(h.config("maxPerMinute: 1"))
	r.Start(h.config("maxPerMinute: 1"))
	for i := range 4 {
		r.Publish(r.Incident(fmt.Sprint("i", i), 0))
	}
	for sent := 1; sent <= 4; sent++ {
		await.Until(t, "one more to be sent and the rest to wait", func() bool {
			all, err := r.Deliveries(service.DeliveryFilter{})
			r.Must(err)
			done, waiting := 0, 0
			for _, d := range all {
				if d.State == schemas.DeliveryDone {
					done++
				} else if d.NextAt.After(r.Clock.Now()) {
					waiting++
				}
			}
			return done+waiting == 4
		})
		if len(h.events) != sent {
			t.Fatalf("%d calls in %d minutes", len(h.events), sent)
		}
		r.Advance(time.Minute)
	}
}

func TestCriticalIncidentsGoFirst(t *testing.T) {
	t.Parallel()
	r, h := receivertest.New(t), newHook(t)
	r.Start(h.config("maxPerMinute: 60"))
	for i := range 20 {
		incident := r.Incident(fmt.Sprint("i", i), 0)
		if i == 10 || i == 15 {
			incident.Severity = schemas.SeverityCritical
		}
		if r.Publish(incident); i == 0 {
			r.Delivered("hook", incident)
		}
	}
	await.Until(t, "the worker to take every task", func() bool {
		queue, err := r.Bus.JetStream().Consumer(t.Context(), "UNSTICK_DELIVERIES", "receiver-hook")
		r.Must(err)
		return queue.CachedInfo().NumAckPending == 19
	})
	h.expect("opened i0")
	for _, next := range []string{"i10", "i15", "i1", "i2"} {
		await.Until(t, "the worker to wait for its turn", r.Clock.HasWaiters)
		r.Clock.Step(time.Second)
		h.expect("opened " + next)
	}
}

func TestAStormBecomesADigestAndNothingIsLost(t *testing.T) {
	t.Parallel()
	const count, limit = 300, 5
	r, h := receivertest.New(t), newHook(t)
	incidents := map[string]*schemas.Incident{}
	for i := range count {
		incident := r.Incident(fmt.Sprint("i", i), 0)
		incidents[incident.ID] = incident
		r.Publish(incident)
	}
	r.Start(h.config(fmt.Sprintf("storm: {limit: %d, window: 1h}", limit)))
	var held []schemas.Delivery
	await.Until(t, "the rest to be held", func() bool {
		var err error
		if r.Delivery("hook", "i99").State != "" {
			held, err = r.Deliveries(service.DeliveryFilter{State: schemas.DeliveryHeld})
		}
		r.Must(err)
		return len(held) == count-limit && len(h.events) == limit
	})
	for range limit {
		<-h.events
	}
	digest := held[0].Digest
	r.Reaches("hook", digest, schemas.DeliveryDone)
	if got := h.expect("opened " + digest).Incident; got.Total != count-limit || got.Title != "295 more incidents in prod" {
		t.Errorf("the digest is %q with %d", got.Title, got.Total)
	}

	// Reaches may have moved the clock past the digest's pause, so its update for one that leaves can come at any point.
	left := count - limit
	update := func(event schemas.Incident) {
		if event.ID != digest || event.Total >= left {
			t.Fatalf("%s was sent with %d, while the digest had %d", event.ID, event.Total, left)
		}
		left = event.Total
	}
	expectOpened := func(id string) {
		for event := await.Next(t, id, h.events); event.Incident.ID != id || event.Type != schemas.EventIncidentOpened; event = await.Next(t, id, h.events) {
			update(event.Incident)
		}
	}
	worse := incidents[held[0].Incident]
	worse.Severity = schemas.SeverityCritical
	r.Publish(worse)
	expectOpened(worse.ID)
	if retried, err := r.Retry(service.DeliveryFilter{}); err != nil || len(retried) > 0 {
		t.Fatalf("a plain retry released %d: %v", len(retried), err)
	}
	_, err := r.Retry(service.DeliveryFilter{Incident: held[1].Incident})
	r.Must(err)
	expectOpened(held[1].Incident)
	r.Rests("hook", held[1].Incident, schemas.DeliveryDone)

	r.Advance(2 * time.Hour)
	for left != count-limit-2 {
		update(h.expect("updated " + digest).Incident)
	}
	r.Publish(r.Incident("later", 0))
	h.expect("opened later")
	listed, err := r.Incidents(receivertest.Cluster)
	r.Must(err)
	for _, incident := range listed {
		if incident.ID == held[2].Incident && !strings.Contains(incident.Nowhere, "listed in "+digest) {
			t.Errorf("a held incident went %q", incident.Nowhere)
		}
	}
}
