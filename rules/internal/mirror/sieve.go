package mirror

import "slices"

// maxCompared bounds the events of one object whose order a repeat is checked against. Beyond that it counts as news.
const maxCompared = 32

// Sieve picks events by their words, so that the others wake nobody. It does not see their counts and times.
type Sieve struct {
	// Name is the same only for sieves that pass the same events.
	Name   string
	Passes func(*Event) bool
}

// sieves are those that have been used. Each has two relations, from siftedEvents on.
type sieves struct {
	all    []*Sieve
	places map[string]int
}

// topics gives two for the events of an object that pass a sieve. A repeat that leaves their order as it is touches only the second.
func (s *sieves) topics(sieve *Sieve, target Key) (news, repeats Topic) {
	place, used := s.places[sieve.Name]
	if !used {
		place = len(s.all)
		s.all, s.places[sieve.Name] = append(s.all, sieve), place
	}
	return sieveTopics(place, target)
}

func sieveTopics(place int, target Key) (news, repeats Topic) {
	first := siftedEvents + 2*relation(place) //nolint:gosec // There is at most one for each loop in a rule.
	return Topic{first, target}, Topic{first + 1, target}
}

// touchSieves tells of an event that has changed.
func (s *Mirror) touchSieves(was Object, event *Object) {
	if event.Kind != "Event" || len(s.sieves.all) == 0 {
		return
	}
	if overtaken, repeated := s.repeat(&was, event); repeated {
		s.sift(event, func(sieve *Sieve) bool { return slices.ContainsFunc(overtaken, sieve.Passes) })
		return
	}
	for _, state := range []*Object{&was, event} {
		if !state.Gone() {
			s.sift(state, func(*Sieve) bool { return true })
		}
	}
}

func (s *Mirror) sift(event *Object, isNews func(*Sieve) bool) {
	words, target := wordsOf(event), eventTargetKey(event)
	for place, sieve := range s.sieves.all {
		switch news, repeats := sieveTopics(place, target); {
		case !sieve.Passes(&words):
		case isNews(sieve):
			s.touched(news)
		default:
			s.touched(repeats)
		}
	}
}

// repeat reports whether an event has only happened again, and gives the others of its object that it may have overtaken.
func (s *Mirror) repeat(was, event *Object) (overtaken []*Event, repeated bool) {
	if was.Gone() || event.Gone() || eventTarget(was) != eventTarget(event) {
		return nil, false
	}
	before, after := readEvent(was), readEvent(event)
	grown := before
	grown.Count, grown.Last = after.Count, after.Last
	others := s.indexes[Topic{eventsOf, eventTargetKey(event)}]
	if grown != after || after.Count < before.Count || after.Last.Before(before.Last) || len(others) > maxCompared {
		return nil, false
	}
	for other := range others {
		if other == event {
			continue
		}
		if read := readEvent(other); newestFirst(read, before) <= 0 && newestFirst(after, read) <= 0 {
			overtaken = append(overtaken, new(read))
		}
	}
	return overtaken, true
}
