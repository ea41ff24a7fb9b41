package logs

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"

	"github.com/unstick-dev/unstick/internal/kube/trim"
	"github.com/unstick-dev/unstick/internal/text"
)

// What a tail holds at most.
const (
	maxLines     = 20
	maxLineBytes = 300
)

// keyRemains matches what the scrubber cannot know for a key: the rest of one that began
// before the text, a line of nothing but base64, and PEM in base64 within a line.
var keyRemains = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s:\A.*-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----)|(?m:^ *[A-Za-z0-9+/]{60,}=*$)|LS0tLS1CRUdJTi[A-Za-z0-9+/=]*`)
})

// lastLines scrubs after colours are gone, which could split a name from its value, and before anything is cut, which could disguise a credential.
func lastLines(printed string) []string {
	var plain strings.Builder
	for line := range strings.Lines(printed) {
		if line = text.Indented(ansi.Strip(strings.ToValidUTF8(line, "\uFFFD"))); line != "" {
			plain.WriteString("\n" + line)
		}
	}
	scrubbed := keyRemains().ReplaceAllString(trim.Text(plain.String()+"\n"), "…")
	lines := strings.FieldsFunc(scrubbed, func(r rune) bool { return r == '\n' })
	lines = slices.Clone(lines[max(len(lines)-maxLines, 0):])
	for n, line := range lines {
		// A copy does not keep all that was read alive.
		lines[n] = strings.Clone(text.Clip(line, maxLineBytes))
	}
	return lines
}
