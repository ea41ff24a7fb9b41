package bus

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go"

	"github.com/unstick-dev/unstick/schemas"
)

// Envelope holds the CloudEvents attributes that differ between unstick's events.
type Envelope struct {
	Type    string
	Cluster string
	ID      string
	Subject string
	Time    time.Time
}

// Encode writes a CloudEvent in structured mode around data that is already JSON. It skips
// the SDK, which would make more garbage than all else that a collector does with an object.
func (e Envelope) Encode(data json.RawMessage) ([]byte, error) {
	if e.Type == "" || strings.TrimSpace(e.ID) == "" {
		return nil, fmt.Errorf("event %q with the id %q: an event needs a type and an id", e.Type, e.ID)
	}
	const fixed = 192
	out := make([]byte, 0, fixed+len(e.ID)+len(e.Cluster)+len(e.Type)+len(e.Subject)+len(data))
	out = append(out, `{"specversion":"1.0"`...)
	for _, attribute := range [...][2]string{
		{"id", e.ID}, {"source", schemas.Source(e.Cluster)}, {"type", e.Type}, {"subject", e.Subject}, {"datacontenttype", event.ApplicationJSON},
	} {
		if value := strings.TrimSpace(attribute[1]); value != "" {
			// The only error is broken UTF-8, which it replaces.
			out, _ = jsontext.AppendQuote(append(append(append(out, `,"`...), attribute[0]...), `":`...), value)
		}
	}
	if !e.Time.IsZero() {
		out = append(e.Time.UTC().AppendFormat(append(out, `,"time":"`...), time.RFC3339Nano), '"')
	}
	if data != nil {
		out = append(append(out, `,"data":`...), data...)
	}
	return append(out, '}'), nil
}

// Message is the event as it goes on the bus.
func (e Envelope) Message(subject string, data json.RawMessage) (*nats.Msg, error) {
	body, err := e.Encode(data)
	if err != nil {
		return nil, err
	}
	return &nats.Msg{Subject: subject, Data: body, Header: nats.Header{"Content-Type": {event.ApplicationCloudEventsJSON}}}, nil
}
