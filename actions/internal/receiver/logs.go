package receiver

import (
	"slices"

	"github.com/unstick-dev/unstick/internal/outline"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

const (
	maxLogLines = 10
	maxLogLine  = 300
)

// Log is the end of a container's log, or the zero value. With no lines, its heading says why.
type Log struct {
	Heading string
	Lines   []string
}

// newLog bounds a tail again, since it has come from another process.
func newLog(findings []schemas.Finding, tails map[schemas.Log]schemas.LogTail) Log {
	for _, f := range findings {
		if f.Log == nil {
			continue
		}
		if tail, fetched := tails[*f.Log]; fetched {
			log := Log{Heading: Line(outline.LogHeading(*f.Log, tail), maxLine)}
			for _, line := range tail.Lines[max(len(tail.Lines)-maxLogLines, 0):] {
				log.Lines = append(log.Lines, text.Clip(text.Indented(line), maxLogLine))
			}
			return log
		}
	}
	return Log{}
}

// shrink leaves out the oldest line beyond some, and with the last line the heading. It reports whether there was one.
func (l *Log) shrink(keep int) bool {
	switch {
	case len(l.Lines) > max(keep, 1):
		l.Lines = l.Lines[1:]
	case keep == 0 && l.Heading != "":
		*l = Log{}
	default:
		return false
	}
	return true
}

// logLines are the sections' logs as plain text that takes at most room bytes, where each line takes some more than its own.
func (v View) logLines(room, perLine int) (all []string) {
	for _, s := range v.Sections {
		for log := s.Log; log.Heading != ""; log.shrink(0) {
			lines, size := []string{"", log.Heading}, len(log.Heading)
			for _, line := range log.Lines {
				lines, size = append(lines, "  | "+line), size+len("  | ")+len(line)
			}
			if size += len(lines) * perLine; size <= room {
				all, room = slices.Concat(all, lines), room-size
				break
			}
		}
	}
	return all
}
