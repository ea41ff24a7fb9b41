package packed

import (
	"encoding/json"
	"errors"
	"math"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// plain marks the bytes that stand for themselves in a JSON string.
var plain = func() (table [256]bool) {
	for c := ' '; c <= math.MaxUint8; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

func (p *Packer) text() error {
	rest, size := p.in[p.at+1:], 0
	for size < len(rest) && plain[rest[size]] {
		size++
	}
	if size == len(rest) || rest[size] != '"' {
		return p.escapedText()
	}
	p.at += size + 2
	return p.appendText(rest[:size])
}

// escapedText leaves the rare and subtle cases to the libraries.
func (p *Packer) escapedText() error {
	end := p.at + 1
	for ; end < len(p.in) && p.in[end] != '"'; end++ {
		if p.in[end] == '\\' {
			end++
		}
	}
	quoted := p.in[p.at:min(end+1, len(p.in))]
	if !json.Valid(quoted) {
		return p.malformed()
	}
	p.at += len(quoted)
	// What is left to fail is broken UTF-8, which this replaces.
	text, _ := jsontext.AppendUnquote(nil, quoted)
	return p.appendText(text)
}

func (p *Packer) appendText(text []byte) error {
	if tag := tagOfWord(text); tag != 0 {
		p.out = append(p.out, tag)
		return nil
	}
	header := p.open(tagString)
	p.out = append(p.out, text...)
	return p.close(header)
}

func (p *Packer) literal(written string, tag byte) error {
	if string(p.in[p.at:min(p.at+len(written), len(p.in))]) != written {
		return p.malformed()
	}
	p.at, p.out = p.at+len(written), append(p.out, tag)
	return nil
}

func (p *Packer) number() error {
	end, whole := p.at, true
	for ; end < len(p.in); end++ {
		if c := p.in[end]; c < '0' || c > '9' {
			if strings.IndexByte("+-.eE", c) < 0 {
				break
			}
			whole = false
		}
	}
	written := p.in[p.at:end]
	if plainly := whole && (len(written) == 1 || len(written) > 1 && written[0] != '0'); !plainly && !json.Valid(written) {
		return p.malformed()
	}
	if len(written) > math.MaxUint8 {
		return errors.New("a number has more than 255 digits")
	}
	p.at, p.out = end, append(append(p.out, tagNumber, byte(len(written))), written...)
	return nil
}
