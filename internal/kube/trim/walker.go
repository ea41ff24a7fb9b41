package trim

import (
	"bytes"
	"cmp"

	"github.com/go-json-experiment/json/jsontext"
)

// walker copies one value from in to out, leaving out what the places say.
type walker struct {
	in  *jsontext.Decoder
	out []byte
	// ours says that the object is of unstick's own API group, whose keys are the names that a rule's author chose.
	ours bool
	// sharing says that annotations go by their names, as fields do.
	sharing bool
	// marking is set inside a template whose values leave marks.
	marking bool
	marker  marker
}

// value consumes the next value and reports whether it is to be kept. The caller takes back what is not.
func (w *walker) value(at place, depth int) (bool, error) {
	if at == dropped {
		_, err := w.in.ReadValue()
		return false, err
	}
	kind := w.in.PeekKind()
	if kind != '{' && kind != '[' {
		raw, err := w.in.ReadValue()
		if err != nil {
			return false, err
		}
		kept := at.scalar(raw)
		w.out = append(w.out, kept...)
		return kept != nil, nil
	}
	if depth >= MaxDepth {
		return false, ErrTooDeep
	}
	if _, err := w.in.ReadToken(); err != nil {
		return false, err
	}
	if kind == '{' {
		return true, w.members(at, depth+1)
	}
	start := len(w.out)
	err := w.elements(at.element(), depth+1)
	return at != images || !isNodeImages(w.out[start:]), err
}

func (w *walker) members(at place, depth int) error {
	w.out = append(w.out, '{')
	first := len(w.out)
	for w.in.PeekKind() != '}' {
		name, err := w.in.ReadValue()
		if err != nil {
			return err
		}
		start := w.separate(first)
		w.out = append(append(w.out, name...), ':')
		inside := at.member(unquote(name))
		switch {
		case at == root && w.ours && string(name) == `"spec"`:
			inside = verbatim
		case inside == ordinary && string(name) == `"value"`:
			inside = valuePlace(w.out[first:])
		case inside == annotation && w.sharing:
			inside = cmp.Or(secretPlace(unquote(name)), annotation)
		}
		if depth == 2 {
			w.marking = string(name) == `"template"` && w.marker.applies()
		}
		var keep bool
		switch {
		case w.marking && inside == detail && string(name) == `"value"`:
			keep, err = w.markedValue(w.out[first:])
		case w.marking && inside == dropped && (string(name) == `"command"` || string(name) == `"args"`):
			keep, err = w.markedList(string(name))
		default:
			keep, err = w.value(inside, depth)
		}
		if depth == 2 {
			w.marking = false
			if keep {
				w.marker.note(w.out[start:])
			}
		}
		// An API server writes apiVersion first, and tools that sort keys leave it before spec.
		w.ours = w.ours || at == root && bytes.HasSuffix(w.out[start:], []byte(`"apiVersion":"unstick.dev/v1"`))
		if err != nil {
			return err
		}
		if !keep {
			w.out = w.out[:start]
		}
	}
	return w.end('}')
}

func (w *walker) elements(at place, depth int) error {
	w.out = append(w.out, '[')
	first := len(w.out)
	for w.in.PeekKind() != ']' {
		start := w.separate(first)
		keep, err := w.value(at, depth)
		if err != nil {
			return err
		}
		if !keep {
			w.out = w.out[:start]
		}
	}
	return w.end(']')
}

// separate writes a comma if anything was kept since first, and returns the length before it.
func (w *walker) separate(first int) int {
	start := len(w.out)
	if start > first {
		w.out = append(w.out, ',')
	}
	return start
}

func (w *walker) end(bracket byte) error {
	w.out = append(w.out, bracket)
	_, err := w.in.ReadToken()
	return err
}

// unquote gives the text of a JSON string that the decoder has accepted.
func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted) // Only broken UTF-8 fails, and it is replaced.
	return text
}
