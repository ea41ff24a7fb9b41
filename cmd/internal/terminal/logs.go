package terminal

import (
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/unstick-dev/unstick/internal/outline"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

// Attended reports whether a stream is a terminal.
func Attended(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// logTail writes the tail that one of some like findings has, or else why none has one.
func (p *Printer) logTail(findings []schemas.Finding, margin string) {
	var shown *schemas.Log
	for _, f := range findings {
		if f.Log != nil && f.Log.Tail != nil && (shown == nil || shown.Tail.Problem != "" && f.Log.Tail.Problem == "") {
			shown = f.Log
		}
	}
	if shown == nil {
		return
	}
	p.paragraph(margin, "- ", p.plain, outline.LogHeading(*shown, *shown.Tail))
	for _, line := range shown.Tail.Lines {
		line = text.Indented(line)
		p.paragraph(margin+p.dim.Render("  ┃ "), line[:len(line)-len(strings.TrimLeft(line, " "))], p.plain, line)
	}
}
