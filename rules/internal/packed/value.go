package packed

import (
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/unstick-dev/unstick/internal/text"
)

// Value is packed JSON. The empty Value is one that is absent, and every
// method answers for it, and for a value of the wrong type, with emptiness.
// Strings that it gives share its memory: clone one that should outlive it.
type Value string

// Type is one of JSON's.
type Type uint8

// The types. An absent value is Null.
const (
	Null Type = iota
	Bool
	Number
	String
	List
	Map
)

// Type says what the value is.
func (v Value) Type() Type {
	if v == "" {
		return Null
	}
	switch v[0] {
	case tagNull:
		return Null
	case tagFalse, tagTrue:
		return Bool
	case tagNumber:
		return Number
	case tagList, tagLongList:
		return List
	case tagMap, tagLongMap:
		return Map
	}
	return String
}

// Exists reports whether the value is there and not null.
func (v Value) Exists() bool { return v.Type() != Null }

// Clone gives an equal value that keeps no larger one alive.
func (v Value) Clone() Value { return Value(strings.Clone(string(v))) }

// first splits the first value off a run of them.
func (v Value) first() (value, rest Value) {
	size := 1
	switch tag := v[0]; {
	case tag >= tagWord:
	case tag >= tagLongString:
		size = 4 + (int(v[1]) | int(v[2])<<8 | int(v[3])<<16)
	case tag >= tagNumber:
		size = 2 + int(v[1])
	}
	return v[:size], v[size:]
}

func (v Value) contents(tag byte) Value {
	switch {
	case v == "":
	case v[0] == tag:
		return v[2:]
	case v[0] == tag+toLong:
		return v[4:]
	}
	return ""
}

// Get steps into maps.
func (v Value) Get(path ...string) Value {
	for _, name := range path {
		var key Value
		rest := v.contents(tagMap)
		for {
			if rest == "" {
				return ""
			}
			key, rest = rest.first()
			if v, rest = rest.first(); key.text() == name {
				break
			}
		}
	}
	return v
}

// text is for a value that is known to be a string.
func (v Value) text() string {
	switch v[0] {
	case tagString:
		return string(v[2:])
	case tagLongString:
		return string(v[4:])
	}
	return words[v[0]-tagWord]
}

// Fields gives the entries of a map.
func (v Value) Fields() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		var key, value Value
		for rest := v.contents(tagMap); rest != ""; {
			key, rest = rest.first()
			if value, rest = rest.first(); !yield(key.text(), value) {
				return
			}
		}
	}
}

// Items gives the items of a list.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		var item Value
		for rest := v.contents(tagList); rest != ""; {
			if item, rest = rest.first(); !yield(item) {
				return
			}
		}
	}
}

// Text is a string, or a number or boolean as it was written: YAML makes those of unquoted strings.
func (v Value) Text() string {
	if v == "" {
		return ""
	}
	switch tag := v[0]; {
	case tag >= tagWord || tag == tagString || tag == tagLongString:
		return v.text()
	case tag == tagNumber:
		return string(v[2:])
	case tag == tagTrue || tag == tagFalse:
		return strconv.FormatBool(tag == tagTrue)
	}
	return ""
}

// True reports whether the value is the boolean true.
func (v Value) True() bool { return v != "" && v[0] == tagTrue }

// Int is a number without its fraction.
func (v Value) Int() int64 {
	if v == "" {
		return 0
	}
	if whole, err := strconv.ParseInt(v.Text(), 10, 64); err == nil {
		return whole
	}
	return int64(v.Float())
}

// Float is a number.
func (v Value) Float() float64 {
	if v.Type() != Number {
		return 0
	}
	// Out of range gives an infinity, which is the best answer there is.
	number, _ := strconv.ParseFloat(v.Text(), 64)
	return number
}

// Time is an RFC 3339 string, in UTC.
func (v Value) Time() time.Time {
	if v.Type() != String {
		return time.Time{}
	}
	return text.Time(v.Text())
}

// Native decodes the whole value into Go's maps, slices and scalars.
func (v Value) Native() any {
	switch v.Type() {
	case Bool:
		return v.True()
	case Number:
		if whole, err := strconv.ParseInt(v.Text(), 10, 64); err == nil {
			return whole
		}
		return v.Float()
	case String:
		return v.Text()
	case List:
		items := []any{}
		for item := range v.Items() {
			items = append(items, item.Native())
		}
		return items
	case Map:
		fields := map[string]any{}
		for key, value := range v.Fields() {
			fields[key] = value.Native()
		}
		return fields
	}
	return nil
}
