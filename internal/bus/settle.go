package bus

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// settlePatience outlasts an election, and the creation of a stream by another process.
const settlePatience = time.Minute

// whenSettled tries again while a NATS cluster cannot answer about a stream, as when all roles start at once.
func whenSettled[T any](ctx context.Context, b *Bus, try func() (T, error)) (T, error) {
	giveUp := time.Now().Add(settlePatience)
	for {
		result, err := try()
		if !unsettled(err) || !b.conn.IsConnected() || b.conn.ConnectedClusterName() == "" || time.Now().After(giveUp) {
			return result, err
		}
		select {
		case <-ctx.Done():
			return result, err
		case <-time.After(retryLeadIn / 4):
		}
	}
}

func unsettled(err error) bool {
	const temporarilyUnavailable, streamOffline = 10008, 10118
	var refusal *jetstream.APIError
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, jetstream.ErrBucketNotFound) || errors.Is(err, jetstream.ErrStreamNotFound) ||
		errors.As(err, &refusal) && (refusal.ErrorCode == temporarilyUnavailable || refusal.ErrorCode == streamOffline)
}

// keyValue opens a bucket whose stream is known to exist.
func (b *Bus) keyValue(ctx context.Context, bucket string) (jetstream.KeyValue, error) {
	return whenSettled(ctx, b, func() (jetstream.KeyValue, error) { return b.js.KeyValue(ctx, bucket) })
}

// Within limits a piece of work, and leaves each of its requests the client's own five seconds.
// Under a plain deadline, one request that an election swallowed would use up all of the time.
func Within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	return hiddenDeadline{ctx}, cancel
}

type hiddenDeadline struct{ context.Context }

func (hiddenDeadline) Deadline() (time.Time, bool) { return time.Time{}, false }
