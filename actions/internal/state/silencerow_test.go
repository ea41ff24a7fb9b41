package state

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestStoredSilencesMeanNoMoreToAnEarlierRelease(t *testing.T) {
	const released = `[{"id":"a","rule":"r","author":"ops","reason":"work","createdAt":"2026-03-01T12:00:00Z","expiresAt":"2026-03-09T12:00:00Z"}]`
	var row, again silenceRow
	if err := json.Unmarshal([]byte(released), &row); err != nil || row[0].Over(row[0].CreatedAt) {
		t.Fatalf("got %+v, %v", row, err)
	}
	if written, _ := json.Marshal(row); string(written) != released {
		t.Errorf("a plain silence is now stored as %s", written)
	}
	row = append(row, row[0])
	row[0].Hours, row[1].StartsAt = "Sun UTC", row[1].CreatedAt.Add(time.Hour)
	written, _ := json.Marshal(row)
	if strings.Contains(string(written), "expiresAt") {
		t.Errorf("a release that knows no schedule would apply %s at once", written)
	}
	if err := json.Unmarshal(written, &again); err != nil || !reflect.DeepEqual(again, row) {
		t.Errorf("got %+v, %v, want %+v", again, err, row)
	}
}
