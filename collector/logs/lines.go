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
// before the text, lines of nothing but base64 with the short one that ends them, and PEM in base64 within a line.
var keyRemains = sync.OnceValue(func() *regexp.Regexp {
	const digit = `[A-Za-z0-9+/]`
	const long, short = ` *` + digit + `{60,}=*$`, ` *(?:` + digit + `{2}[A-Za-z0-9+/=]{2})+$`
	return regexp.MustCompile(`(?s:\A.*-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----)|(?m:^` + long + `(?:\n` + long + `)*(?:\n` + short + `)?)|LS0tLS1CRUdJTi` + digit + `*=*`)
})

// lastLines scrubs after colours are gone, which could split a name from its value, and before anything is cut, which could disguise a credential.
func lastLines(printed string) []string {
	var plain strings.Builder
	// A progress bar ends its lines with a carriage return, and what went wrong comes after them all.
	for line := range strings.FieldsFuncSeq(printed, func(r rune) bool { return r == '\n' || r == '\r' }) {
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
