package bus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// ErrNoHistory means that no base is kept from which a replay could start.
var ErrNoHistory = errors.New("no history is kept")

// HistoryClusters names the clusters that have history.
func (b *Bus) HistoryClusters(ctx context.Context) ([]string, error) {
	var clusters []string
	err := b.eachBase(ctx, "unstick.history.*.base", func(stored Stored) {
		clusters = append(clusters, fromToken(strings.Split(stored.Subject, ".")[2]))
	})
	slices.Sort(clusters)
	return slices.Compact(clusters), err
}

func (b *Bus) eachBase(ctx context.Context, filter string, each func(Stored)) error {
	stream, err := b.js.Stream(ctx, HistoryStream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	} else if err != nil {
		return fmt.Errorf("reading %s: %w", HistoryStream, err)
	}
	if err := checkFormat(HistoryStream, stream.CachedInfo().Config.Metadata); err != nil {
		return err
	}
	return b.ReadAll(ctx, Reader{Stream: HistoryStream, Filter: filter, HeadersOnly: true, Each: func(stored Stored) error {
		each(stored)
		return nil
	}})
}

// ReadHistory gives a cluster's chunks from the last base before a moment, or else from the first.
// Where a chunk is missing, the rest of its chain is left out, since it would describe a cluster that never was.
func (b *Bus) ReadHistory(ctx context.Context, cluster string, since time.Time, each func(Stored) error) error {
	var start uint64
	err := b.eachBase(ctx, historySubject(cluster, "base"), func(stored Stored) {
		if at, err := time.Parse(time.RFC3339, stored.Header.Get(baseTimeHeader)); err == nil && (start == 0 || !at.After(since)) {
			start = stored.Sequence
		}
	})
	if err != nil {
		return err
	} else if start == 0 {
		return ErrNoHistory
	}
	var last uint64
	return b.ReadAll(ctx, Reader{Stream: HistoryStream, Filter: historySubject(cluster, "*"), From: start, Each: func(stored Stored) error {
		if stored.Subject != historySubject(cluster, "base") && stored.Header.Get(previousHeader) != strconv.FormatUint(last, 10) {
			return nil
		}
		last = stored.Sequence
		return each(stored)
	}})
}
