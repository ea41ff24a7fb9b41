package mirror

import (
	"cmp"
	"slices"
	"time"

	"github.com/unstick-dev/unstick/rules/internal/packed"
)

// Event is a Kubernetes Event of either API, with or without a series.
type Event struct {
	Type    string    `json:"type"`
	Reason  string    `json:"reason"`
	Message string    `json:"message"`
	Count   int64     `json:"count"`
	First   time.Time `json:"first"`
	Last    time.Time `json:"last"`
	Source  string    `json:"source"`
	// FieldPath names the container, as in spec.containers{app}.
	FieldPath string `json:"fieldPath"`
}

func eventTarget(event *Object) packed.Value {
	return cmp.Or(event.Doc.Get("involvedObject"), event.Doc.Get("regarding"))
}

func eventTargetKey(event *Object) Key {
	target := eventTarget(event)
	return ownerKey(target, target.Get("namespace").Text())
}

// Events gives an object's events, newest first: those that pass a sieve. Those of an earlier object
// of the same name are left out. The reader depends on their words, order and first times, and on the rest only once it depends on repeats.
func (r *Reader) Events(o *Object, sieve *Sieve) (events []Event, repeats Topic, err error) {
	// The events of cluster-scoped objects are kept in the default namespace.
	if err := r.need("Event", cmp.Or(o.Namespace, "default")); err != nil {
		return nil, repeats, err
	}
	annotations := o.Doc.Get("metadata", "annotations")
	news, repeats := r.store.sieves.topics(sieve, o.Key)
	r.Depend(news)
	var words Event
	for _, event := range r.collect(Topic{eventsOf, o.Key}, func(event *Object) bool {
		words = wordsOf(event)
		return sieve.Passes(&words)
	}) {
		uid := eventTarget(event).Get("uid").Text()
		// A kubelet gives its node's name as the uid, and a static pod's config hash.
		if o.Is(uid) || o.Kind == "Node" && uid == o.Name ||
			uid == annotations.Get("kubernetes.io/config.hash").Text() || uid == annotations.Get("kubernetes.io/config.mirror").Text() {
			events = append(events, readEvent(event))
		}
	}
	slices.SortStableFunc(events, newestFirst)
	return events, repeats, nil
}

func newestFirst(a, b Event) int { return cmp.Or(b.Last.Compare(a.Last), b.First.Compare(a.First)) }

func readEvent(event *Object) Event {
	doc, series := event.Doc, event.Doc.Get("series")
	first := cmp.Or(doc.Get("firstTimestamp").Time(), doc.Get("deprecatedFirstTimestamp").Time(),
		doc.Get("eventTime").Time(), doc.Get("metadata", "creationTimestamp").Time())
	last := cmp.Or(series.Get("lastObservedTime").Time(), doc.Get("lastTimestamp").Time(), doc.Get("deprecatedLastTimestamp").Time())
	if last.Before(first) {
		last = first
	}
	whole := wordsOf(event)
	whole.First, whole.Last = first, last
	whole.Count = max(series.Get("count").Int(), doc.Get("count").Int(), doc.Get("deprecatedCount").Int(), 1)
	return whole
}

// wordsOf reads all but an event's count and times, in one pass. Most events are read no further.
func wordsOf(event *Object) (words Event) {
	var reporter string
	for field, value := range event.Doc.Fields() {
		switch field {
		case "type":
			words.Type = value.Text()
		case "reason":
			words.Reason = value.Text()
		case "message", "note":
			words.Message = cmp.Or(words.Message, value.Text())
		case "source", "deprecatedSource":
			words.Source = cmp.Or(words.Source, value.Get("component").Text())
		case "reportingComponent", "reportingController":
			reporter = cmp.Or(reporter, value.Text())
		case "involvedObject", "regarding":
			words.FieldPath = cmp.Or(words.FieldPath, value.Get("fieldPath").Text())
		}
	}
	words.Source = cmp.Or(words.Source, reporter)
	return words
}
