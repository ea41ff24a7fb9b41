package history

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/bus/objects"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

// Lag is the most by which a working keeper's history ends before now.
const Lag = quietFlush + 2*objects.HeartbeatEvery

// Kept gives a cluster's history from the last base before a moment. It passes over
// malformed events as a rule worker does, and over all from a corrupt chunk to the next base.
func Kept(b *bus.Bus, cluster string, since time.Time) Source {
	return func(ctx context.Context, each func(Event) error) ([]string, error) {
		decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(2*maxLine))
		if err != nil {
			return nil, err
		}
		defer decoder.Close()
		k := &kept{cluster: cluster, decoder: decoder, each: each, signs: signReader{}}
		err = readChunks(ctx, b, cluster, since, k.chunk)
		if k.faults == 0 {
			return nil, err
		}
		return []string{fmt.Sprintf("passed over %s of history, first %s", text.Count(k.faults, "malformed part"), k.firstFault)}, err
	}
}

type kept struct {
	cluster string
	decoder *zstd.Decoder
	each    func(Event) error
	lines   []byte
	signs   signReader
	// broken holds from a corrupt chunk to the next base.
	broken     bool
	faults     int
	firstFault string
}

func (k *kept) chunk(stored bus.Stored) (err error) {
	if k.lines, err = k.decoder.DecodeAll(stored.Data, k.lines[:0]); err != nil {
		k.broken = true
		k.note(stored, 1, err)
		return nil
	}
	number := 0
	for line := range bytes.Lines(k.lines) {
		number++
		event, fault := k.signs.restore(line)
		if fault == nil {
			fault, err = give(event, &k.cluster, k.pass)
		}
		if err != nil {
			return err
		} else if fault != nil && !k.broken {
			k.note(stored, number, fault)
		}
	}
	return nil
}

func (k *kept) pass(event Event) error {
	if event.Type == schemas.EventRecordingStarted {
		k.broken = false
		clear(k.signs)
	}
	if k.broken {
		return nil
	}
	return k.each(event)
}

func (k *kept) note(stored bus.Stored, line int, fault error) {
	if k.faults++; k.faults == 1 {
		k.firstFault = fmt.Sprintf("in message %d of %s, line %d: %v", stored.Sequence, bus.HistoryStream, line, fault)
	}
}

// Clusters names the clusters that have history.
func Clusters(ctx context.Context, b *bus.Bus) ([]string, error) {
	var clusters []string
	err := eachBase(ctx, b, "unstick.history.*.base", func(stored bus.Stored) {
		clusters = append(clusters, bus.FromToken(strings.Split(stored.Subject, ".")[2]))
	})
	slices.Sort(clusters)
	return slices.Compact(clusters), err
}

func eachBase(ctx context.Context, b *bus.Bus, filter string, each func(bus.Stored)) error {
	stream, err := b.JetStream().Stream(ctx, bus.HistoryStream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	} else if err != nil {
		return fmt.Errorf("reading %s: %w", bus.HistoryStream, err)
	}
	if err := bus.CheckFormat(bus.HistoryStream, stream.CachedInfo().Config.Metadata); err != nil {
		return err
	}
	return b.ReadAll(ctx, bus.Reader{Stream: bus.HistoryStream, Filter: filter, HeadersOnly: true, Each: func(stored bus.Stored) error {
		each(stored)
		return nil
	}})
}

// readChunks gives a cluster's chunks from the last base before a moment, or else from the first.
// Where a chunk is missing, the rest of its chain is left out, since it would describe a cluster that never was.
func readChunks(ctx context.Context, b *bus.Bus, cluster string, since time.Time, each func(bus.Stored) error) error {
	var start uint64
	err := eachBase(ctx, b, bus.HistorySubject(cluster, "base"), func(stored bus.Stored) {
		if at, err := time.Parse(time.RFC3339, stored.Header.Get(baseTimeHeader)); err == nil && (start == 0 || !at.After(since)) {
			start = stored.Sequence
		}
	})
	if err != nil {
		return err
	} else if start == 0 {
		return fmt.Errorf("no history is kept of the cluster %s; check --cluster, and that history.disabled is not set for its collector", cluster)
	}
	var last uint64
	return b.ReadAll(ctx, bus.Reader{Stream: bus.HistoryStream, Filter: bus.HistorySubject(cluster, "*"), From: start, Each: func(stored bus.Stored) error {
		if stored.Subject != bus.HistorySubject(cluster, "base") && stored.Header.Get(previousHeader) != strconv.FormatUint(last, 10) {
			return nil
		}
		last = stored.Sequence
		return each(stored)
	}})
}
