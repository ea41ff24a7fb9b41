package receiver

import (
	"encoding/json"
	"time"
)

// clockSkew is how far the service's clock may be behind ours.
const clockSkew = 10 * time.Minute

// Journal is the receiver's part of a delivery's stored record.
type Journal struct {
	Memo json.RawMessage `json:"memo,omitempty"`
	// Writes are those begun by Once since the last delivery that succeeded.
	Writes map[string]Attempt `json:"writes,omitempty"`
	// Abandoned are the tickets or cards that it had before, and no longer keeps up to date.
	Abandoned []Abandoned `json:"abandoned,omitempty"`
}

// Attempt is a write that was begun. Unless it is Done, it may or may not have happened.
type Attempt struct {
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
	Done  bool      `json:"done,omitempty"`
}

// Write is a call that must not take effect twice, such as creating a ticket or a comment.
type Write struct {
	// Key tells the incident's writes apart. Do embeds Delivery.Marker(Key).
	Key string
	// Do makes the call, and notes its result in the memo. Nil only settles an earlier attempt.
	Do func() error
	// Find looks for the marker in what was created since a time, and notes what
	// it finds in the memo. Nil, where the service has no look-up, means at least once.
	Find func(since time.Time) (bool, error)
	// Lag is how long after a write Find may still miss it.
	Lag time.Duration
}

// Once makes a write unless an earlier attempt did. It stores the intent
// before the call and the result after it. When an attempt's outcome is
// unknown it looks first, and trusts a miss only once Lag has passed.
func (d *Delivery) Once(w Write) error {
	// Calls time out by the real clock, so that is the one that measures them.
	started := time.Now()
	earlier, begun := d.Journal.Writes[w.Key]
	if earlier.Done {
		return nil
	}
	if begun && w.Find != nil {
		found, err := w.Find(earlier.First.Add(-clockSkew))
		if err != nil {
			return err
		}
		if found {
			return d.record(w.Key, Attempt{Done: true})
		}
		if waited := d.Now.Sub(earlier.Last); waited < w.Lag {
			// Looks grow further apart, as each one spends a turn of the receiver's rate.
			return &Failure{Kind: Pending, Wait: min(w.Lag-waited, max(waited, w.Lag/10, 2*time.Second)), Message: "an earlier attempt may have arrived; looking for it before trying again"}
		}
	}
	if w.Do == nil {
		// It is settled. To look for it again at each retry could use up the rate that a later write needs.
		delete(d.Journal.Writes, w.Key)
		return nil
	}
	attempt := Attempt{First: d.Now, Last: d.Now}
	if begun {
		attempt.First = earlier.First
	}
	if err := d.record(w.Key, attempt); err != nil {
		return err
	}
	err := w.Do()
	switch {
	case err == nil:
		return d.record(w.Key, Attempt{Done: true})
	case AsFailure(err).Doubtful:
		// The lag runs from the end of the call, or a long timeout would use it up.
		attempt.Last = d.Now.Add(time.Since(started))
		d.Journal.Writes[w.Key] = attempt
	case begun:
		d.Journal.Writes[w.Key] = earlier
	default:
		delete(d.Journal.Writes, w.Key)
	}
	return err
}

// Begun reports whether an attempt at the write has, or may have, arrived since the last delivery that succeeded.
func (d *Delivery) Begun(key string) bool {
	_, begun := d.Journal.Writes[key]
	return begun
}

func (d *Delivery) record(key string, attempt Attempt) error {
	if d.Journal.Writes == nil {
		d.Journal.Writes = map[string]Attempt{}
	}
	d.Journal.Writes[key] = attempt
	return d.Save()
}
