package history

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	testclock "k8s.io/utils/clock/testing"

	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/bus/objects"
	"github.com/unstick-dev/unstick/internal/testkit/await"
	"github.com/unstick-dev/unstick/internal/testkit/bustest"
	"github.com/unstick-dev/unstick/schemas"
)

func TestSignsOfLifeAreKeptShortAndReplayedWhole(t *testing.T) {
	b, ctx := bustest.New(t), t.Context()
	publish := func(e bus.Envelope, subject, data string) {
		message, err := e.Message(subject, []byte(data))
		must(t, err)
		_, err = b.JetStream().PublishMsg(ctx, message)
		must(t, err)
	}
	go Keeper{Cluster: "prod", Clock: testclock.NewFakeClock(start), Log: slog.New(slog.DiscardHandler)}.Run(ctx, b)
	var want []string
	for i, report := range []string{"a answers", "b answers", "a answers", "b answers", "a frozen", "a frozen", "a answers", "b gone", "b answers"} {
		name, state, _ := strings.Cut(report, " ")
		e := envelope(schemas.EventObjectUpdated, start.Add(time.Duration(i)*(time.Minute+time.Millisecond)))
		e.ID, e.Subject = fmt.Sprint("updated-", i), schemas.NodeReportKind+"/"+name
		data := fmt.Sprintf(`{"apiVersion":"unstick.dev/v1","kind":"NodeReport","metadata":{"generation":%d,"name":%q,"resourceVersion":"%d"},`+
			`"status":{"kubelet":{"state":%q},"lastHeartbeatTime":%q}}`, 5*i, name, 97+i, state, e.Time.Format(time.RFC3339))
		if state == "gone" {
			e.Type, data = schemas.EventObjectDeleted, `{"kind":"NodeReport","name":"b"}`
		} else {
			want = append(want, fmt.Sprint(e.Time, data))
		}
		publish(e, objects.Subject("prod", schemas.NodeReportKind, "", name), data)
		publish(envelope(schemas.EventCollectorSynced, e.Time), objects.SyncedSubject("prod"), "{}")
		await.Until(t, "history to give back "+data, func() bool {
			var got []string
			changes := 0
			warnings, err := Kept(b, "prod", start)(ctx, func(event Event) error {
				if event.Object != nil {
					got = append(got, fmt.Sprint(event.Time, string(event.Object)))
				}
				if strings.Contains(event.Type, ".object.") {
					changes++
				}
				return nil
			})
			return err == nil && warnings == nil && changes == i+1 && slices.Equal(got, want)
		})
	}
	decoder, err := zstd.NewReader(nil)
	must(t, err)
	defer decoder.Close()
	var stored []byte
	must(t, readChunks(ctx, b, "prod", start, func(chunk bus.Stored) (err error) {
		stored, err = decoder.DecodeAll(chunk.Data, stored)
		return err
	}))
	if whole := strings.Count(string(stored), `"kubelet"`); whole != 5 {
		t.Errorf("%d reports are kept whole, want all but the three signs of life:\n%s", whole, stored)
	}
}

func TestASignOfLifeWithoutItsReportIsAFault(t *testing.T) {
	for _, line := range []string{`["a","1","2","3","4"]`, `["b"]`, `[]`, `[1`} {
		if _, err := (signReader{"b": []byte("{}")}).restore([]byte(line)); err == nil {
			t.Errorf("%s was taken", line)
		}
	}
}

// FuzzSigns puts any text where a report can have some, beside the keys that a sign of life changes.
func FuzzSigns(f *testing.F) {
	f.Add("a", "generation", "1,2}", "3", []byte(`["a","1","2","3","4"]`))
	f.Add(`a"b`, `x"resourceVersion`, `"lastHeartbeatTime":`, `\`, []byte(`{"subject":"NodeReport.unstick.dev/a`))
	f.Add("<a>", "lastHeartbeatTime", "\xff\n", "\u2028", []byte("["))
	f.Fuzz(func(t *testing.T, name, key, one, other string, damaged []byte) {
		writer, reader := signWriter{}, signReader{}
		for i, report := range [][2]string{{name, one}, {name, one}, {name + `"`, one}, {name, other}, {name, other}, {name, one}} {
			e := envelope(schemas.EventObjectUpdated, start.Add(time.Duration(i)*time.Minute))
			e.Subject = schemas.NodeReportKind + "/" + report[0]
			data, err := json.Marshal(map[string]any{
				"metadata": map[string]any{"annotations": map[string]string{key: report[1]}, "generation": 5 * i, "name": report[0], "resourceVersion": fmt.Sprint(98 + i)},
				"status":   map[string]any{"kubelet": map[string]string{"obstacle": one}, "lastHeartbeatTime": e.Time},
			})
			must(t, err)
			event, err := e.Encode(data)
			must(t, err)
			line := appendLine(nil, writer.shorten(event))
			if got, err := reader.restore(line); err != nil || string(got) != string(event)+"\n" {
				t.Fatalf("%s\nis kept as %sand comes back as %s%v", event, line, got, err)
			}
		}
		// It must not panic, and decode judges what it gives.
		_, _ = reader.restore(damaged)
	})
}
