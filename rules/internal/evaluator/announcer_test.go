package evaluator

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/bus/incidents"
	"github.com/unstick-dev/unstick/internal/testkit/bustest"
	"github.com/unstick-dev/unstick/schemas"
)

func TestExpiredIncidentsMakeRoomForAClaim(t *testing.T) {
	ctx, ended := t.Context(), time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	b, err := bus.Connect(ctx, bus.Options{URL: bustest.Start(t).URL(), Storage: bus.LeastStorage})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	writer, err := incidents.Claim(ctx, b, "c")
	if err != nil {
		t.Fatal(err)
	}
	for n, size := 0, 512<<10; size > 0; n++ {
		err := writer.Publish(ctx, incidents.Event{Type: schemas.EventIncidentResolved, Time: ended, Incident: schemas.Incident{
			ID: strconv.Itoa(n), Cluster: "c", Severity: "info", ResolvedAt: ended, Reason: schemas.ResolvedRecovered,
			Findings: []schemas.Finding{{Severity: "info", Summary: strings.Repeat("x", size)}},
		}})
		if bus.IsFull(err) {
			size /= 2
		} else if err != nil {
			t.Fatal(err)
		}
	}
	// Other clusters' claims take the last bytes.
	for n := 0; err == nil; n++ {
		_, err = incidents.Claim(ctx, b, strconv.Itoa(n))
	}
	if _, err := claim(ctx, b, "c", ended.Add(incidents.KeepResolved+time.Second)); !bus.IsFull(err) {
		t.Fatal("the first claim:", err)
	}
	if _, err := claim(ctx, b, "c", ended.Add(incidents.KeepResolved+time.Second)); err != nil {
		t.Error("the second claim:", err)
	}
}

func TestOnlyMoreWorkloadsDownHurryAnUpdateOfTheImpact(t *testing.T) {
	told := schemas.Incident{Findings: []schemas.Finding{{}}, Impact: schemas.Impact{Down: 1, Short: 1}}
	for _, c := range []struct {
		impact  schemas.Impact
		canWait bool
	}{{schemas.Impact{Down: 2}, false}, {schemas.Impact{Down: 1, Short: 5}, true}, {schemas.Impact{}, true}} {
		now := told
		if now.Impact = c.impact; sameOutline(told, now) != c.canWait {
			t.Errorf("%+v: got %v", c.impact, !c.canWait)
		}
	}
}
