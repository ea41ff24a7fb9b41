package bus

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// LeaseTTL is how long a lease lasts unless it is renewed.
const LeaseTTL = 8 * time.Second

const (
	leaseBucket = "unstick_leases"
	leasePrefix = "$KV." + leaseBucket + "."
)

// openLeases makes the bucket's stream itself. An ordinary bucket allows rollups, by which one holder could end every lease.
func (b *Bus) openLeases(ctx context.Context) (err error) {
	config := jetstream.StreamConfig{
		Name: "KV_" + leaseBucket, Description: "Who leads what", Subjects: []string{leasePrefix + ">"},
		MaxMsgsPerSubject: 1, MaxAge: LeaseTTL, Discard: jetstream.DiscardNew, AllowDirect: true, DenyDelete: true,
	}
	if b.options.Embedded {
		// A restart after a crash then need not wait for its own lease to expire.
		config.Storage = jetstream.MemoryStorage
	}
	if _, err = b.Stream(ctx, config); err == nil {
		b.leases, err = b.keyValue(ctx, leaseBucket)
	}
	return err
}

// PutLease stores a value as JSON for LeaseTTL, whatever was there, and gives the leases' revision.
func (b *Bus) PutLease(ctx context.Context, key string, value any) (uint64, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return 0, err
	}
	return b.leases.Put(ctx, key, data)
}

// DeleteLease ends a lease early.
func (b *Bus) DeleteLease(ctx context.Context, key string) error { return b.leases.Delete(ctx, key) }

// HasLease reports whether a lease holds now.
func (b *Bus) HasLease(ctx context.Context, key string) (bool, error) {
	stored, err := b.nextLease(ctx, key, 1)
	// The mark that an expired lease leaves has no data.
	return len(stored.Data) > 0, err
}

// Leases gives the latest data of each key that matches. It asks the stream's leader, so it has
// every write that was acknowledged, and needs no consumer, which could die with its server.
func (b *Bus) Leases(ctx context.Context, pattern string) (map[string][]byte, error) {
	leases := map[string][]byte{}
	for next := uint64(1); ; {
		stored, err := b.nextLease(ctx, pattern, next)
		if err != nil || stored.Sequence == 0 {
			return leases, err
		}
		leases[strings.TrimPrefix(stored.Subject, leasePrefix)], next = stored.Data, stored.Sequence+1
	}
}

// nextLease gives the first lease that matches from a sequence on, or none.
// The client library would ask any replica, since the bucket allows that.
func (b *Bus) nextLease(ctx context.Context, pattern string, from uint64) (Stored, error) {
	var answer struct {
		Message struct {
			Subject string
			Seq     uint64
			Data    []byte
		}
	}
	err := b.request(ctx, "STREAM.MSG.GET.KV_"+leaseBucket, map[string]any{"seq": from, "next_by_subj": leasePrefix + pattern}, &answer)
	if err != nil && !refusedWith(err, jetstream.JSErrCodeMessageNotFound) {
		return Stored{}, err
	}
	return Stored{Subject: answer.Message.Subject, Sequence: answer.Message.Seq, Data: answer.Message.Data}, nil
}
