package bus

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"
)

// Scan is ReadAll for a few messages that are read often. It asks the stream's leader for each in turn,
// which is cheaper than a consumer: all servers must agree on one, and a guest's stays until it expires.
func (b *Bus) Scan(ctx context.Context, name, filter string, each func(Stored) error) error {
	stream, err := b.handle(ctx, name)
	for next := uint64(1); err == nil; {
		var message *jetstream.RawStreamMsg
		if message, err = stream.GetMsg(ctx, next, jetstream.WithGetMsgSubject(filter)); errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		} else if err != nil {
			break
		}
		next = message.Sequence + 1
		if err := each(stored(message)); err != nil {
			return err
		}
	}
	return fmt.Errorf("reading %s: %w", name, err)
}

// lastMessage asks the stream's leader for the newest message that matches. With none, its sequence is 0.
func (b *Bus) lastMessage(ctx context.Context, name, filter string) (Stored, error) {
	stream, err := b.handle(ctx, name)
	if err != nil {
		return Stored{}, err
	}
	message, err := stream.GetLastMsgForSubject(ctx, filter)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return Stored{}, nil
	} else if err != nil {
		return Stored{}, err
	}
	return stored(message), nil
}

func stored(message *jetstream.RawStreamMsg) Stored {
	return Stored{Subject: message.Subject, Header: message.Header, Data: message.Data, Sequence: message.Sequence}
}

// handle spares a request for the stream's state, which is dear on replicated streams. Its cached state is old.
func (b *Bus) handle(ctx context.Context, name string) (jetstream.Stream, error) {
	b.mu.Lock()
	stream := b.handles[name]
	b.mu.Unlock()
	if stream != nil {
		return stream, nil
	}
	stream, err := b.js.Stream(ctx, name)
	if err == nil {
		b.mu.Lock()
		b.handles[name] = stream
		b.mu.Unlock()
	}
	return stream, err
}
