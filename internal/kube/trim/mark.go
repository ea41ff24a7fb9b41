package trim

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"
)

// A mark stands for a value or a command in the template of a Deployment's ReplicaSet. It tells whether another revision
// has the same, and nothing else. After the ellipsis come a few bytes that name its key, and then a few of its digest.
const keyNameSize, digestSize = 3, 5

var markText = regexp.MustCompile(`"` + hidden + `([0-9a-f]{6})[0-9a-f]{10}"`)

// markSecret never leaves the process, so that nobody can try a guess against a mark.
var markSecret = []byte(rand.Text())

// marker makes the marks of one object.
type marker struct {
	// Each namespace and owner has its own key, or a guess could be tried in another workload.
	namespace, owners []byte
	keyName           []byte
	digest            hash.Hash
}

// note takes a field of the object's metadata, as it was written.
func (m *marker) note(field []byte) {
	if field = bytes.TrimPrefix(field, []byte(",")); bytes.HasPrefix(field, []byte(`"namespace":"`)) {
		m.namespace = field
	} else if bytes.HasPrefix(field, []byte(`"ownerReferences":[`)) {
		m.owners = field
	}
}

// applies goes by the owner, since the items of a list do not always say what they are.
func (m *marker) applies() bool { return bytes.Contains(m.owners, []byte(`"kind":"Deployment"`)) }

// appendMark also takes the name that a value has, so that two variables are not seen to be equal.
func (m *marker) appendMark(out, name, value []byte) []byte {
	if m.digest == nil {
		derive := hmac.New(sha256.New, markSecret)
		derive.Write(m.namespace)
		derive.Write(m.owners)
		key := derive.Sum(nil)
		m.keyName, m.digest = key[:keyNameSize], hmac.New(sha256.New, key[keyNameSize:])
	}
	m.digest.Reset()
	m.digest.Write(name)
	m.digest.Write(value)
	out = hex.AppendEncode(append(out, `"`+hidden...), m.keyName)
	return append(hex.AppendEncode(out, m.digest.Sum(nil)[:digestSize]), '"')
}

// markedValue consumes a variable's value and writes its mark, given what has been written of the variable.
func (w *walker) markedValue(variable []byte) (bool, error) {
	raw, err := w.in.ReadValue()
	switch {
	case err != nil || raw.Kind() != '"' || len(raw) == len(`""`):
		return false, err
	case !w.keepMark(unquote(raw)):
		w.out = w.marker.appendMark(w.out, variable, unquote(raw))
	}
	return true, nil
}

// markedList consumes a command or its arguments, and writes a list of one mark.
func (w *walker) markedList(name string) (bool, error) {
	raw, err := w.in.ReadValue()
	if err != nil || raw.Kind() != '[' {
		return false, err
	}
	// A list must have the same mark however it is spaced and escaped.
	raw = jsontext.Value(bytes.Clone(raw))
	if raw.Canonicalize(lenient...) != nil || len(raw) == len("[]") {
		return false, nil
	}
	if w.out = append(w.out, '['); !w.keepMark(bytes.TrimSuffix(bytes.TrimPrefix(raw, []byte(`["`)), []byte(`"]`))) {
		w.out = w.marker.appendMark(w.out, []byte(name), raw)
	}
	w.out = append(w.out, ']')
	return true, nil
}

// keepMark writes a text that is a mark already, since dumps and recordings are trimmed again.
func (w *walker) keepMark(text []byte) bool {
	if len(text) != len(hidden)+2*(keyNameSize+digestSize) || !bytes.HasPrefix(text, []byte(hidden)) {
		return false
	}
	quoted := []byte(`"` + string(text) + `"`)
	if !markText.Match(quoted) {
		return false
	}
	w.out = append(w.out, quoted...)
	return true
}

// MarksCompare reports whether the marks in two pieces of JSON were made with one key, without which they differ for no reason.
func MarksCompare(a, b []byte) bool {
	first, second := markText.FindSubmatch(a), markText.FindSubmatch(b)
	return first == nil || second == nil || bytes.Equal(first[1], second[1])
}

// HasMarks reports whether a piece of JSON has any.
func HasMarks(data []byte) bool { return markText.Match(data) }

// Unmark makes a piece of JSON read as it would with no marks.
func Unmark(data []byte) []byte {
	return bytes.ReplaceAll(markText.ReplaceAllLiteral(data, []byte("null")), []byte(":[null]"), []byte(":null"))
}
