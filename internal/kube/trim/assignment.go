package trim

import (
	"bytes"
	"slices"
)

// withoutAssignments hides the values of credentials that a text names: in a query, a connection string, a flag, JSON or YAML.
func withoutAssignments(text []byte) []byte {
	h := hider{text: text}
	for i := 1; i < len(text); i++ {
		if text[i] != '=' && text[i] != ':' {
			continue
		}
		// A look at the value's start comes first, or a text of nothing but names would take quadratic time.
		const glance = 128
		if from, to := secretValue(text[:min(i+glance, len(text))], i); to <= from {
			continue
		}
		if from, to := secretValue(text, i); to > from {
			h.hide(from, to)
			i = to - 1
		}
	}
	return h.result()
}

// secretValue finds the value that follows the = or : at a place, if it is a credential.
func secretValue(text []byte, sign int) (from, to int) {
	unspaced := bytes.TrimRight(text[:sign], " ")
	before := bytes.TrimRight(unspaced, `"'\`)
	// Ruby and PHP print a map with arrows.
	arrow := bytes.HasPrefix(text[sign:], []byte("=>"))
	if arrow {
		before = bytes.TrimSuffix(before, []byte("]"))
	}
	start := len(before)
	for start > 0 && isNameByte(before[start-1]) {
		start--
	}
	name, quotedName := before[start:], len(before) < len(unspaced)
	spaced := len(unspaced) < sign
	before = before[:start]
	// JSON inside a text has its & escaped.
	name, inQuery := bytes.CutPrefix(name, []byte("u0026"))
	inQuery = text[sign] == '=' && !spaced && (inQuery || hasAnySuffix(before, "?", "&", "&amp;"))
	kind := secrecyOf(name)
	if inQuery && (kind != public || isSecretParameter(name)) {
		return sign + 1, sign + 1 + wordLength(text[sign+1:], "&#")
	}
	if text[sign] == '=' && kind != public && bytes.Contains(name, []byte("SECRET")) {
		kind = secret // A variable holds the secret itself more often than its name.
	}

	if from = sign + 1; arrow {
		from++
	}
	if (text[sign] == ':' || spaced || arrow) && bytes.HasPrefix(text[from:], []byte(" ")) {
		from++
	}
	switch {
	case kind == public, spaced && (from == sign+1 || text[sign] == ':' && !quotedName):
		return 0, 0
	case text[sign] == ':' && !quotedName && from == sign+1 && hasAnySuffix(before, "/", ":", `image "`):
		return 0, 0 // An image and its tag, a host and its port, or a service account.
	}
	quote := openingQuote(text[from:])
	from += len(quote)
	if to = from + wordLength(text[from:], ";"); quote != "" {
		to = from + quotedLength(text[from:], quote)
	}
	value := text[from:to]
	if !kind.hides(value) || isFlag(value) {
		return 0, 0
	}
	if text[sign] == '=' || quotedName && quote != "" {
		return from, to
	}
	// After a colon there mostly follows a sentence, as in "invalid token: expired", or the rest of a name.
	indent := bytes.TrimRight(before, " -")
	ownLine := (hasAnySuffix(indent, "\n") || len(indent) == 0 && to < len(text)) && from > sign+1 && (quote != "" || to == len(text) || text[to] == '\n')
	isPath := bytes.HasPrefix(value, []byte("/")) && !looksGenerated(value)
	if ownLine && quote == "" && slices.Contains([]string{"|", "|-", "|+", ">", ">-", ">+"}, string(value)) {
		return from, to + blockLength(text[to:], len(before)-len(indent))
	}
	if ownLine || kind == password && (quote != "" || hasDigitAndLetter(value) && !isPath) || kind == secret && looksGenerated(value) {
		return from, to
	}
	return 0, 0
}

// blockLength measures the lines of a YAML block, which are indented further than its name.
func blockLength(text []byte, indent int) (length int) {
	read := 0
	for line := range bytes.Lines(text) {
		if read += len(line); len(bytes.TrimSpace(line)) == 0 {
			continue
		} else if len(line)-len(bytes.TrimLeft(line, " ")) <= indent {
			break
		}
		length = len(bytes.TrimSuffix(text[:read], []byte("\n")))
	}
	return length
}

// isFlag recognises a value that only says whether there is a credential.
func isFlag(value []byte) bool {
	return slices.Contains([]string{"true", "false", "True", "False", "null", "nil", "<nil>", "YES", "NO"}, string(value))
}

func isNameByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '-' || c == '.'
}

// isSecretParameter knows the names that are a credential only in a URL's query.
func isSecretParameter(name []byte) bool {
	isName := func(whole string) bool { return bytes.EqualFold(name, []byte(whole)) }
	return slices.ContainsFunc([]string{"sig", "key", "code", "auth", "pass", "jwt", "sas"}, isName) ||
		endsWith(name, "signature") || endsWith(name, "credential") || endsWith(name, "accesskeyid")
}

// openingQuote gives the quote that a text starts with, which is escaped if the text was quoted again.
func openingQuote(text []byte) string {
	for _, quote := range []string{`"`, `'`, `\"`} {
		if bytes.HasPrefix(text, []byte(quote)) {
			return quote
		}
	}
	return ""
}

// quotedLength measures up to the closing quote, or the end of a line that was cut.
func quotedLength(text []byte, quote string) int {
	for i := 0; i < len(text); i++ {
		if text[i] == '\n' || bytes.HasPrefix(text[i:], []byte(quote)) {
			return i
		} else if text[i] == '\\' {
			i++
		}
	}
	return len(text)
}

// wordLength measures up to white space, a quote or one of the ends, less the punctuation of a sentence.
func wordLength(text []byte, ends string) int {
	for i, c := range text {
		if c <= ' ' || c == '"' || c == '\'' || c == ends[0] || c == ends[len(ends)-1] || c == '\\' && bytes.HasPrefix(text[i:], []byte(`\u0026`)) {
			text = text[:i]
			break
		}
	}
	return len(bytes.TrimRight(text, `,:)]}\`))
}
