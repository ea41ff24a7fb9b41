package mirror

// worked is an answer with what it depended on.
type worked struct {
	answer  any
	topics  []Topic
	absent  []Key
	longest int
}

// Once gives what work gave for the same key, unless the mirror has changed since, and depends on all that the work read.
// The work says whether its answer is worth keeping.
func Once[T any](r *Reader, key any, work func() (answer T, keep bool)) T {
	if r.Joined != nil {
		answer, _ := work()
		return answer
	}
	if done, found := r.store.worked[key]; found {
		r.Topics, r.Absent, r.Longest = append(r.Topics, done.topics...), append(r.Absent, done.absent...), max(r.Longest, done.longest)
		answer, _ := done.answer.(T)
		return answer
	}
	topics, absent := len(r.Topics), len(r.Absent)
	answer, keep := work()
	// What is out of date reads differently from one evaluation to the next.
	if keep && !r.SawStale && r.Without == "" && !r.Partly {
		if r.store.worked == nil {
			r.store.worked = map[any]worked{}
		}
		r.store.worked[key] = worked{answer, append([]Topic(nil), r.Topics[topics:]...), append([]Key(nil), r.Absent[absent:]...), r.Longest}
	}
	return answer
}

// Forget has Once do all its work anew.
func (r *Reader) Forget() { r.store.worked = nil }
