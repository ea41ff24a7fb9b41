package bus

import "context"

// IncidentEvents reads the events that are kept of one incident, oldest first.
func (b *Bus) IncidentEvents(ctx context.Context, cluster, id string, each func(IncidentEvent)) error {
	return b.Scan(ctx, IncidentStream, incidentSubject(cluster, id), func(stored Stored) error {
		// Whoever follows the stream reports a malformed one.
		if event, err := DecodeIncidentEvent(stored.Data); err == nil {
			each(event)
		}
		return nil
	})
}

// ReadObjects reads the current state of one kind: in a namespace, or with "" all of it.
func (b *Bus) ReadObjects(ctx context.Context, cluster, kind, namespace string, each func(ObjectEvent) error) error {
	filter := "unstick.object." + Key(cluster, kind) + ".>"
	if namespace != "" {
		filter = "unstick.object." + Key(cluster, kind, namespace) + ".*"
	}
	return b.ReadAll(ctx, Reader{Stream: ObjectStream, Filter: filter, Each: func(stored Stored) error {
		if event, err := DecodeObjectEvent(stored.Data); err == nil {
			return each(event)
		}
		return nil
	}})
}

// Object gives one object's JSON, or nil if there is none.
func (b *Bus) Object(ctx context.Context, cluster, kind, namespace, name string) (object []byte, err error) {
	err = b.Scan(ctx, ObjectStream, ObjectSubject(cluster, kind, namespace, name), func(stored Stored) error {
		event, err := DecodeObjectEvent(stored.Data)
		object = event.Object
		return err
	})
	return object, err
}
