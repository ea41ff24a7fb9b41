package document

import (
	"bytes"
	"fmt"
	"regexp"
)

const (
	logStart = "==== START logs for container "
	logEnd   = "==== END logs for container "
	// endSpace is how much white space may follow the line that ends a log, as when it is copied from a terminal.
	endSpace = 512
)

var (
	namesKubernetes = regexp.MustCompile(`(?s)\bapiVersion"?:.*\b(kind|items)"?:|\bkind"?:.*\b(apiVersion|metadata)"?:|\bmetadata"?:.*\b(resourceVersion|creationTimestamp)"?:`)

	prompt       = regexp.MustCompile(`(^|[\s/$#>%])(kubectl|oc|k|cat)(\.exe)? |[$#>%❯]$`)
	jsonFragment = regexp.MustCompile(`^("[^"]*" ?:|[\]}],?$|,)`)
	kubectlError = regexp.MustCompile(`^(Error from server|error: |Unable to connect to the server|The connection to the server )`)
	describe     = regexp.MustCompile(`^Name:\s+\S`)
	table        = regexp.MustCompile(`^(NAME|NAMESPACE|LAST SEEN)\s+[A-Z]`)
)

// isDecoration recognises what commonly surrounds a dump and says nothing about it.
func isDecoration(line []byte) bool {
	for _, prefix := range []string{"#", "---", "...", "```", "~~~", "%YAML", "%TAG", "Cluster info dumped to ", "Warning: "} {
		if bytes.HasPrefix(line, []byte(prefix)) {
			return true
		}
	}
	return string(line) == "null" || len(line) < 1024 && !jsonFragment.Match(line) && !kubectlError.Match(line) && prompt.Match(line)
}

// skipDecoration allows a few such lines for each object, as in a file of "---" documents with comments.
func (r *reader) skipDecoration() error {
	tooMany := func() bool { return r.decorations > maxStrays+10*r.report.Found }
	r.decorations++
	if err := r.useWhile(func() bool { return tooMany() && len(r.backlog.steps) > 0 }); err != nil {
		return err
	}
	if tooMany() {
		return &Problem{Line: r.in.line, What: fmt.Sprintf("more than %d lines are not Kubernetes objects", maxStrays)}
	}
	r.in.skipLine()
	return nil
}

func (r *reader) strayLine(line []byte, number int) error {
	r.at(number)
	line = upTo(line, 256)
	switch {
	case describe.Match(line):
		r.report.Resembles = "the output of kubectl describe"
	case r.report.Resembles != "":
	case table.Match(line):
		r.report.Resembles = "a table"
	case kubectlError.Match(line):
		if r.report.ErrorLine == 0 {
			r.report.ErrorLine = number
		}
		return nil
	case jsonFragment.Match(bytes.TrimSpace(line)):
		return r.problem("is cut off: this is the middle of a JSON document whose beginning is missing")
	}
	return r.stray()
}

// stray counts a line or document that is passed over.
func (r *reader) stray() error {
	if r.report.Strays++; r.report.Strays == 1 {
		r.report.FirstStray = r.line()
	}
	if r.report.Strays > maxStrays {
		return r.problem("more than %d lines or documents are not Kubernetes objects", maxStrays)
	}
	return nil
}

// skipLog passes over one container's log in the output of kubectl cluster-info dump.
func (r *reader) skipLog(start []byte) error {
	r.at(r.in.line)
	end := append([]byte(logEnd), start[len(logStart):]...)
	var tail []byte // A log need not end its last line, so the marker may follow any amount of text.
	keepTail := func(piece []byte) bool {
		tail = append(tail[max(len(tail)-len(end)-endSpace, 0):], piece...)
		return true
	}
	for len(r.in.peek(1)) > 0 {
		tail = tail[:0]
		r.in.takeLine(keepTail)
		// With more space after it, a line would end the log here and not be counted as doing so.
		if bytes.HasSuffix(bytes.TrimSpace(tail[max(len(tail)-len(end)-endSpace, 0):]), end) {
			r.logs = append(r.logs, skippedLog{r.line(), string(end)})
			return nil
		}
	}
	return r.problem("is cut off: the log that starts here never ends")
}
