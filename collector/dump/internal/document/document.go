// Package document picks Kubernetes objects out of a text: JSON or YAML, alone
// or in lists, with prompts, fences and pod logs between them. It holds a few
// objects at a time, and its errors never quote the text, which may hold Secrets.
package document

import (
	"bytes"
	"cmp"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// docs/reference/limits.md states these limits.
const (
	maxJSONObject = 32 << 20 // Indenting makes an object several times larger than it is in the cluster.
	maxYAMLObject = 16 << 20
	maxStrays     = 100_000
	maxListDepth  = 4
	// MaxObjects is the most that one dump may hold.
	MaxObjects = 3_000_000
)

// Sink receives what a text holds.
type Sink interface {
	// Object gets a trimmed object, valid during the call.
	Object(Object) error
	// List hears of each list of one kind, even an empty one.
	List(kind string)
	ServerVersion(version string)
}

// Options say what is known of a text beforehand.
type Options struct {
	// Type is that of objects which give none. It may be the zero value.
	Type schema.GroupVersionKind
	// Version says that a bare version is the server's.
	Version bool
	// Wary gives up on a text that does not open with a document.
	Wary bool
}

// Report says what else a text held.
type Report struct {
	// Found counts objects, lists and versions.
	Found int
	// Kubernetes is whether the text, even if broken, was plainly meant to hold objects.
	Kubernetes bool
	// Strays counts the lines and documents that were passed over, other than prompts, fences and logs.
	Strays     int
	FirstStray int
	// Resembles names the output of kubectl that the strays look like, if any.
	Resembles string
	// ErrorLine is where kubectl first reported an error, or 0.
	ErrorLine int
	// DeepLine is where an object was passed over for being nested too deeply, or 0.
	DeepLine int
	// Untyped is whether something that came from a cluster was passed over, because it lacks a kind or has another form.
	Untyped bool
	// OpenEnd is whether the text is YAML that ends where a value could follow.
	OpenEnd bool
}

// Problem is a fault in the text itself.
type Problem struct {
	Line int
	What string
	// Forged says that objects which were handed on may be what a pod printed.
	Forged bool
}

func (p *Problem) Error() string { return fmt.Sprintf("line %d: %s", p.Line, p.What) }

// Parser reads the texts of one dump in turn. The zero value is ready.
type Parser struct {
	buffer      []byte
	pieceBuffer []byte
	decoder     jsontext.Decoder
	// aliasBytes is what YAML aliases have copied, less what the text has earned them.
	aliasBytes int64
}

// reader is the state of one text.
type reader struct {
	*Parser
	Options
	in          *input
	sink        Sink
	report      Report
	decorations int
	// line gives the place of the object in hand, which in JSON takes work to find.
	line    func() int
	trimmed []byte
	typed   []byte
	logs    []skippedLog
	ends    *logEnds
	backlog backlog
}

// Parse reads a text to its end. The report is good even with an error.
func (p *Parser) Parse(text io.Reader, options Options, sink Sink) (Report, error) {
	if p.buffer == nil {
		p.buffer = make([]byte, 0, 2*window)
	}
	ends := &logEnds{count: map[string]int{}}
	r := reader{Parser: p, Options: options, ends: ends, in: &input{from: io.TeeReader(text, ends), buffer: p.buffer, line: 1}, sink: sink}
	// Zero bytes do not hide what a file was meant as, so that one in a folder is not passed over in silence.
	meant := namesKubernetes.Match(bytes.ReplaceAll(r.in.peek(2048), zeroByte, nil))
	err := r.documents()
	// What is wrong with the pieces that wait comes earlier in the text.
	err = cmp.Or(r.settle(), err)
	// A log that ends twice also explains why what follows it is broken.
	if forged := r.checkLogs(); forged != nil {
		err = forged
	}
	r.report.Kubernetes = meant || r.report.Found > 0
	if r.in.failure != nil { // It explains whatever seemed wrong with the text.
		err = r.in.failure
	}
	return r.report, err
}

func (r *reader) documents() error {
	if bytes.Contains(r.in.peek(512), zeroByte) {
		return &Problem{Line: 1, What: "is neither text nor a gzip, bzip2, xz, zstd, tar or zip file; if it is UTF-16 with no byte-order mark, save it as UTF-8"}
	}
	for r.in.skipBlankLines() {
		line, number := r.in.peekLine(), r.in.line
		content := bytes.TrimSpace(line)
		isJSON := r.startsJSON(content)
		if isJSON || !startsYAML(line) && !isDecoration(content) {
			if err := r.settle(); err != nil {
				return err
			}
		}
		var err error
		switch {
		case isJSON:
			err = r.json()
		case bytes.HasPrefix(content, []byte(logStart)):
			err = r.skipLog(content)
		case bytes.HasPrefix(line, []byte("--- {")):
			r.in.skip(len("--- "))
		case startsYAML(line):
			err = r.yaml()
		case isDecoration(content):
			err = r.skipDecoration()
		case r.Wary && r.report.Found == 0:
			return nil
		default:
			err = r.strayLine(line, number)
			r.in.skipLine()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) problem(format string, args ...any) error {
	return &Problem{Line: r.line(), What: fmt.Sprintf(format, args...)}
}

func (r *reader) at(line int) { r.line = func() int { return line } }
