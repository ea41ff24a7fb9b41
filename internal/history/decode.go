// Package history is a cluster's past: recordings in files, and what the pipeline keeps in NATS.
//
// Both are the object stream's CloudEvents, one to a line. A recording.started event opens each
// part that starts from the whole cluster, so parts can follow one another whatever came between.
// Only in NATS, a node agent's sign of life has a shorter line.
package history

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/bus/objects"
	"github.com/unstick-dev/unstick/internal/kube/trim"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

// Event is one line. Besides the types of the object stream, it can be a recording.started.
type Event struct {
	objects.Event
	Cluster string
}

// Source gives its events in order. An error from each that wraps ErrBadObject is reported with its place.
type Source func(ctx context.Context, each func(Event) error) (warnings []string, err error)

// ErrBadObject marks an event whose object cannot be used.
var ErrBadObject = errors.New("its object cannot be used")

var errNotJSON = errors.New("it is not JSON")

// versionError is an event that another release wrote.
type versionError string

func (v versionError) Error() string {
	return fmt.Sprintf("%q is a version that this release does not know", text.Clip(string(v), 100))
}

type wireEvent struct {
	SpecVersion string         `json:"specversion"`
	Type        string         `json:"type"`
	Source      string         `json:"source"`
	Time        time.Time      `json:"time"`
	Data        jsontext.Value `json:"data"`
}

func decode(line []byte) (Event, error) {
	var wire wireEvent
	err := jsonv2.Unmarshal(line, &wire, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if syntax, broken := errors.AsType[*jsontext.SyntacticError](err); broken {
		return Event{}, fmt.Errorf("%w from column %d on", errNotJSON, syntax.ByteOffset+1)
	}
	cluster, named := strings.CutPrefix(wire.Source, schemas.Source(""))
	switch {
	case err != nil || wire.SpecVersion == "" || wire.Type == "":
		return Event{}, errors.New("it is not a CloudEvent")
	case wire.SpecVersion != "1.0":
		return Event{}, versionError("specversion " + wire.SpecVersion)
	case !named || wire.Time.Unix() <= 0 || wire.Data.Kind() != '{':
		return Event{}, errors.New("it needs a source like /clusters/NAME, a time, and an object as its data")
	}
	event := Event{objects.Event{Type: wire.Type, Time: wire.Time.UTC()}, cluster}
	switch wire.Type {
	case schemas.EventRecordingStarted:
	case schemas.EventObjectUpdated:
		// An older release left more in. Whoever uses an object that cannot be trimmed says what is wrong with it.
		if event.Object, err = trim.JSON(make([]byte, 0, len(wire.Data)), wire.Data); err != nil {
			event.Object = wire.Data
		}
	case schemas.EventObjectDeleted:
		if jsonv2.Unmarshal(wire.Data, &event.Deleted) != nil || event.Deleted.Kind == "" || event.Deleted.Name == "" {
			return Event{}, errors.New("its data does not name an object")
		}
	case schemas.EventCollectorSynced:
		if jsonv2.Unmarshal(wire.Data, &event.View) != nil {
			return Event{}, errors.New("its data is not a view of kinds")
		}
	default:
		return Event{}, unknownType(wire.Type)
	}
	return event, nil
}

func unknownType(name string) error {
	for _, known := range []string{schemas.EventRecordingStarted, schemas.EventObjectUpdated, schemas.EventObjectDeleted, schemas.EventCollectorSynced} {
		if strings.HasPrefix(name, strings.TrimSuffix(known, "1")) {
			return versionError(name)
		}
	}
	return fmt.Errorf("a recording has no events of the type %q", text.Clip(name, 100))
}

// give passes a line on. What is wrong with the line itself comes as fault, and any other failure as err.
func give(line []byte, cluster *string, each func(Event) error) (fault, err error) {
	event, fault := decode(line)
	if fault != nil {
		return fault, nil
	}
	if *cluster == "" && schemas.CheckClusterName(event.Cluster) == nil {
		*cluster = event.Cluster
	}
	if event.Cluster != *cluster || *cluster == "" {
		return fmt.Errorf("%q is not the recording's cluster", text.Clip(event.Cluster, 100)), nil
	}
	if err = each(event); errors.Is(err, ErrBadObject) {
		return err, nil
	}
	return nil, err
}

func started(cluster string, at time.Time) ([]byte, error) {
	id := fmt.Sprint("started-", at.UnixNano())
	return bus.Envelope{Type: schemas.EventRecordingStarted, Cluster: cluster, ID: id, Time: at}.Encode([]byte("{}"))
}
