// Package text makes strings from a cluster safe and short enough to show.
package text

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Line turns text into one line that a terminal cannot act on. Runs of white
// space become one space; control and direction-changing characters and broken
// UTF-8 become U+FFFD.
func Line(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return utf8.RuneError
		}
		return r
	}, strings.Join(strings.Fields(s), " "))
}

// Indented is Line for output whose indent has a meaning, as in a stack trace. It keeps some of that, as spaces.
func Indented(s string) string {
	const maxIndent = 16
	line := Line(s)
	if line == "" {
		return ""
	}
	indent := s[:len(s)-len(strings.TrimLeft(s, " \t"))]
	return strings.Repeat(" ", min(len(indent)+3*strings.Count(indent, "\t"), maxIndent)) + line
}

// Clip shortens s to at most limit bytes, on a character boundary, ending in "…" if it was cut.
func Clip(s string, limit int) string {
	const ellipsis = "…"
	if len(s) <= limit {
		return s
	}
	if limit < len(ellipsis) {
		return ""
	}
	end := limit - len(ellipsis)
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + ellipsis
}

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_@%+:,./-][A-Za-z0-9_@%+=:,./-]*$`)

// ShellWord quotes s so that a POSIX shell reads it as one literal word.
func ShellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Age writes a duration in its two largest units: 45s, 12m, 2h5m, 3d4h.
func Age(d time.Duration) string {
	const day = 24 * time.Hour
	pair := func(large time.Duration, largeUnit string, small time.Duration, smallUnit string) string {
		if d%large < small {
			return fmt.Sprintf("%d%s", d/large, largeUnit)
		}
		return fmt.Sprintf("%d%s%d%s", d/large, largeUnit, d%large/small, smallUnit)
	}
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(d, 0)/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < day:
		return pair(time.Hour, "h", time.Minute, "m")
	}
	return pair(day, "d", time.Hour, "h")
}

// Time reads an RFC 3339 time, also as tools rewrite one: with a space for the T, or no colon in the zone.
// Anything else gives the zero time.
func Time(s string) time.Time {
	if s == "" {
		return time.Time{}
	}
	if moment, err := time.Parse(time.RFC3339, s); err == nil {
		return inUTC(moment)
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05 -0700 MST", "2006-01-02T15:04:05"} {
		if moment, err := time.Parse(layout, strings.Replace(s, " ", "T", 1)); err == nil {
			return inUTC(moment)
		}
	}
	return time.Time{}
}

// inUTC gives zero for a time whose offset takes it out of the years that JSON can hold.
func inUTC(moment time.Time) time.Time {
	if moment = moment.UTC(); moment.Year() < 0 || moment.Year() > 9999 {
		return time.Time{}
	}
	return moment
}

// Count writes "1 pod" or "3 pods".
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "s"):
		noun += "es"
	case strings.HasSuffix(noun, "y") && !strings.ContainsAny(noun[max(len(noun)-2, 0):], "aeiou"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	default:
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Some names up to most of a list, and counts the others: "a, b and 3 more".
func Some(names []string, most int) string {
	return AndMore(strings.Join(names[:min(len(names), most)], ", "), len(names)-most)
}

// AndMore ends a list with the count of what it leaves out, if it leaves out any.
func AndMore(list string, more int) string {
	if more <= 0 {
		return list
	}
	return fmt.Sprintf("%s and %d more", list, more)
}
