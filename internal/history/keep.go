package history

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/klauspost/compress/zstd"
	"k8s.io/utils/clock"

	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/bus/objects"
	"github.com/unstick-dev/unstick/schemas"
)

const (
	chunkBytes = 512 << 10
	// Changes are stored at the next heartbeat. Heartbeats alone wait this long, to compress together.
	quietFlush = 15 * time.Second
)

var errChainEnds = errors.New("it is time for a new base")

// Keeper copies a cluster's part of the object stream into history. It holds no objects and decodes
// none: a new reader of that stream gets the whole cluster first, so each new base is one more reading.
type Keeper struct {
	Cluster string
	Config  schemas.HistoryConfig
	Clock   clock.PassiveClock
	Log     *slog.Logger
}

// Run keeps history until the context ends. Of the replicas for one cluster, one does so.
func (k Keeper) Run(ctx context.Context, b *bus.Bus) {
	if k.Config.Disabled {
		return
	}
	crowding := &crowding{every: crowdingCheck}
	b.Lead(ctx, bus.Leader{Name: bus.Key("history", k.Cluster), Patient: true, Work: func(ctx context.Context) error {
		encoder, err := newEncoder()
		for err == nil || errors.Is(err, errChainEnds) {
			err = (&chain{Keeper: k, encoder: encoder, crowding: crowding, signs: signWriter{}}).write(ctx, b)
		}
		return err
	}})
}

func newEncoder() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(chunkBytes), zstd.WithLowerEncoderMem(true))
}

// Prepare creates the stream and sets its limits, for keepers whose NATS account may not.
func (k Keeper) Prepare(ctx context.Context, b *bus.Bus) {
	if k.Config.Disabled {
		return
	}
	ctx, done := context.WithCancel(ctx)
	defer done()
	b.Retry(ctx, "preparing history", func(ctx context.Context) error {
		_, err := OpenChain(ctx, b, k.Cluster, k.limits())
		if err == nil {
			done()
		}
		return err
	})
}

func (k Keeper) limits() Limits {
	limits := Limits{Bytes: min(int64(max(k.Config.MaxMiB, 0)), 1<<40) << 20}
	if k.Config.Keep > 0 {
		limits.Keep = max(time.Duration(k.Config.Keep), time.Minute)
	}
	return limits
}

// chain is one base and the changes after it.
type chain struct {
	Keeper
	writer   *ChainWriter
	encoder  *zstd.Encoder
	crowding *crowding
	signs    signWriter

	lines, compressed []byte
	// changed says that lines holds more than heartbeats.
	changed bool
	// heartbeat is held back until the base is whole.
	heartbeat                      []byte
	based                          bool
	written                        int64
	began, flushed, checked, heard time.Time
}

func (c *chain) write(ctx context.Context, b *bus.Bus) (err error) {
	if c.writer, err = OpenChain(ctx, b, c.Cluster, c.limits()); err != nil {
		return err
	}
	c.began = c.Clock.Now()
	c.checked, c.heard = c.began, c.began
	first, err := started(c.Cluster, c.began)
	if err == nil {
		err = c.writer.Begin(ctx, c.began, c.encoder.EncodeAll(appendLine(nil, first), nil))
	}
	if err != nil {
		return err
	}
	synced := objects.SyncedSubject(c.Cluster)
	err = objects.Follow(ctx, b, c.Cluster, func(stored bus.Stored) error {
		if stored.Subject == synced {
			return c.beat(ctx, stored.Data)
		}
		err := c.add(ctx, c.signs.shorten(stored.Data))
		c.changed = true
		return err
	}, func() error { return c.endBase(ctx) })
	farewell, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = c.flush(farewell) // What is lost here shows as a gap.
	return err
}

func (c *chain) endBase(ctx context.Context) error {
	if c.based {
		return nil
	}
	c.based = true
	if err := errors.Join(c.add(ctx, c.heartbeat), c.flush(ctx)); err != nil {
		return err
	}
	if _, share := c.writer.share(); c.written > share {
		c.Log.Warn("the cluster takes over a quarter of the room for history, so little of its past can be kept; raise history.maxMiB", "bytes", c.written)
	}
	c.written = 0
	return nil
}

func (c *chain) beat(ctx context.Context, heartbeat []byte) error {
	now := c.Clock.Now()
	// Deletions may have expired unseen, so this heartbeat cannot vouch for what the chain holds.
	if now.Sub(c.heard) > objects.TombstoneTTL/2 {
		return errChainEnds
	}
	if c.heard = now; !c.based {
		c.heartbeat = heartbeat
		return nil
	}
	err := c.add(ctx, heartbeat)
	if err == nil && (c.changed || now.Sub(c.flushed) >= quietFlush) {
		err = c.flush(ctx)
	}
	age, size := c.writer.share()
	full := now.Sub(c.began) >= age || c.written >= size
	if err == nil && !full && now.Sub(c.checked) >= c.crowding.every {
		full, err = c.crowded(ctx, now)
	}
	if err == nil && full {
		return errChainEnds
	}
	return err
}

func (c *chain) add(ctx context.Context, event []byte) error {
	if len(c.lines)+len(event) >= min(chunkBytes, c.writer.maxChunkBytes()/2) {
		if err := c.flush(ctx); err != nil {
			return err
		}
	}
	if len(event) > 0 {
		c.lines = appendLine(c.lines, event)
	}
	return nil
}

func (c *chain) flush(ctx context.Context) error {
	if len(c.lines) == 0 {
		return nil
	}
	c.compressed = c.encoder.EncodeAll(c.lines, c.compressed[:0])
	if err := c.writer.Append(ctx, c.compressed); err != nil {
		return err
	}
	c.lines, c.changed, c.flushed = c.lines[:0], false, c.Clock.Now()
	c.written += int64(len(c.compressed))
	return nil
}

// appendLine relies on a line break in JSON being mere white space.
func appendLine(lines, event []byte) []byte {
	if bytes.IndexByte(event, '\n') >= 0 {
		event = bytes.ReplaceAll(event, []byte("\n"), []byte(" "))
	}
	return append(append(lines, event...), '\n')
}

const crowdingCheck = 5 * time.Minute

// crowding paces the bases that replace those which other clusters pushed out. Where the bases
// alone do not fit, each new one pushes out another, and every keeper would read its cluster without end.
type crowding struct {
	every  time.Duration
	warned bool
}

// crowded reports whether it is time to replace the chain's base. A base that is crowded at the first look doubles the wait.
func (c *chain) crowded(ctx context.Context, now time.Time) (bool, error) {
	firstLook := c.checked.Equal(c.began)
	c.checked = now
	crowded, err := c.writer.crowded(ctx)
	switch {
	case err != nil:
	case !crowded:
		c.crowding.every = max(c.crowding.every/2, crowdingCheck)
	case firstLook:
		if c.crowding.every > crowdingCheck && !c.crowding.warned {
			c.crowding.warned = true
			c.Log.Warn("history is too small for all the clusters, so it has gaps; raise history.maxMiB")
		}
		// A chain ends at its age anyway, so this stops growing there.
		c.crowding.every *= 2
	}
	return crowded, err
}
