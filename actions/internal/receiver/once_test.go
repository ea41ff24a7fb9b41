package receiver_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/unstick-dev/unstick/actions/internal/receiver"
)

func TestTheLagRunsFromTheEndOfACallThatTimedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const timeout, lag = time.Minute, 30 * time.Second
		journal, calls := &receiver.Journal{}, 0
		attempt := func() {
			d := receiver.Delivery{Now: time.Now(), Journal: journal, Store: func() error { return nil }}
			_ = d.Once(receiver.Write{
				Key: "ticket", Lag: lag,
				Find: func(time.Time) (bool, error) { return false, nil },
				Do: func() error {
					calls++
					time.Sleep(timeout)
					return &receiver.Failure{Doubtful: true}
				},
			})
		}
		attempt()
		time.Sleep(lag - time.Second)
		if attempt(); calls != 1 {
			t.Fatal("it wrote again while the first write could still appear")
		}
		time.Sleep(time.Second)
		if attempt(); calls != 2 {
			t.Error("it did not write again after the lag")
		}
	})
}

func TestAWriteThatIsSettledIsNotLookedForAgain(t *testing.T) {
	now, looks := time.Now(), 0
	d := receiver.Delivery{Now: now, Journal: &receiver.Journal{Writes: map[string]receiver.Attempt{"offer": {First: now, Last: now}}}}
	for range 2 {
		if err := d.Once(receiver.Write{Key: "offer", Find: func(time.Time) (bool, error) { looks++; return false, nil }}); err != nil {
			t.Fatal(err)
		}
	}
	if looks != 1 {
		t.Errorf("it was looked for %d times, want 1", looks)
	}
}
