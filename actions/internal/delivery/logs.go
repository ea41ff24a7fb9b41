package delivery

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/unstick-dev/unstick/actions/internal/receiver"
	"github.com/unstick-dev/unstick/internal/bus/tails"
	"github.com/unstick-dev/unstick/internal/outline"
	"github.com/unstick-dev/unstick/schemas"
)

const (
	maxTails = 3
	// attemptsWithLogs is how often a delivery may fail before it goes without, in case they are why.
	attemptsWithLogs = 2
	// tailsTimeout is a little more than a collector gives a kubelet.
	tailsTimeout = 3500 * time.Millisecond
	tailsPause   = time.Minute
)

// callWithLogs is call, with the logs that the receiver is to show. They never keep an incident from
// people, and never get into a failure, which is stored and may quote what the service was sent.
func (l running) callWithLogs(ctx context.Context, d *receiver.Delivery, failures int) (answered bool, err error) {
	if l.Logs && failures < attemptsWithLogs {
		d.Logs = l.tails(ctx, d)
		// The wait for a doubtful write is counted from this time.
		d.Now = l.Clock.Now()
	}
	if answered, err = l.call(ctx, d); err == nil || len(d.Logs) == 0 {
		return answered, err
	}
	failure := *receiver.AsFailure(err)
	if !failure.Doubtful && (failure.Kind == receiver.Refusal || failure.Kind == receiver.Setting) {
		// A firewall in front of a service may take a line for an attack.
		if err := d.Save(); err != nil {
			return answered, err
		}
		d.Logs = nil
		if answered, err = l.call(ctx, d); err == nil {
			l.Log.Warn("the service refused a delivery with a log, and took it without", "incident", d.Incident.ID, "status", failure.Status)
		}
		return answered, err
	}
	if failure.Status/100 > 2 {
		failure.Message = fmt.Sprintf("the service answered %d %s", failure.Status, http.StatusText(failure.Status))
		return answered, &failure
	}
	return answered, err
}

// tails asks the collector for one log of each of the first branches that name one. What does not come at once is left out.
func (l running) tails(ctx context.Context, d *receiver.Delivery) map[schemas.Log]schemas.LogTail {
	cluster := d.Incident.Cluster
	if d.Digest || d.Incident.Resolved() {
		return nil
	} else if until, paused := l.logsPaused.Load(cluster); paused && d.Now.Before(until.(time.Time)) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, tailsTimeout)
	defer cancel()
	branches := outline.Logs(outline.Of(l.ownLogs(d.Incident)))
	answers := make([]*schemas.LogTail, min(len(branches), maxTails))
	var asking sync.WaitGroup
	for n := range answers {
		asking.Go(func() {
			var err error
			answers[n], err = tails.Ask(ctx, l.store.Bus, cluster, *branches[n][0])
			// Nobody listens in a cluster that shares no logs.
			if err != nil && !errors.Is(err, nats.ErrNoResponders) && !errors.Is(err, context.Canceled) {
				l.logsPaused.Store(cluster, d.Now.Add(tailsPause))
				l.Log.Warn("the collector gave no log; deliveries go without logs for a minute", "cluster", cluster, "error", err)
			}
		})
	}
	asking.Wait()
	fetched := map[schemas.Log]schemas.LogTail{}
	for n, tail := range answers {
		if tail != nil {
			fetched[*branches[n][0]] = *tail
		}
	}
	return fetched
}
