package schedule

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // The image has no zoneinfo.
	"unicode/utf8"

	"github.com/unstick-dev/unstick/internal/text"
)

const example = "write them like Mon-Fri 09:00-17:00 Europe/Berlin"

// Mistake is what is wrong with hours, and at which character.
type Mistake struct {
	Offset        int
	Message, Cure string
}

func (m *Mistake) Error() string { return m.Message + "; " + m.Cure }

// word is a part of the hours as they were written.
type word struct {
	text   string
	offset int
}

func (w word) is(keyword string) bool { return strings.EqualFold(w.text, keyword) }

func (w word) mistake(what, cure string) *Mistake {
	return &Mistake{w.offset, fmt.Sprintf("%q %s", text.Clip(w.text, 60), what), cure}
}

var (
	words = regexp.MustCompile(`[^\s,]+`)
	times = regexp.MustCompile(`^(\d\d?):([0-5]\d)-(\d\d?):([0-5]\d)$`)
	// Names such as EST and Local are left out: one ignores summer time, and the other differs among workers.
	zoneName = regexp.MustCompile(`^(UTC|[A-Z][\w+-]*(/[A-Z][\w+-]*)+)$`)
)

// Parse reads `[outside] DAYS TIMES [and DAYS TIMES]... ZONE`, where either the days or the times may be left out. "" gives nil.
func Parse(source string) (*Hours, *Mistake) {
	if source == "" {
		return nil, nil
	}
	source = strings.ReplaceAll(source, "–", "-")
	var given []word
	for _, at := range words.FindAllStringIndex(source, -1) {
		given = append(given, word{source[at[0]:at[1]], utf8.RuneCountInString(source[:at[0]])})
	}
	h := &Hours{outside: len(given) > 0 && given[0].is("outside")}
	if h.outside {
		given = given[1:]
	}
	if len(given) == 0 {
		return nil, &Mistake{0, "the hours name no days or times", example}
	}
	last := given[len(given)-1]
	var wrong *Mistake
	if h.zone, wrong = parseZone(last); wrong != nil {
		return nil, wrong
	}
	var begin int
	var previous window
	for n, w := range given {
		if !w.is("and") && n < len(given)-1 {
			continue
		}
		if n == begin {
			return nil, w.mistake("has no days or times before it", example)
		}
		next, wrong := parseWindow(given[begin:n])
		switch {
		case wrong != nil:
			return nil, wrong
		case next.days == noDays && previous.to > 0:
			next.days = previous.days
		case next.days != noDays && next.to > 0 && previous.days != noDays && previous.to == 0:
			return nil, given[begin-1].mistake("leaves it open whether the times are also for the days before it",
				"join the days with a comma, as in Sat,Sun 02:00-04:00 UTC, or give whole days the times 00:00-24:00")
		}
		h.windows, previous, begin = append(h.windows, next.filled()), next, n+1
	}
	slices.SortFunc(h.windows, func(a, b window) int { return cmp.Compare(a.from, b.from) })
	if h.wholeWeek() {
		return nil, &Mistake{0, "the days and times cover the whole week", "narrow them, or leave the hours out"}
	}
	return h, nil
}

func (h *Hours) wholeWeek() bool {
	steady, moment := Hours{windows: h.windows, zone: time.UTC}, time.Unix(0, 0)
	within, until := steady.inWindow(moment)
	return within && until.Sub(moment) >= 7*day
}

// zones spares each look at a silence the reading of a file.
var zones sync.Map

func parseZone(w word) (*time.Location, *Mistake) {
	if zone, known := zones.Load(w.text); known {
		return zone.(*time.Location), nil
	}
	if zoneName.MatchString(w.text) {
		if zone, err := time.LoadLocation(w.text); err == nil {
			zones.Store(w.text, zone)
			return zone, nil
		}
	}
	if _, wrong := parseWindow([]word{w}); wrong == nil {
		return nil, w.mistake("has no time zone after it", "add one, such as Europe/Berlin or UTC")
	}
	return nil, w.mistake("is not a time zone", "end the hours with UTC or an IANA name, such as Europe/Berlin or America/New_York")
}

var noDays [7]bool

// parseWindow leaves zero what is not given.
func parseWindow(given []word) (w window, wrong *Mistake) {
	for n, part := range given {
		switch {
		case n > 0 && w.to > 0:
			wrong = part.mistake("follows a range of times", "put the days first, and join ranges with and, as in Mon-Thu 09:00-17:00 and Fri 09:00-13:00 UTC")
		case part.text[0] >= '0' && part.text[0] <= '9':
			wrong = w.setTimes(part)
		default:
			wrong = w.addDays(part)
		}
		if wrong != nil {
			return w, wrong
		}
	}
	return w, nil
}

func (w window) filled() window {
	if w.days == noDays {
		w.days = [7]bool{true, true, true, true, true, true, true}
	}
	w.to = cmp.Or(w.to, day)
	return w
}

func (w *window) setTimes(part word) *Mistake {
	parts := times.FindStringSubmatch(part.text)
	clock := func(n int) time.Duration {
		hours, _ := strconv.Atoi(parts[n])
		minutes, _ := strconv.Atoi(parts[n+1])
		return time.Duration(hours)*time.Hour + time.Duration(minutes)*time.Minute
	}
	if parts == nil || clock(1) >= day || clock(3) > day {
		return part.mistake("is not a range of times", "write it by the 24-hour clock and without spaces, like 09:00-17:00 or 22:00-06:00")
	}
	if w.from, w.to = clock(1), clock(3); w.from == w.to {
		return part.mistake("ends when it begins", "for whole days, leave the times out")
	} else if w.to < w.from {
		w.to += day
	} else if w.to == day-time.Minute {
		// Whoever writes 23:59 does not want a silence to lapse, or a pager to go off, for the last minute.
		w.to = day
	}
	return nil
}

// addDays takes one day, or a range, which may run over the weekend.
func (w *window) addDays(part word) *Mistake {
	firstName, lastName, isRange := strings.Cut(part.text, "-")
	if firstName == "" || isRange && lastName == "" {
		return part.mistake("is not a range of days", "write it without spaces, like Mon-Fri")
	}
	first, wrong := parseDay(word{firstName, part.offset})
	last := first
	if wrong == nil && isRange {
		last, wrong = parseDay(word{lastName, part.offset + utf8.RuneCountInString(firstName) + 1})
	}
	if wrong != nil {
		return wrong
	}
	for n := range (last-first+7)%7 + 1 {
		w.days[(first+n)%7] = true
	}
	return nil
}

func parseDay(w word) (time.Weekday, *Mistake) {
	var names []string
	for weekday := time.Sunday; weekday <= time.Saturday; weekday++ {
		name := weekday.String()
		if names = append(names, name[:3], name); w.is(name) || w.is(name[:3]) {
			return weekday, nil
		}
	}
	cure := "use Mon, Tue, Wed, Thu, Fri, Sat or Sun, or a range like Mon-Fri"
	if closest := text.Closest(w.text, names); closest != "" {
		cure = "did you mean " + closest + "?"
	}
	return 0, w.mistake("is not a day", cure)
}
