package main

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/invopop/jsonschema"

	"github.com/unstick-dev/unstick/schemas"
)

type document struct {
	name string
	root any
	// strict refuses unknown keys. It suits what people write; what unstick publishes may gain fields.
	strict bool
}

const durationPattern = `^(0|\d{1,5}d|(\d{1,5}d)?(\d+(\.\d+)?(ns|us|µs|ms|s|m|h))+)$`

// special describes the types whose JSON does not follow from their Go shape.
func special(t reflect.Type) *jsonschema.Schema {
	switch t {
	case reflect.TypeFor[schemas.Duration]():
		return &jsonschema.Schema{Type: "string", Pattern: durationPattern}
	case reflect.TypeFor[schemas.Severity]():
		return enum(schemas.SeverityInfo, schemas.SeverityWarning, schemas.SeverityCritical)
	case reflect.TypeFor[schemas.Resolution]():
		return enum(schemas.ResolvedRecovered, schemas.ResolvedMerged, schemas.ResolvedRuleRemoved, schemas.ResolvedUnknown)
	case reflect.TypeFor[schemas.KindState]():
		return enum(schemas.KindCurrent, schemas.KindStale, schemas.KindForbidden, schemas.KindNotServed)
	case reflect.TypeFor[schemas.Receiver]():
		properties := jsonschema.NewProperties()
		properties.Set("type", &jsonschema.Schema{Type: "string", Description: "The kind of service, which decides the other settings."})
		return &jsonschema.Schema{Type: "object", Properties: properties, Required: []string{"type"}}
	case reflect.TypeFor[json.RawMessage]():
		return &jsonschema.Schema{} // any value
	case reflect.TypeFor[time.Time]():
		return &jsonschema.Schema{Type: "string", Format: "date-time"}
	}
	return nil
}

func enum(values ...any) *jsonschema.Schema { return &jsonschema.Schema{Type: "string", Enum: values} }

// newReflector adds to problems whenever the reflector meets a type that it cannot describe.
func newReflector(problems *error) (*jsonschema.Reflector, error) {
	reflector := &jsonschema.Reflector{Anonymous: true, ExpandedStruct: true}
	reflector.Mapper = func(t reflect.Type) *jsonschema.Schema {
		schema := special(t)
		if schema == nil && reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
			*problems = errors.Join(*problems, fmt.Errorf("%s has a text form of its own; describe it in func special", t))
		}
		return schema
	}
	if err := reflector.AddGoComments(reflect.TypeFor[schemas.Rule]().PkgPath(), ".", jsonschema.WithFullComment()); err != nil {
		return nil, err
	}
	for name, comment := range reflector.CommentMap {
		reflector.CommentMap[name] = strings.ReplaceAll(comment, "\n", " ")
	}
	return reflector, nil
}

// generate gives the content of each file by name.
func generate() (map[string][]byte, error) {
	var problems error
	reflector, err := newReflector(&problems)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, d := range documents {
		reflector.AllowAdditionalProperties = !d.strict
		schema := reflector.Reflect(d.root)
		schema.Title = reflect.TypeOf(d.root).Name()
		content, err := json.MarshalIndent(schema, "", "  ")
		if err != nil {
			return nil, err
		}
		files[d.name+".schema.json"] = append(content, '\n')
	}
	return files, problems
}
