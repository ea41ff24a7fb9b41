package mirror

import "slices"

// Once holds on to at most this many values, and so many more for each object. Without a bound, a sweep in
// which each pod leaves a list of its neighbours would take memory by the square of their number.
const leastKept, keptPerObject = 100_000, 4

// memo is what Once has kept since the last change.
type memo struct {
	answers map[any]worked
	size    uint64
}

// worked is an answer with what it depended on.
type worked struct {
	answer  any
	topics  []Topic
	absent  []Key
	longest int
}

// Once gives what work gave for the same key, unless the mirror has changed since, and depends on all that the work read.
// The work gives the number of values in its answer, or 0 if that is not worth keeping.
func Once[T any](r *Reader, key any, work func() (answer T, size uint64)) T {
	if r.Joined != nil {
		answer, _ := work()
		return answer
	}
	if done, found := r.store.memo.answers[key]; found {
		r.Topics, r.Absent, r.Longest = append(r.Topics, done.topics...), append(r.Absent, done.absent...), max(r.Longest, done.longest)
		answer, _ := done.answer.(T)
		return answer
	}
	topics, absent := len(r.Topics), len(r.Absent)
	answer, size := work()
	// What is out of date reads differently from one evaluation to the next.
	if size > 0 && !r.SawStale && r.Without == "" && !r.Partly {
		r.keep(key, worked{answer, slices.Clone(r.Topics[topics:]), slices.Clone(r.Absent[absent:]), r.Longest}, size)
	}
	return answer
}

// keep also counts what the evaluation's joins have given, since the key or the answer may hold on to any of it.
func (r *Reader) keep(key any, done worked, size uint64) {
	m := &r.store.memo
	size, r.given = size+r.given+uint64(len(done.topics)), 0
	if m.answers == nil || m.size+size > leastKept+keptPerObject*uint64(len(r.store.objects)) {
		*m = memo{answers: map[any]worked{}}
	}
	m.answers[key], m.size = done, m.size+size
}

// Forget drops what was kept for some rules. It is for when they are replaced, and everything is evaluated again.
func (r *Reader) Forget() { r.store.memo, r.store.sieves = memo{}, sieves{places: map[string]int{}} }
