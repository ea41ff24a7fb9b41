package wire

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
)

// layout is what the tags of a struct say of its two forms.
type layout struct {
	// fields are in the order of the JSON.
	fields []field
	// places has, for each number of the protobuf, one more than the index of its field, or 0.
	places []int
}

type field struct {
	// key is the name with its quotes and colon. It is empty for a struct whose fields are its parent's.
	key    string
	number protowire.Number
	holds  holding
	value  value
	// The JSON may leave out a field that the protobuf lacks, and one that it has as zero or no bytes.
	omitsAbsent, omitsEmpty bool
}

// holding is how many values a field has.
type holding uint8

const (
	one holding = iota
	optional
	list
	mapping
)

// value is a type that is not a pointer, list or map.
type value struct {
	goType reflect.Type
	kind   reflect.Kind
	// layout is set for a plain struct, and ownForm for a type that converts itself, such as a time.
	layout  *layout
	ownForm bool
}

type unmarshaler interface{ Unmarshal([]byte) error }

var layouts sync.Map

func layoutOf(structType reflect.Type) *layout {
	if known, found := layouts.Load(structType); found {
		return known.(*layout)
	}
	l := &layout{}
	for declared := range structType.Fields() {
		name, options, _ := strings.Cut(declared.Tag.Get("json"), ",")
		if name == "-" || name == "managedFields" || !declared.IsExported() {
			continue
		}
		var f field
		if name != "" {
			f.key = `"` + name + `":`
		}
		f.holds, f.value = valueOf(declared.Type)
		// For encoding/json a struct is never empty, nor is a pointer that is set or a list with an entry.
		f.omitsAbsent = strings.Contains(options, "omitzero") || strings.Contains(options, "omitempty") && declared.Type.Kind() != reflect.Struct
		f.omitsEmpty = f.omitsAbsent && declared.Type == f.value.goType
		if parts := strings.Split(declared.Tag.Get("protobuf"), ","); len(parts) > 1 {
			number, _ := strconv.Atoi(parts[1])
			f.number = protowire.Number(number)
			l.places = append(l.places, make([]int, max(number+1-len(l.places), 0))...)
			l.places[number] = len(l.fields) + 1
		}
		l.fields = append(l.fields, f)
	}
	layouts.Store(structType, l)
	return l
}

func valueOf(goType reflect.Type) (holding, value) {
	v := value{goType: goType, kind: goType.Kind()}
	isMessage := reflect.PointerTo(goType).Implements(reflect.TypeFor[unmarshaler]())
	switch {
	case isMessage && (v.kind != reflect.Struct || reflect.PointerTo(goType).Implements(reflect.TypeFor[json.Marshaler]())):
		v.ownForm = true
	case v.kind == reflect.Struct:
		v.layout = layoutOf(goType)
	case v.kind == reflect.Slice && goType.Elem().Kind() == reflect.Uint8:
		return optional, v
	case v.kind == reflect.Pointer, v.kind == reflect.Slice, v.kind == reflect.Map:
		_, element := valueOf(goType.Elem())
		return map[reflect.Kind]holding{reflect.Pointer: optional, reflect.Slice: list, reflect.Map: mapping}[v.kind], element
	}
	return one, v
}
