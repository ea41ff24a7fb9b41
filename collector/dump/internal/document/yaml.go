package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/internal/kube/trim"
)

// yamlDocument cuts a document into pieces by indentation, so that the YAML
// library sees one item of a list at a time.
type yamlDocument struct {
	*reader
	converter
	indent int
	top    envelope
	// keys are those seen at the top. One that comes again starts the next document.
	keys map[string]bool

	// meant is whether the text is plainly meant to hold objects, so that a fault in it ends the reading.
	meant bool

	// gathered is the piece in the making.
	gathered []byte
	// dangling is whether the last line promised a value.
	dangling bool
}

// piece is some lines of a document. It is used after the input has moved on, so it says what came after them.
type piece struct {
	text []byte
	// isItem marks a sequence of one, which stands for its element.
	isItem         bool
	line, nextLine int
	// openEnd is whether the text stops where a value could follow. kubectl never ends so, but people and other tools do.
	openEnd bool
	// goesOn is whether more follows than the stump of a line.
	goesOn bool
}

// yaml reads one YAML document and leaves the input at the first line that is not part of it.
func (r *reader) yaml() error {
	first, line := splitLine(r.in.peekLine()), r.in.line
	d := yamlDocument{reader: r, indent: first.indent, keys: map[string]bool{}}
	d.copied, d.gathered = &r.aliasBytes, r.pieceBuffer
	defer func() { r.pieceBuffer = d.gathered }()
	isItem, isFlow := first.isItem(), first.isFlow()
	d.meant = (isItem || isFlow) && namesKubernetes.Match(r.in.peek(256))
	var err error
	switch {
	case isItem:
		err = d.sequence(first.indent, d.element)
	case isFlow:
		err = d.flow()
	default:
		err = d.mapping()
	}
	if _, broken := errors.AsType[*Problem](err); broken && !d.meant && d.unparsed && r.in.line > line {
		r.at(line) // Prose, or the output of describe, that only began like YAML.
		return r.stray()
	}
	return err
}

// gather takes lines for as long as they belong. Blank lines and comments always do.
func (d *yamlDocument) gather(belongs func(yamlLine) bool) (piece, error) {
	d.gathered = d.gathered[:0]
	start := d.in.line
	add := func(part []byte) bool {
		d.gathered = append(d.gathered, part...)
		return len(d.gathered) <= maxYAMLObject
	}
	next := d.in.peekLine()
	for ; len(next) > 0; next = d.in.peekLine() {
		if line := splitLine(next); !line.isEmpty() {
			if !belongs(line) {
				break
			}
			d.dangling = line.dangles()
		}
		if d.in.takeLine(add); len(d.gathered) > maxYAMLObject {
			return piece{}, &Problem{Line: start, What: fmt.Sprintf("an object is larger than %d MiB", maxYAMLObject>>20)}
		}
	}
	return piece{
		text: bytes.Clone(d.gathered), line: start, nextLine: d.in.line, openEnd: d.dangling && len(next) == 0,
		goesOn: bytes.HasSuffix(next, newline) || len(next) > 0 && isDecoration(bytes.TrimSpace(next)),
	}, nil
}

// hand gives use the piece's JSON. It waits for that while the document may yet turn out to be prose, and the reading go on from here.
func (d *yamlDocument) hand(p piece, use func(json []byte) error) error {
	if err := d.later(&d.converter, p, use); err != nil || d.meant {
		return err
	}
	return d.settle()
}

func (d *yamlDocument) flow() error {
	closed := false
	whole, err := d.gather(func(line yamlLine) bool {
		if closed || line.indent < d.indent {
			return false
		}
		first := len(bytes.TrimSpace(d.gathered)) == 0
		closed = line.indent == d.indent && line.text[0] == '}'
		return first || closed || line.indent > d.indent
	})
	if err != nil {
		return err
	}
	return d.hand(whole, func(document []byte) error { return d.jsonInMemory(document, 0) })
}

func (d *yamlDocument) sequence(indent int, each func(item []byte) error) error {
	for {
		if next := splitLine(d.in.peekLine()); next.indent != indent || !next.isItem() {
			return nil
		}
		item, err := d.gather(func(line yamlLine) bool { return len(d.gathered) == 0 || line.indent > indent })
		if err != nil {
			return err
		}
		if len(d.in.peek(1)) == 0 && d.lacksKind(d.top.early) { // The item may be a stump, and must not be judged.
			return item.cutOff(neverKind)
		}
		item.isItem = true
		err = d.hand(item, func(json []byte) error {
			d.report.OpenEnd = item.openEnd
			return each(json)
		})
		if err != nil {
			return err
		}
	}
}

// element takes one of a document that is a sequence.
func (d *yamlDocument) element(json []byte) error {
	found := d.report.Found
	err := d.jsonInMemory(json, 1)
	d.meant = d.meant || d.report.Found > found
	return err
}

func (d *yamlDocument) mapping() error {
	start := d.in.line
	last, err := d.fields()
	if next := splitLine(d.in.peekLine()); err == nil && next.indent == d.indent && next.opensItems() && !d.keys["items"] {
		if err := d.items(last); err != nil {
			return err
		}
		last, err = d.fields()
	}
	if err != nil {
		return err
	}
	return d.hand(last, func(fields []byte) error {
		d.addFields(fields)
		if err := d.checkWhole(last); err != nil {
			return err
		}
		d.at(start)
		if d.keys["items"] && !d.top.streamed { // They are in flow style, among the fields.
			return d.jsonInMemory(d.top.json(), 0)
		}
		return d.finish(&d.top)
	})
}

// fields gathers top-level fields up to the items or the end of the document.
func (d *yamlDocument) fields() (piece, error) {
	return d.gather(func(line yamlLine) bool {
		if line.indent != d.indent || line.isItem() {
			return line.indent >= d.indent
		}
		key := line.key()
		if key == "" || d.keys[key] || line.opensItems() {
			return false
		}
		d.keys[key] = true
		d.meant = d.meant || key == "apiVersion" || key == "kind" || key == "items" || key == "metadata"
		return true
	})
}

func (d *yamlDocument) addFields(object []byte) {
	if len(object) > len("{}") && object[0] == '{' {
		d.top.fields = append(append(d.top.fields, ','), object[1:len(object)-1]...)
	}
}

// items reads those of a list, once the fields before them are known.
func (d *yamlDocument) items(before piece) error {
	if err := d.hand(before, func(fields []byte) error { d.addFields(fields); return nil }); err != nil {
		return err
	}
	if err := d.settle(); err != nil {
		return err
	}
	d.keys["items"], d.meant = true, true
	d.top.startItems()
	if _, err := d.gather(func(yamlLine) bool { return len(d.gathered) == 0 }); err != nil {
		return err
	}
	first := splitLine(d.in.peekLine())
	if first.indent < d.indent {
		return nil
	}
	return d.sequence(first.indent, func(item []byte) (err error) {
		if item[0] != '{' {
			return d.stray()
		}
		if d.trimmed, err = trim.JSON(d.trimmed[:0], item); err != nil {
			return d.passTooDeep(err)
		}
		return d.item(&d.top, d.trimmed)
	})
}

const neverKind = "the list never reaches its kind"

// lacksKind reports whether a list has yet to give the kind that it should have.
func (d *yamlDocument) lacksKind(top Object) bool {
	return d.top.streamed && top.Name == "" && !strings.HasSuffix(top.Kind, "List") && (d.Type.Empty() || d.keys["apiVersion"])
}

// checkWhole looks for what YAML, having no closing bracket, can show of a missing end.
func (d *yamlDocument) checkWhole(last piece) error {
	top := identify(d.top.json())
	if d.lacksKind(top) {
		return last.cutOff(neverKind)
	}
	if !d.keys["apiVersion"] || last.goesOn {
		return nil
	}
	stored := top.UID != "" && top.ResourceVersion != ""
	switch kind := kinds.Name(top.APIVersion, top.Kind); {
	case top.Kind == "" && !d.keys["name"]: // A Helm chart has an apiVersion and a name.
		return last.cutOff("the last object has no kind")
	case kind == "Pod" && (top.Created != "" && !d.keys["spec"] || stored && !hasPhase(top.JSON)):
		return last.cutOff("the last Pod ends before its status.phase")
	case kind == "Node" && stored && !d.keys["status"]:
		return last.cutOff("the last Node ends before its status")
	}
	d.report.OpenEnd = last.openEnd
	return nil
}

func hasPhase(object []byte) bool {
	var pod struct{ Status struct{ Phase string } }
	_ = json.Unmarshal(object, &pod) // A field of the wrong type stays empty.
	return pod.Status.Phase != ""
}

func (p piece) cutOff(why string) error {
	return &Problem{Line: p.nextLine, What: "is cut off: " + why}
}
