package state

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/unstick-dev/unstick/schemas"
)

// silenceRow is the silences as they are stored.
type silenceRow []schemas.Silence

// storedSilence keeps the expiry of one that starts later or recurs under a name of its own. A release that
// knows neither, as after a rollback, then takes it for expired, and does not apply it around the clock.
type storedSilence struct {
	schemas.Silence
	ScheduledUntil time.Time `json:"scheduledUntil,omitzero"`
}

func (row silenceRow) MarshalJSON() ([]byte, error) {
	stored := make([]storedSilence, len(row))
	for i, s := range row {
		if stored[i].Silence = s; s.Scheduled() {
			stored[i].ExpiresAt, stored[i].ScheduledUntil = time.Time{}, s.ExpiresAt
		}
	}
	return json.Marshal(stored)
}

func (row *silenceRow) UnmarshalJSON(data []byte) error {
	var stored []storedSilence
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*row = make(silenceRow, len(stored))
	for i, s := range stored {
		s.ExpiresAt = cmp.Or(s.ExpiresAt, s.ScheduledUntil)
		(*row)[i] = s.Silence
	}
	return nil
}
