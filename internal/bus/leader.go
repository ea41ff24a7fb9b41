package bus

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Leases run on the server's clock, so these waits use the real one.
const (
	renewEvery  = 2 * time.Second
	retryLeadIn = time.Second
	// electionOutlasted is longer than NATS takes to replace a stream's leader.
	electionOutlasted = 20 * time.Second
)

var (
	errLeaseLost  = errors.New("the lease was lost")
	errLeaseTaken = errors.New("the lease is another's")
)

// Leader is work that one process at a time should do. A lease only keeps
// processes from competing: the work's own writes must be safe if two overlap.
type Leader struct {
	// Name is built with Key.
	Name string
	// Work runs while the lease is held. If it fails, it is started again.
	Work func(context.Context) error
	// Standby, if set, is called each time that the lease turns out to be another's.
	Standby func()
	// Patient keeps the work going through an election in NATS, although the lease may run out
	// meanwhile. It suits work that is dear to start again and changes nothing outside NATS.
	Patient bool
}

// Lead competes for the work until the context ends.
func (b *Bus) Lead(ctx context.Context, leader Leader) {
	holder := []byte(rand.Text())
	b.Retry(ctx, leader.Name, func(ctx context.Context) error {
		revision, err := b.acquire(ctx, leader.Name, holder, 0)
		switch {
		case errors.Is(err, errLeaseTaken):
			if leader.Standby != nil {
				leader.Standby()
			}
			return nil
		case IsConflict(err):
			// The next look shows who won.
			return nil
		case err != nil:
			return err
		}
		return b.hold(ctx, leader, holder, revision)
	})
}

// ErrBusy means that another process is doing the work.
var ErrBusy = errors.New("another worker is at it")

// Exclusively does a short piece of work once, under a lease, or gives ErrBusy.
// The work's context ends if the lease is lost. Build the name with Key.
func (b *Bus) Exclusively(ctx context.Context, name string, work func(context.Context) error) error {
	holder := []byte(rand.Text())
	revision, err := b.leases.Create(ctx, name, holder)
	if IsConflict(err) {
		return ErrBusy
	} else if err != nil {
		return err
	}
	return b.hold(ctx, Leader{Name: name, Work: work}, holder, revision)
}

// acquire writes a lease that is free or already the holder's. Any replica may answer
// the look, so what it shows counts only if it is no older than the revision known.
func (b *Bus) acquire(ctx context.Context, name string, holder []byte, known uint64) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, renewEvery)
	defer cancel()
	entry, err := b.leases.Get(ctx, name)
	switch {
	case errors.Is(err, jetstream.ErrKeyNotFound):
		return b.leases.Create(ctx, name, holder)
	case err != nil:
		return 0, err
	case bytes.Equal(entry.Value(), holder):
		return b.leases.Update(ctx, name, holder, entry.Revision())
	case entry.Revision() < known:
		return 0, jetstream.ErrKeyExists
	}
	return 0, errLeaseTaken
}

func (b *Bus) renew(ctx context.Context, name string, holder []byte, revision uint64) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, renewEvery)
	defer cancel()
	next, err := b.leases.Update(ctx, name, holder, revision)
	if IsConflict(err) {
		// The other write may be an earlier renewal, whose reply was lost.
		return b.acquire(ctx, name, holder, revision)
	}
	return next, err
}

func (b *Bus) hold(ctx context.Context, leader Leader, holder []byte, revision uint64) error {
	working, stop := context.WithCancel(ctx)
	defer stop()
	finished := make(chan error, 1)
	go func() { finished <- leader.Work(working) }()
	lasts := LeaseTTL - time.Second
	if leader.Patient {
		lasts = electionOutlasted
	}
	// The work stops on time even while a renewal hangs. The first write may have been on its way for a while.
	lapse := time.AfterFunc(lasts-time.Second, stop)
	defer lapse.Stop()
	for pause := renewEvery; ; {
		select {
		case err := <-finished:
			b.release(ctx, leader.Name, holder, revision)
			if working.Err() != nil && ctx.Err() == nil {
				return errLeaseLost
			}
			return err
		case <-time.After(pause):
		}
		sent := time.Now()
		switch next, err := b.renew(context.WithoutCancel(ctx), leader.Name, holder, revision); {
		case err == nil:
			revision, pause = next, renewEvery
			lapse.Reset(lasts - time.Since(sent))
		case errors.Is(err, errLeaseTaken):
			stop()
			<-finished
			return errLeaseLost
		default:
			pause = retryLeadIn / 2
		}
	}
}

// release spares a successor the wait.
func (b *Bus) release(ctx context.Context, name string, holder []byte, revision uint64) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if err := b.leases.Delete(ctx, name, jetstream.LastRevision(revision)); IsConflict(err) {
		if entry, err := b.leases.Get(ctx, name); err == nil && bytes.Equal(entry.Value(), holder) {
			_ = b.leases.Delete(ctx, name, jetstream.LastRevision(entry.Revision()))
		}
	}
}
