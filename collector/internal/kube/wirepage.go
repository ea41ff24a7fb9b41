package kube

import (
	"bytes"

	"google.golang.org/protobuf/encoding/protowire"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kubernetes writes protobuf as this prefix and an envelope. Envelopes and lists both have their header in field 1 and their content in field 2.
const protobufPrefix = "k8s\x00"

type wireObject interface {
	runtime.Object
	Unmarshal([]byte) error
}

// wirePage leaves a list in its wire form and decodes one object at a time: decoded whole, a page
// takes several times the memory. It declines anything but a well-formed protobuf list of the kind.
func wirePage(body []byte, kind schema.GroupVersionKind, scheme *runtime.Scheme) (_ page, ok bool) {
	var listKind runtime.TypeMeta
	var position meta.ListMeta
	envelope, isProtobuf := bytes.CutPrefix(body, []byte(protobufPrefix))
	lists, ok := splitMessage(envelope, listKind.Unmarshal)
	if !isProtobuf || !ok || len(lists) != 1 || listKind.APIVersion != kind.GroupVersion().String() || listKind.Kind != kind.Kind+"List" {
		return page{}, false
	}
	items, ok := splitMessage(lists[0], position.Unmarshal)
	made, _ := scheme.New(kind)
	empty, decodable := made.(wireObject)
	each := func(visit func(runtime.Object) error) error {
		for _, item := range items {
			object := empty.DeepCopyObject().(wireObject)
			if err := object.Unmarshal(item); err != nil {
				return err
			}
			if err := visit(object); err != nil {
				return err
			}
		}
		return nil
	}
	return page{version: position.ResourceVersion, next: position.Continue, each: each}, ok && decodable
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
