package schedule

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/unstick-dev/unstick/schemas"
)

func utc(t *testing.T, written string) time.Time {
	t.Helper()
	moment, err := time.Parse("2006-01-02 15:04", written)
	if err != nil && written != "" {
		t.Fatal(err)
	}
	return moment
}

// In 2026 Berlin's clocks go forward at 01:00 UTC on Sunday 29 March, and back at 01:00 UTC on Sunday 25 October.
func TestWhenHoursHold(t *testing.T) {
	const office = "Mon-Fri 09:00-17:00 Europe/Berlin"
	for _, c := range []struct {
		hours, at string
		hold      bool
		until     string
	}{
		{office, "2026-03-02 07:59", false, "2026-03-02 08:00"},
		{office, "2026-03-02 08:00", true, "2026-03-02 16:00"},
		{office, "2026-03-02 16:00", false, "2026-03-03 08:00"},
		{office, "2026-03-27 16:00", false, "2026-03-30 07:00"},
		{office, "2026-10-23 15:00", false, "2026-10-26 08:00"},
		{office, "2040-12-31 12:00", true, "2040-12-31 16:00"},
		{"outside " + office, "2026-03-27 16:00", true, "2026-03-30 07:00"},
		{"outside " + office, "2026-03-30 07:00", false, "2026-03-30 15:00"},
		// The days are those on which a range begins.
		{"Fri 22:00-06:00 UTC", "2026-03-07 05:59", true, "2026-03-07 06:00"},
		{"Fri 22:00-06:00 UTC", "2026-03-06 05:00", false, "2026-03-06 22:00"},
		{"22:00-00:00 UTC", "2026-03-04 23:00", true, "2026-03-05 00:00"},
		{"saturday, SUN UTC", "2026-03-07 12:00", true, "2026-03-09 00:00"},
		{"Fri-Mon UTC", "2026-03-06 00:00", true, "2026-03-10 00:00"},
		{"Fri 17:00-24:00 and Sat-Sun 0:00-24:00 and Mon 0:00-9:00 UTC", "2026-03-06 18:00", true, "2026-03-09 09:00"},
		{"13:00-17:00 and 09:00-12:00 UTC", "2026-03-04 08:00", false, "2026-03-04 09:00"},
		{"Mon 09:00-17:00 Pacific/Auckland", "2026-03-01 20:00", true, "2026-03-02 04:00"},
		{"Mon-Fri 09:00-12:00 and 13:00-17:00 UTC", "2026-03-07 14:00", false, "2026-03-09 09:00"},
		{"Sat,Sun and 22:00-06:00 UTC", "2026-03-04 23:00", true, "2026-03-05 06:00"},
		{"Sat–Sun 00:00–23:59 UTC", "2026-03-07 23:59", true, "2026-03-09 00:00"},
		// A time that is skipped is reached by the jump.
		{"Sun 02:30-04:00 Europe/Berlin", "2026-03-29 00:00", false, "2026-03-29 01:00"},
		{"Sun 01:00-02:30 Europe/Berlin", "2026-03-29 00:00", true, "2026-03-29 01:00"},
		{"Sun 02:15-02:45 Europe/Berlin", "2026-03-22 02:00", false, "2026-04-05 00:15"},
		{"Sun America/Santiago", "2026-09-05 12:00", false, "2026-09-06 04:00"},
		// One that occurs twice counts the first time, so a range is never cut in two.
		{"Sun 02:30-04:00 Europe/Berlin", "2026-10-25 00:30", true, "2026-10-25 03:00"},
		{"Sun 02:30-04:00 Europe/Berlin", "2026-10-25 01:15", true, "2026-10-25 03:00"},
		{"Sun 01:00-02:30 Europe/Berlin", "2026-10-25 01:15", false, "2026-11-01 00:00"},
		{"Sun 01:30-03:00 America/New_York", "2026-11-01 05:30", true, "2026-11-01 08:00"},
	} {
		h, wrong := Parse(c.hours)
		if wrong != nil {
			t.Errorf("%s: %v", c.hours, wrong)
		} else if hold, until := h.At(utc(t, c.at)); hold != c.hold || !until.Equal(utc(t, c.until)) {
			t.Errorf("%s at %s: got %v until %v, want %v until %s", c.hours, c.at, hold, until, c.hold, c.until)
		}
	}
}

func TestMistakesHaveAPlaceAndACure(t *testing.T) {
	for source, want := range map[string]struct{ at, says string }{
		"Mon-Fri 09:00-17:00 Europe/Berln": {"Europe", "is not a time zone; end the hours with"},
		"Mon-Fri 09:00-17:00 EST":          {"EST", "is not a time zone"},
		"Mon-Fri 09:00-17:00 Local":        {"Local", "is not a time zone"},
		"Mon-Fri 09:00-17:00":              {"09", "has no time zone after it"},
		"Mon-Fir 09:00-17:00 UTC":          {"Fir", `"Fir" is not a day; did you mean Fri?`},
		"Mon - Fri UTC":                    {"- ", "is not a range of days"},
		"Mon 9am-5pm UTC":                  {"9am", "24-hour clock"},
		"Mon 09:00-25:00 UTC":              {"09", "is not a range of times"},
		"Mon 09:60-17:00 UTC":              {"09", "is not a range of times"},
		"Mon 09:00-09:00 UTC":              {"09", "ends when it begins"},
		"09:00-17:00 Mon UTC":              {"Mon", "put the days first"},
		"Sat and Sun 02:00-04:00 UTC":      {"and", "join the days with a comma"},
		"Mon and UTC":                      {"UTC", "has no days or times before it"},
		"UTC":                              {"UTC", "has no days or times before it"},
		" ":                                {" ", "name no days or times"},
		"outside Mon-Sun UTC":              {"outside", "the whole week"},
	} {
		if _, wrong := Parse(source); wrong == nil || !strings.Contains(wrong.Error(), want.says) || !strings.HasPrefix(source[wrong.Offset:], want.at) {
			t.Errorf("%q: got %#v, want %+v", source, wrong, want)
		}
	}
}

func TestTheNextStretchOfASilence(t *testing.T) {
	const now, nightly = "2026-03-02 12:00", "22:00-06:00 UTC"
	for _, c := range []struct{ starts, expires, hours, from, until string }{
		{"", "2026-03-02 13:00", "", now, "2026-03-02 13:00"},
		{"2026-03-03 00:00", "2026-03-04 00:00", "", "2026-03-03 00:00", "2026-03-04 00:00"},
		{"", "", "", now, ""},
		{"", "", nightly, "2026-03-02 22:00", "2026-03-03 06:00"},
		{"2026-03-05 01:00", "2026-03-05 02:00", nightly, "2026-03-05 01:00", "2026-03-05 02:00"},
		{"", "2026-03-02 22:00", nightly, "", ""},
		{"", "", "at night", "", ""},
	} {
		s := schemas.Silence{Declared: true, StartsAt: utc(t, c.starts), ExpiresAt: utc(t, c.expires), Hours: c.hours}
		from, until, ok := Stretch(s, utc(t, now))
		if ok != (c.from != "") || ok && (!from.Equal(utc(t, c.from)) || !until.Equal(utc(t, c.until))) {
			t.Errorf("%+v: got %v to %v, %v", c, from, until, ok)
		}
	}
}

func FuzzHoursChangeWhenTheySayAndNoSooner(f *testing.F) {
	for _, seed := range []string{
		"outside Mon-Fri 09:00-17:00 Europe/Berlin", "Sun 02:15-02:45 and 22:00-06:00 Australia/Lord_Howe", "Sat,Sun America/Santiago", "Mon–é and UTC",
	} {
		f.Add(seed, uint32(1774742400))
	}
	f.Fuzz(func(t *testing.T, source string, seconds uint32) {
		h, wrong := Parse(source)
		if wrong != nil && wrong.Offset >= utf8.RuneCountInString(source) {
			t.Fatalf("the mistake lies past the end: %#v", wrong)
		} else if h == nil {
			return
		}
		moment := time.Unix(int64(seconds), 0)
		hold, until := h.At(moment)
		midway, _ := h.At(moment.Add(until.Sub(moment) / 2))
		atLast, _ := h.At(until.Add(-time.Second))
		if then, _ := h.At(until); !until.After(moment) || midway != hold || atLast != hold || then == hold {
			t.Fatalf("at %v: %v until %v, but %v midway, %v at last, and then %v", moment.UTC(), hold, until, midway, atLast, then)
		}
	})
}
