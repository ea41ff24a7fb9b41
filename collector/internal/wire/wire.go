// Package wire turns the protobuf of a Kubernetes object straight into its JSON, by the tags of its Go type.
// Decoding the object and encoding it again gives the same bytes, but takes several times as long and leaves much garbage.
package wire

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var errMalformed = errors.New("malformed protobuf")

// Converter converts objects of one kind, one at a time.
type Converter struct {
	layout *layout
	// head is the start of every object, as the entries of a list do not say their kind.
	head string
	out  []byte
	// spans are a stack, with one for each field of each message that is under way.
	spans []span
	// last has what each field held when it was last converted. A list has the pods of a workload one after the other, and they differ in little.
	last map[*field]*conversion
	err  error
}

type conversion struct{ entries, json []byte }

// span is the part of a message from a field's first value to the end of its last.
type span struct{ from, to int }

// NewConverter takes the struct of a kind.
func NewConverter(kind schema.GroupVersionKind, structType reflect.Type) *Converter {
	head := fmt.Sprintf(`{"kind":%q,"apiVersion":%q`, kind.Kind, kind.GroupVersion())
	return &Converter{layout: layoutOf(structType), head: head, last: map[*field]*conversion{}}
}

// JSON gives the object without its managedFields. The bytes last until the next call, and the message must not change while the converter is in use.
func (c *Converter) JSON(message []byte) ([]byte, error) {
	c.out, c.err = append(c.out[:0], c.head...), nil
	c.members(c.layout, message)
	c.out = append(c.out, '}')
	return c.out, c.err
}

// entry is one value of a message: a number, or else bytes. The zero entry stands for an absent one.
type entry struct {
	field  protowire.Number
	number uint64
	bytes  []byte
}

// next gives the first entry, and what follows it.
func (c *Converter) next(message []byte) (e entry, rest []byte) {
	field, wireType, tagSize := protowire.ConsumeTag(message)
	size := -1
	switch e.field = field; {
	case tagSize < 0:
	case wireType == protowire.VarintType:
		e.number, size = protowire.ConsumeVarint(message[tagSize:])
	case wireType == protowire.BytesType:
		e.bytes, size = protowire.ConsumeBytes(message[tagSize:])
	default:
		size = protowire.ConsumeFieldValue(field, wireType, message[tagSize:])
	}
	if size < 0 {
		c.err = errMalformed
		return entry{}, nil
	}
	return e, message[tagSize+size:]
}

// members first finds the fields, since the protobuf has them in another order than the JSON.
func (c *Converter) members(l *layout, message []byte) {
	base := len(c.spans)
	c.spans = append(c.spans, make([]span, len(l.fields))...)
	for rest := message; len(rest) > 0; {
		from := len(message) - len(rest)
		var e entry
		// A newer server has fields that the struct lacks.
		if e, rest = c.next(rest); int(e.field) < len(l.places) && l.places[e.field] > 0 {
			index := l.places[e.field] - 1
			at := &c.spans[base+index]
			if at.to == 0 || l.fields[index].holds < list {
				at.from = from
			}
			at.to = len(message) - len(rest)
		}
	}
	for i := range l.fields {
		if f, at := &l.fields[i], c.spans[base+i]; at.to > 0 || !f.omitsAbsent {
			c.member(f, message[at.from:at.to])
		}
	}
	c.spans = c.spans[:base]
}

func (c *Converter) member(f *field, entries []byte) {
	var first entry
	if len(entries) > 0 {
		first, _ = c.next(entries)
	}
	if f.key == "" {
		c.members(f.value.layout, first.bytes)
		return
	} else if f.omitsEmpty && first.number == 0 && len(first.bytes) == 0 {
		return
	}
	switch c.begin(f.key); {
	case len(entries) == 0 && f.holds != one:
		c.out = append(c.out, "null"...)
	case f.holds < list && f.value.kind != reflect.Struct:
		c.value(&f.value, first)
	default:
		c.composite(f, first, entries)
	}
}

func (c *Converter) composite(f *field, first entry, entries []byte) {
	last, start := c.last[f], len(c.out)
	switch {
	case last != nil && bytes.Equal(last.entries, entries):
		c.out = append(c.out, last.json...)
		return
	case f.holds == list:
		c.repeated(f, entries, '[', ']')
	case f.holds == mapping:
		c.repeated(f, entries, '{', '}')
	default:
		c.value(&f.value, first)
	}
	if c.err != nil {
		return
	} else if last == nil {
		last = &conversion{}
		c.last[f] = last
	}
	last.entries, last.json = entries, append(last.json[:0], c.out[start:]...)
}

// begin starts a member or an element.
func (c *Converter) begin(key string) {
	if last := c.out[len(c.out)-1]; last != '{' && last != '[' {
		c.out = append(c.out, ',')
	}
	c.out = append(c.out, key...)
}

// repeated keeps the order of a map's keys, which the API server has sorted as encoding/json would.
func (c *Converter) repeated(f *field, entries []byte, opening, closing byte) {
	c.out = append(c.out, opening)
	for len(entries) > 0 {
		var e entry
		if e, entries = c.next(entries); e.field != f.number {
			continue
		}
		if c.begin(""); f.holds == mapping {
			key, value := c.pair(e.bytes)
			c.text(key)
			c.out, e = append(c.out, ':'), value
		}
		c.value(&f.value, e)
	}
	c.out = append(c.out, closing)
}

func (c *Converter) pair(message []byte) (key []byte, value entry) {
	for len(message) > 0 {
		var e entry
		switch e, message = c.next(message); e.field {
		case 1:
			key = e.bytes
		case 2:
			value = e
		}
	}
	return key, value
}

func (c *Converter) value(v *value, e entry) {
	switch {
	case v.ownForm:
		c.decoded(v.goType, e.bytes)
	case v.layout != nil:
		c.out = append(c.out, '{')
		c.members(v.layout, e.bytes)
		c.out = append(c.out, '}')
	case v.kind == reflect.String:
		c.text(e.bytes)
	case v.kind == reflect.Bool:
		c.out = strconv.AppendBool(c.out, e.number != 0)
	case v.kind == reflect.Int32, v.kind == reflect.Int64:
		c.out = strconv.AppendInt(c.out, int64(e.number), 10)
	case v.kind == reflect.Slice:
		c.out = append(base64.StdEncoding.AppendEncode(append(c.out, '"'), e.bytes), '"')
	default:
		c.err = fmt.Errorf("cannot convert a %s", v.goType)
	}
}

func (c *Converter) decoded(goType reflect.Type, message []byte) {
	pointer := reflect.New(goType)
	if goType.Kind() == reflect.Slice {
		pointer.Elem().Set(reflect.MakeSlice(goType, 0, 0))
	}
	decoded := pointer.Interface()
	err := decoded.(unmarshaler).Unmarshal(message)
	var data []byte
	if own, has := decoded.(json.Marshaler); err == nil && has {
		data, err = own.MarshalJSON()
	} else if err == nil {
		data, err = json.Marshal(decoded)
	}
	if c.out = append(c.out, data...); err != nil {
		c.err = err
	}
}

// escaped are the bytes that encoding/json may not write as they are.
var escaped = func() (all [256]bool) {
	for b := range all {
		all[b] = b < ' ' || b > '~' || bytes.IndexByte([]byte(`"\<>&`), byte(b)) >= 0
	}
	return all
}()

func (c *Converter) text(text []byte) {
	if slices.ContainsFunc(text, func(b byte) bool { return escaped[b] }) {
		quoted, _ := json.Marshal(string(text)) // Any string can be written.
		c.out = append(c.out, quoted...)
		return
	}
	c.out = append(append(append(c.out, '"'), text...), '"')
}
