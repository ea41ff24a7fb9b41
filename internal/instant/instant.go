// Package instant compares times, of which the zero time means "never" or "not known".
package instant

import "time"

// Earliest gives the first of the moments that are not zero.
func Earliest(moments ...time.Time) time.Time {
	var first time.Time
	for _, moment := range moments {
		if !moment.IsZero() && (first.IsZero() || moment.Before(first)) {
			first = moment
		}
	}
	return first
}

// Later gives the later of two moments, and so one that is known if either is.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
