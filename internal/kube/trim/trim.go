// Package trim removes from an object what must not leave the cluster, and what is large and of no use to rules.
//
// It goes by the names of fields, not by kind or path, because custom resources
// hold containers under any name and at any depth. Messages in statuses and
// events stay, as the evidence, but without the commands that they quote.
// A ReplicaSet's template keeps a keyed mark of each value and command, which tells only whether it has changed.
// Every text loses the credentials that can be recognised in it.
package trim

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is how deeply the kept part of an object may nest.
const MaxDepth = 200

// ErrTooDeep is returned for an object that nests deeper than MaxDepth.
var ErrTooDeep = fmt.Errorf("nested more than %d levels deep", MaxDepth)

var (
	errNotObject = errors.New("not a JSON object")
	errTrailing  = errors.New("more text follows the JSON object")
)

// Broken UTF-8 is mended afterwards, and looking for repeated names is slow.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// JSON appends the compact, trimmed form of the object in src to dst, which must not overlap it.
// Fields keep their order. On an error it returns dst as it was.
func JSON(dst, src []byte) ([]byte, error) { return (&walker{out: dst}).whole(src) }

// ForSharing is JSON for a file that is passed on. It also empties annotations that are
// named for credentials, which JSON keeps because a route or a setting may ask for one.
func ForSharing(dst, src []byte) ([]byte, error) {
	return (&walker{out: dst, sharing: true}).whole(src)
}

func (w *walker) whole(src []byte) ([]byte, error) {
	dst := w.out
	w.in = decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(w.in)
	w.in.Reset(bytes.NewBuffer(src), lenient...) // A decoder reads a bytes.Buffer in place.
	out, err := w.next()
	if err != nil {
		return dst, err
	}
	if _, err := w.in.ReadToken(); !errors.Is(err, io.EOF) {
		return dst, errTrailing
	}
	return out, nil
}

// Next is JSON for the next value of a stream, which saves a pass over a long list.
func Next(dst []byte, in *jsontext.Decoder) ([]byte, error) {
	return (&walker{in: in, out: dst}).next()
}

func (w *walker) next() ([]byte, error) {
	dst := w.out
	if w.in.PeekKind() != '{' {
		return dst, errNotObject
	}
	if _, err := w.value(root, 0); err != nil {
		return dst, err
	}
	if added := w.out[len(dst):]; !utf8.Valid(added) {
		return append(dst, bytes.ToValidUTF8(added, []byte("\uFFFD"))...), nil
	}
	return w.out, nil
}
