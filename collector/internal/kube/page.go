package kube

import (
	"bytes"
	"errors"
	"reflect"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protowire"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"

	"github.com/unstick-dev/unstick/collector/internal/wire"
)

// page is one answer to a list. Its objects stay as they came until their turn: decoded, they take several times the memory.
type page struct {
	version string
	// next continues the list, unless it is empty.
	next string
	// remaining counts the objects after this page, if the server says.
	remaining int
	items     [][]byte
	body      *bytes.Buffer
	// convert gives the same JSON for an item as encode does for the object from a watch. It lasts until the next call.
	convert func(item []byte) ([]byte, error)
}

// bodies are the buffers of pages that have been gone through. A page of pods takes megabytes.
var bodies = sync.Pool{New: func() any { return new(bytes.Buffer) }}

var errNotList = errors.New("the answer is not a list of that kind")

func pageAt(position meta.ListMeta) page {
	return page{version: position.ResourceVersion, next: position.Continue, remaining: int(ptr.Deref(position.RemainingItemCount, 0))}
}

// each uses the page up.
func (p page) each(visit func(untrimmed []byte) error) error {
	if p.body != nil {
		defer bodies.Put(p.body)
	}
	for _, item := range p.items {
		object, err := p.convert(item)
		if err == nil {
			err = visit(object)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Kubernetes writes protobuf as this prefix and an envelope. Envelopes and lists both have their header in field 1 and their content in field 2.
const protobufPrefix = "k8s\x00"

func (r *Resource) readPage(body []byte) (page, error) {
	if envelope, isProtobuf := bytes.CutPrefix(body, []byte(protobufPrefix)); isProtobuf && r.goType != nil {
		return r.protobufPage(envelope)
	}
	return r.jsonPage(body)
}

func (r *Resource) protobufPage(envelope []byte) (page, error) {
	var listKind runtime.TypeMeta
	var position meta.ListMeta
	kind := r.kind()
	lists, ok := splitMessage(envelope, listKind.Unmarshal)
	if !ok || len(lists) != 1 || listKind.APIVersion != kind.GroupVersion().String() || listKind.Kind != kind.Kind+"List" {
		return page{}, errNotList
	}
	items, ok := splitMessage(lists[0], position.Unmarshal)
	if !ok {
		return page{}, errNotList
	}
	read := pageAt(position)
	read.items, read.convert = items, wire.NewConverter(kind, r.goType).JSON
	return read, nil
}

// splitMessage passes field 1 to header, and gives each value of field 2.
func splitMessage(message []byte, header func([]byte) error) (contents [][]byte, ok bool) {
	for len(message) > 0 {
		field, wireType, tagSize := protowire.ConsumeTag(message)
		if tagSize < 0 || wireType != protowire.BytesType {
			return nil, false
		}
		value, size := protowire.ConsumeBytes(message[tagSize:])
		if size < 0 || field == 1 && header(value) != nil {
			return nil, false
		}
		if message = message[tagSize+size:]; field == 2 {
			contents = append(contents, value)
		}
	}
	return contents, true
}

// lenient reads what client-go would.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func (r *Resource) jsonPage(body []byte) (page, error) {
	var list struct {
		Kind     string           `json:"kind"`
		Metadata meta.ListMeta    `json:"metadata"`
		Items    []jsontext.Value `json:"items"`
	}
	if json.Unmarshal(body, &list, lenient) != nil || list.Kind == "" || list.Kind == "Status" {
		return page{}, errNotList
	}
	read := pageAt(list.Metadata)
	for _, item := range list.Items {
		read.items = append(read.items, item)
	}
	// The server holds a custom resource as a map, so it has written it as encode would, with its keys in order.
	sorted := []byte(`{"apiVersion":"` + r.resource.GroupVersion().String() + `","kind":"` + r.kind().Kind + `",`)
	read.convert = func(item []byte) ([]byte, error) {
		if r.goType != nil {
			object := reflect.New(r.goType).Interface().(runtime.Object)
			if err := utiljson.Unmarshal(item, object); err != nil {
				return nil, err
			}
			return encode(new(bytes.Buffer), r.kind(), object)
		}
		if bytes.HasPrefix(item, sorted) {
			return item, nil
		}
		var object unstructured.Unstructured
		if err := utiljson.Unmarshal(item, &object.Object); err != nil {
			return nil, err
		}
		return encode(new(bytes.Buffer), r.kind(), &object)
	}
	return read, nil
}

// identity is what tells one object, and one version of it, from another.
type identity struct {
	Namespace       string `json:"namespace"`
	Name            string `json:"name"`
	UID             string `json:"uid"`
	ResourceVersion string `json:"resourceVersion"`
}

func identityOf(object []byte) (identity, error) {
	var whole struct {
		Metadata identity `json:"metadata"`
	}
	err := json.Unmarshal(object, &whole, lenient)
	return whole.Metadata, err
}
