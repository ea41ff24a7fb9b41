package evaluator

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/bus/clusters"
	"github.com/unstick-dev/unstick/rules/internal/engine"
)

const firstSeenTable, firstSeenDescription = "sightings", "When rules without `since` were first seen to hold"

const firstSeenAtOnce = 32

// records are what an evaluator stores beside incidents: when rules were first seen to hold, and its status for the API.
type records struct {
	cluster   string
	log       *slog.Logger
	firstSeen *bus.Table[engine.FirstSeen]
	status    *bus.Table[clusters.Status]
	saved     clusters.Status
	// failing are the rules whose failure has been logged.
	failing map[string]string
}

func openRecords(ctx context.Context, b *bus.Bus, cluster string, log *slog.Logger) (r *records, err error) {
	r = &records{cluster: cluster, log: log}
	if r.firstSeen, err = bus.OpenTable[engine.FirstSeen](ctx, b, firstSeenTable, firstSeenDescription); err != nil {
		return nil, err
	}
	r.status, err = clusters.StatusTable(ctx, b)
	return r, err
}

func (r *records) loadFirstSeen(ctx context.Context) ([]engine.FirstSeen, error) {
	rows, err := r.firstSeen.List(ctx, bus.Token(r.cluster)+".*")
	times := make([]engine.FirstSeen, len(rows))
	for i, row := range rows {
		times[i] = row.Value
	}
	return times, err
}

// saveFirstSeen writes several at a time: thousands can begin together, and evaluation waits meanwhile.
func (r *records) saveFirstSeen(ctx context.Context, times []engine.FirstSeen) error {
	if len(times) == 0 {
		return nil
	}
	writes, writing := errgroup.WithContext(ctx)
	writes.SetLimit(firstSeenAtOnce)
	for _, s := range times {
		writes.Go(func() error {
			sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{s.Rule, s.Kind, s.Namespace, s.Name, s.UID}))
			key := bus.Key(r.cluster, hex.EncodeToString(sum[:16]))
			if s.At.IsZero() {
				return r.firstSeen.Delete(writing, key)
			}
			return r.firstSeen.Put(writing, key, s)
		})
	}
	return writes.Wait()
}

func (r *records) saveStatus(ctx context.Context, status clusters.Status, failures map[string]string) error {
	for _, rule := range slices.Sorted(maps.Keys(failures)) {
		if r.failing[rule] == "" {
			r.log.Warn("a rule fails on some objects; the other rules carry on", "rule", rule, "error", failures[rule])
		}
	}
	if r.failing = failures; reflect.DeepEqual(r.saved, status) {
		return nil
	}
	r.saved = status
	return r.status.Put(ctx, bus.Token(r.cluster), status)
}
