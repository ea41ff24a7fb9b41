package document

import (
	"errors"

	"github.com/unstick-dev/unstick/internal/kube/trim"
)

// The YAML library takes most of the time, so it works on the next pieces while one is used. These bound how far ahead.
const (
	maxBacklog      = 32
	maxBacklogBytes = 1 << 20
)

// backlog holds the pieces that were read and are not yet used, in the order of the text.
type backlog struct {
	steps []step
	bytes int
}

type step struct {
	*draft
	document *converter
	use      func(json []byte) error
	// failure is the input's at the end of the piece. One that came later explains nothing about it.
	failure error
}

// later gives use the JSON of a piece once all earlier ones have been used. An error may be any of theirs.
func (r *reader) later(document *converter, p piece, use func(json []byte) error) error {
	r.backlog.steps = append(r.backlog.steps, step{startDraft(p), document, use, r.in.failure})
	r.backlog.bytes += len(p.text)
	return r.useWhile(func() bool { return len(r.backlog.steps) > maxBacklog || r.backlog.bytes > maxBacklogBytes })
}

// settle must come before whatever else adds to the report or the sink, or depends on them.
func (r *reader) settle() error {
	return r.useWhile(func() bool { return len(r.backlog.steps) > 0 })
}

func (r *reader) useWhile(needed func() bool) error {
	for needed() {
		oldest := r.backlog.steps[0]
		r.backlog.steps[0] = step{}
		r.backlog.steps, r.backlog.bytes = r.backlog.steps[1:], r.backlog.bytes-len(oldest.text)
		r.at(oldest.line)
		json, err := oldest.document.adopt(oldest.draft)
		if err == nil {
			err = oldest.use(json)
		}
		if errors.Is(err, trim.ErrTooDeep) {
			err = r.problem("%v", err)
		}
		if err != nil {
			r.backlog, r.in.failure = backlog{}, oldest.failure
			return err
		}
	}
	return nil
}

// draft is a piece that is being converted by itself, as if its document had no other.
type draft struct {
	piece
	alone converter
	json  []byte
	err   error
	done  chan struct{}
}

func startDraft(p piece) *draft {
	d := &draft{piece: p, alone: converter{copied: new(int64), out: make([]byte, 0, len(p.text))}, done: make(chan struct{})}
	go func() {
		defer close(d.done)
		d.json, d.err = d.alone.convert(p)
	}()
	return d
}

// adopt gives what convert would. Only anchors tie a piece to the rest of its document.
func (c *converter) adopt(d *draft) ([]byte, error) {
	<-d.done
	if len(c.anchors) > 0 || len(d.alone.anchors) > 0 {
		return c.convert(d.piece)
	}
	*c.copied += *d.alone.copied
	c.unparsed = d.alone.unparsed
	return d.json, d.err
}
