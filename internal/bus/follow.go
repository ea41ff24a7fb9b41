package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
)

// resumePatience is how long a reader tries to carry on where it was. It outlasts an election.
const resumePatience = 30 * time.Second

// Stored is one message of a stream.
type Stored struct {
	Subject  string
	Header   nats.Header
	Data     []byte
	Sequence uint64
}

// Reader reads a stream in order, through reconnections, without acknowledging anything.
type Reader struct {
	Stream string
	Filter string
	// LastPerSubject starts with only the newest message of each subject. Until the first end, one may come twice.
	LastPerSubject bool
	// From, if set, is the sequence to start at.
	From        uint64
	HeadersOnly bool
	// Each gets every message. An error ends the reading.
	Each func(Stored) error
	// AtEnd, if set, is called whenever nothing more is waiting. By the first call, Each has had
	// every write that was acknowledged before the reading began, or what has replaced it.
	AtEnd func() error
}

var errReachedEnd = errors.New("reached the end of the stream")

// ReadAll reads what the stream holds now.
func (b *Bus) ReadAll(ctx context.Context, reader Reader) error {
	// All servers of a cluster must agree on a consumer, which slows a worker that takes over many empty ranges.
	if b.conn.ConnectedClusterName() != "" && reader.Stream != ObjectStream {
		if newest, err := b.lastMessage(ctx, reader.Stream, reader.Filter); err == nil && newest.Sequence == 0 {
			return nil
		}
	}
	reader.AtEnd = func() error { return errReachedEnd }
	if err := b.Follow(ctx, reader); !errors.Is(err, errReachedEnd) {
		return err
	}
	return nil
}

// Follow reads until the context ends or something fails.
func (b *Bus) Follow(ctx context.Context, reader Reader) error {
	r := &reading{Reader: reader, bus: b}
	var troubledSince time.Time
	for {
		r.progressed = false
		err := r.readWithConsumer(ctx)
		var broken interruption
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case !errors.As(err, &broken) || broken.of != r:
			return err
		case r.progressed || troubledSince.IsZero():
			troubledSince = time.Now()
		case time.Since(troubledSince) < resumePatience:
			select {
			case <-ctx.Done():
			case <-time.After(retryLeadIn / 4):
			}
		}
		if !r.began || b.conn.IsClosed() || time.Since(troubledSince) >= resumePatience {
			return fmt.Errorf("reading %s: %w", r.Stream, broken.error)
		}
		b.log.Debug("resuming a read", "stream", r.Stream, "after", r.last, "reason", broken.error)
	}
}

// interruption is a failure of a consumer, which another may not have.
type interruption struct {
	error
	of *reading
}
