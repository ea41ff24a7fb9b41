package publish

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/unstick-dev/unstick/internal/bus/objects"
	"github.com/unstick-dev/unstick/internal/kube/kinds"
)

const leaderAnnotation = "control-plane.alpha.kubernetes.io/leader"

// reader walks an object once, for its identity and for a digest of all but its heartbeats.
type reader struct {
	in jsontext.Decoder
	// kept is what the digest is of.
	kept []byte
	err  error
}

var readers = sync.Pool{New: func() any { return new(reader) }}

// describe gives an object's identity and digest, and its resource version.
func describe(data []byte) (object objects.Held, version string, err error) {
	r := readers.Get().(*reader)
	defer readers.Put(r)
	r.in.Reset(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	r.kept, r.err = r.kept[:0], nil
	r.members(func(name string) {
		switch name {
		case "apiVersion":
			object.APIVersion = unquote(r.keep(name))
		case "kind":
			object.Kind = unquote(r.keep(name))
		case "metadata":
			version = r.metadata(&object)
		case "status":
			r.status()
		default:
			r.keep(name)
		}
	})
	if r.err == nil && (object.Kind == "" || object.Name == "") {
		r.err = errors.New("it has no kind or no name")
	}
	if r.err != nil {
		return object, "", fmt.Errorf("cannot publish an object: %w", r.err)
	}
	object.Kind = kinds.Name(object.APIVersion, object.Kind)
	digest := sha256.Sum256(r.kept)
	copy(object.Digest[:], digest[:])
	return object, version, nil
}

func (r *reader) metadata(object *objects.Held) (version string) {
	r.members(func(name string) {
		switch name {
		case "resourceVersion":
			version = unquote(r.skip())
		case "name":
			object.Name = unquote(r.keep(name))
		case "namespace":
			object.Namespace = unquote(r.keep(name))
		case "uid":
			object.UID = unquote(r.keep(name))
		case "annotations":
			r.membersExcept(leaderAnnotation)
		default:
			r.keep(name)
		}
	})
	return version
}

func (r *reader) status() {
	r.members(func(name string) {
		if name != "conditions" || r.in.PeekKind() != '[' {
			r.keep(name)
			return
		}
		r.delimiter()
		for r.err == nil && r.in.PeekKind() != ']' {
			r.membersExcept("lastHeartbeatTime", "lastProbeTime")
		}
		r.delimiter()
	})
}

// members calls each with the decoder before every member's value. Any other value than an object is kept whole.
func (r *reader) members(each func(name string)) {
	if r.in.PeekKind() != '{' {
		r.keep("")
		return
	}
	r.delimiter()
	for r.err == nil && r.in.PeekKind() != '}' {
		each(unquote(r.skip()))
	}
	r.delimiter()
}

func (r *reader) membersExcept(heartbeats ...string) {
	r.members(func(name string) {
		if slices.Contains(heartbeats, name) {
			r.skip()
		} else {
			r.keep(name)
		}
	})
}

func (r *reader) delimiter() {
	if r.err == nil {
		var token jsontext.Token
		token, r.err = r.in.ReadToken()
		r.kept = append(r.kept, byte(token.Kind()))
	}
}

func (r *reader) skip() (value jsontext.Value) {
	if r.err == nil {
		value, r.err = r.in.ReadValue()
	}
	return value
}

func (r *reader) keep(name string) jsontext.Value {
	value := r.skip()
	r.kept = append(append(r.kept, name...), 0)
	r.kept = append(append(r.kept, value...), 0)
	return value
}

// unquote gives "" for anything but a string.
func unquote(value jsontext.Value) string {
	if value.Kind() != '"' {
		return ""
	}
	var short [64]byte
	plain, _ := jsontext.AppendUnquote(short[:0], value)
	return string(plain)
}
