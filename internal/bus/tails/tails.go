// Package tails carries the last lines of a container from a cluster's collector to the worker
// that shows them. It uses request and reply on a subject that no stream has, so NATS stores none.
package tails

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/schemas"
)

const (
	prefix = "unstick.logs."
	// Filter matches the subject of every cluster.
	Filter       = prefix + "*"
	answerPrefix = nats.InboxPrefix + "logs."
	// Answers matches the subjects that the lines come back on.
	Answers = answerPrefix + "*"
	// maxAtOnce bounds the requests that one collector works on.
	maxAtOnce = 32
)

// Subject is where a cluster's collectors are asked.
func Subject(cluster string) string { return prefix + bus.Token(cluster) }

// Ask gives nil for a log that the cluster does not share.
func Ask(ctx context.Context, b *bus.Bus, cluster string, log schemas.Log) (tail *schemas.LogTail, err error) {
	question, err := json.Marshal(log)
	if err != nil {
		return nil, err
	}
	// The connection's usual inbox could not be kept from the account's other users.
	inbox, err := b.Conn().SubscribeSync(answerPrefix + rand.Text())
	if err != nil {
		return nil, err
	}
	defer func() { _ = inbox.Unsubscribe() }()
	if err := b.Conn().PublishRequest(Subject(cluster), inbox.Subject, question); err != nil {
		return nil, err
	}
	reply, err := inbox.NextMsgWithContext(ctx)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(reply.Data, &tail); err != nil {
		return nil, err
	}
	return tail, nil
}

// Serve answers for a cluster until the context ends. Of several that do, one gets each request.
func Serve(ctx context.Context, b *bus.Bus, cluster string, read func(context.Context, schemas.Log) *schemas.LogTail) error {
	requests := make(chan *nats.Msg, maxAtOnce)
	subscription, err := b.Conn().ChanQueueSubscribe(Subject(cluster), "collectors", requests)
	if err != nil {
		return err
	}
	var answering sync.WaitGroup
	for range maxAtOnce {
		answering.Go(func() {
			for {
				select {
				case <-ctx.Done():
					return
				case request := <-requests:
					var log schemas.Log
					var tail *schemas.LogTail
					if json.Unmarshal(request.Data, &log) == nil {
						tail = read(ctx, log)
					}
					// Whoever gets no answer goes on without one.
					if answer, err := json.Marshal(tail); err == nil {
						_ = request.Respond(answer)
					}
				}
			}
		})
	}
	<-ctx.Done()
	_ = subscription.Unsubscribe() // It fails only if the connection has closed, which ends it too.
	answering.Wait()
	return nil
}
