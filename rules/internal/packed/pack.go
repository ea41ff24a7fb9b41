// Package packed holds JSON in a compact form whose fields can be read without
// decoding the rest. A pod takes about two fifths of the bytes of its JSON and has no
// pointers for the garbage collector to follow. The form lives only in memory.
package packed

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// A value is a tag and what the tag announces.
const (
	tagNull  = iota // nothing
	tagFalse        // nothing
	tagTrue         // nothing
	// These have one byte of length.
	tagNumber // the JSON text
	tagString // the text
	tagList   // the items
	tagMap    // keys and values in turn
	// These have three.
	tagLongString
	tagLongList
	tagLongMap
	tagWord // and above: the word whose index is the tag minus tagWord

	toLong = tagLongString - tagString
)

const (
	maxSize  = 1<<24 - 1
	maxDepth = 200
)

var errTooLarge = errors.New("the value is larger than 16 MiB")

// Packer turns JSON into Values. Reusing one saves its buffer.
//
// It reads the JSON itself. Every change in a cluster passes through here, and
// a general tokenizer cost more than evaluating all the rules.
type Packer struct {
	in  []byte
	at  int
	out []byte
}

// Pack converts one JSON value.
func (p *Packer) Pack(data []byte) (Value, error) {
	p.in, p.at, p.out = data, 0, p.out[:0]
	err := p.value(maxDepth)
	p.peek()
	switch p.in = nil; {
	case err != nil:
		return "", err
	case p.at < len(data):
		return "", errors.New("more follows the JSON value")
	case len(p.out) > maxSize:
		return "", errTooLarge
	}
	return Value(p.out), nil
}

func (p *Packer) malformed() error { return fmt.Errorf("malformed JSON at byte %d", p.at) }

// peek gives the next byte that is not white space, or 0 at the end.
func (p *Packer) peek() byte {
	for ; p.at < len(p.in); p.at++ {
		if c := p.in[p.at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (p *Packer) skip(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.at++
	return true
}

func (p *Packer) value(depth int) error {
	switch p.peek() {
	case '"':
		return p.text()
	case '{':
		return p.container(tagMap, '}', depth)
	case '[':
		return p.container(tagList, ']', depth)
	case 'n':
		return p.literal("null", tagNull)
	case 'f':
		return p.literal("false", tagFalse)
	case 't':
		return p.literal("true", tagTrue)
	}
	return p.number()
}

func (p *Packer) container(tag, end byte, depth int) error {
	if depth == 0 {
		return errors.New("the value nests deeper than 200 levels")
	}
	header := p.open(tag)
	for p.at++; !p.skip(end); {
		if len(p.out) > header+2 && !p.skip(',') {
			return p.malformed()
		}
		if tag == tagMap && (p.peek() != '"' || p.text() != nil || !p.skip(':')) {
			return p.malformed()
		}
		if err := p.value(depth - 1); err != nil {
			return err
		}
	}
	return p.close(header)
}

// open starts a value whose length close fills in.
func (p *Packer) open(tag byte) (header int) {
	p.out = append(p.out, tag, 0)
	return len(p.out) - 2
}

func (p *Packer) close(header int) error {
	size := len(p.out) - header - 2
	if p.out[header+1] = byte(size); size > maxSize {
		return errTooLarge
	} else if size > math.MaxUint8 {
		p.out[header] += toLong
		p.out = slices.Insert(p.out, header+2, byte(size>>8), byte(size>>16))
	}
	return nil
}
