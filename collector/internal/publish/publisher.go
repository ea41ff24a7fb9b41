// Package publish turns objects into events, leaving out what was said before.
package publish

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"k8s.io/utils/clock"

	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/bus/objects"
	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

// Sink is where events go, in the order of the calls. It is safe for concurrent use, and once it has failed it keeps failing.
type Sink interface {
	// Write takes an object.updated or object.deleted event. It may return before the event is stored.
	Write(envelope bus.Envelope, object objects.Held, data []byte) error
	// Announce stores a collector.synced event, after all that was written before.
	Announce(envelope bus.Envelope, view []byte) error
	MaxObjectBytes() int
}

// Publisher remembers just enough of each object to tell a change and to notice a deletion.
type Publisher struct {
	sink    Sink
	cluster string
	clock   clock.PassiveClock
	log     *slog.Logger

	announced atomic.Uint64

	mu    sync.Mutex
	kinds map[string]map[key]*held
	// apiVersions holds the latest of each kind.
	apiVersions map[string]string
	mark        Mark
}

// Mark is a moment between calls of Put.
type Mark uint32

// key is one string, and held is behind a pointer, since a map is half empty and there is an entry for every object.
type key string

// keyOf starts with the namespace's length, as a dump may have any byte in a name.
func keyOf(namespace, name string) key {
	return key(strconv.Itoa(len(namespace)) + "/" + namespace + name)
}

func (k key) split() (namespace, name string) {
	length, both, _ := strings.Cut(string(k), "/")
	n, _ := strconv.Atoi(length)
	return both[:n], both[n:]
}

type held struct {
	uid    string
	digest [16]byte
	seen   Mark
	// warned is set once it has been logged that the object does not fit.
	warned bool
}

// New publishes one cluster's events.
func New(sink Sink, cluster string, clock clock.PassiveClock, log *slog.Logger) *Publisher {
	return &Publisher{sink: sink, cluster: cluster, clock: clock, log: log, kinds: map[string]map[key]*held{}, apiVersions: map[string]string{}}
}

// Remember notes an object that the sink already holds.
func (p *Publisher) Remember(object objects.Held) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.kindOf(object)[keyOf(object.Namespace, object.Name)] = &held{uid: object.UID, digest: object.Digest}
}

func (p *Publisher) kindOf(object objects.Held) map[key]*held {
	if p.kinds[object.Kind] == nil {
		p.kinds[object.Kind] = map[key]*held{}
	}
	p.apiVersions[object.Kind] = cmp.Or(object.APIVersion, p.apiVersions[object.Kind])
	return p.kinds[object.Kind]
}

// Put publishes a trimmed object, unless only its heartbeats have changed or it is a Secret or ConfigMap.
func (p *Publisher) Put(trimmed []byte) error {
	object, version, err := describe(trimmed)
	if err != nil || kinds.Secret(object.Kind) {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	kind, at := p.kindOf(object), keyOf(object.Namespace, object.Name)
	before, known := kind[at]
	if known && before.uid != object.UID && before.uid != "" {
		if err := p.delete(object.Kind, at, version); err != nil {
			return err
		}
	}
	now := &held{uid: object.UID, digest: object.Digest, seen: p.mark, warned: known && before.warned}
	if !known || before.digest != now.digest {
		trouble, err := p.update(object, version, trimmed)
		if err != nil {
			return err
		}
		if trouble != "" && !now.warned {
			p.log.Warn(trouble, "object", text.Line(text.Clip(reference(object).String(), 300)), "bytes", len(trimmed))
		}
		now.warned = trouble != ""
	}
	kind[at] = now
	return nil
}

func (p *Publisher) update(object objects.Held, version string, data []byte) (trouble string, err error) {
	if limit := p.sink.MaxObjectBytes(); len(data) > limit {
		trouble = "an object is too large to publish whole; rules see it without the fields that its " + truncatedAnnotation + " annotation names"
		if data, err = shrink(data, reference(object), limit); err != nil {
			return "", err
		}
	}
	err = p.sink.Write(p.envelope(schemas.EventObjectUpdated, object, version), object, data)
	if errors.Is(err, objects.ErrNameTooLong) {
		return "an object's name is too long to publish; rules do not see it", nil
	}
	return trouble, err
}

// Delete publishes that an object is gone. version is the resource version at which that was seen.
func (p *Publisher) Delete(kind, namespace, name, version string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.delete(kind, keyOf(namespace, name), version)
}

func (p *Publisher) delete(name string, at key, version string) error {
	before, known := p.kinds[name][at]
	if !known {
		return nil
	}
	object := objects.Held{Kind: name, APIVersion: p.apiVersions[name], UID: before.uid, Digest: before.digest}
	object.Namespace, object.Name = at.split()
	data, err := json.Marshal(reference(object))
	if err == nil {
		err = p.sink.Write(p.envelope(schemas.EventObjectDeleted, object, version), object, data)
	}
	if err != nil && !errors.Is(err, objects.ErrNameTooLong) {
		return err
	}
	delete(p.kinds[name], at)
	return nil
}

// Mark is taken before a list, for Sweep to use after it.
func (p *Publisher) Mark() Mark {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.mark++
	return p.mark
}

// Sweep deletes the objects of a kind that have not been put since the mark. Nothing may put that kind meanwhile.
func (p *Publisher) Sweep(kind string, since Mark, version string) error {
	var vanished []key
	p.mu.Lock()
	for at, object := range p.kinds[kind] {
		if object.seen < since {
			vanished = append(vanished, at)
		}
	}
	p.mu.Unlock()
	for _, at := range vanished {
		namespace, name := at.split()
		if err := p.Delete(kind, namespace, name, version); err != nil {
			return err
		}
	}
	return nil
}

// Drop deletes every object of a kind.
func (p *Publisher) Drop(kind string) error { return p.Sweep(kind, p.Mark(), "") }

// Kinds lists those of which the sink holds objects.
func (p *Publisher) Kinds() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.kinds)), func(kind string) bool { return len(p.kinds[kind]) == 0 })
}

// Announce publishes collector.synced, and returns when it and all before it are stored.
func (p *Publisher) Announce(view schemas.View) error {
	if view.Kinds == nil {
		view.Kinds = []schemas.KindView{}
	}
	data, err := json.Marshal(view)
	if err != nil {
		return err
	}
	// The view may change twice at one reading of the clock.
	now := p.clock.Now()
	id := "synced-" + strconv.FormatInt(now.UnixNano(), 10) + "-" + strconv.FormatUint(p.announced.Add(1), 10)
	return p.sink.Announce(bus.Envelope{Type: schemas.EventCollectorSynced, Cluster: p.cluster, ID: id, Time: now}, data)
}

func (p *Publisher) envelope(eventType string, object objects.Held, version string) bus.Envelope {
	verb := "updated"
	if eventType == schemas.EventObjectDeleted {
		verb = "deleted"
	}
	if version == "" || object.UID == "" {
		// Dumps may lack both, and an object that leaves the view has no new version.
		version = hex.EncodeToString(object.Digest[:])
	}
	subject := slices.DeleteFunc([]string{object.Kind, object.Namespace, object.Name}, func(part string) bool { return part == "" })
	return bus.Envelope{
		Type: eventType, Cluster: p.cluster, Time: p.clock.Now(),
		ID: verb + "-" + object.UID + "-" + version, Subject: text.Line(strings.Join(subject, "/")),
	}
}

func reference(object objects.Held) schemas.ObjectRef {
	return schemas.ObjectRef{
		APIVersion: object.APIVersion, Kind: kinds.Split(object.Kind).Kind, Namespace: object.Namespace, Name: object.Name, UID: object.UID,
	}
}
