package kube

import (
	"context"
	"sync"

	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick-dev/unstick/internal/kube/kinds"
)

// pageSize is small for definitions, whose schemas run to a megabyte each and are all read before they are dropped.
func (r *Resource) pageSize() int64 {
	if r.name == kinds.Definition {
		return 25
	}
	return 500
}

// Position is where a list ended, and a watch goes on.
type Position struct {
	Version string
	objects int
}

// CanList asks for a single object.
func (r *Resource) CanList(ctx context.Context) error {
	first, err := r.page(ctx, 1, "")
	if err != nil {
		return err
	}
	return r.admit(first.remaining)
}

func (r *Resource) admit(objects int) error {
	if r.Admit == nil {
		return nil
	}
	return r.Admit(objects)
}

// List gives each object in turn, calls afterPage between pages, and returns where the list ended.
// The server prepares one page while the one before is being given.
func (r *Resource) List(ctx context.Context, each func(trimmed []byte) error, afterPage func()) (end Position, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for coming := r.ask(ctx, ""); ; {
		current, err := coming()
		if err == nil {
			err = r.admit(end.objects + current.remaining)
		}
		if err != nil {
			return end, err
		}
		if current.next != "" {
			coming = r.ask(ctx, current.next)
		}
		if err := current.each(func(object []byte) error {
			end.objects++
			return r.pass(object, each)
		}); err != nil {
			return end, err
		}
		afterPage()
		if current.next == "" {
			end.Version = current.version
			return end, r.admit(end.objects)
		}
	}
}

// ask starts a request, and gives the means to wait for its answer.
func (r *Resource) ask(ctx context.Context, next string) func() (page, error) {
	answer := sync.OnceValues(func() (page, error) { return r.page(ctx, r.pageSize(), next) })
	go answer() //nolint:errcheck // Whoever waits gets the error.
	return answer
}

func (r *Resource) page(ctx context.Context, limit int64, next string) (page, error) {
	ctx, cancel := context.WithTimeout(r.client.quiet(ctx), r.patience())
	defer cancel()
	// With no resource version the list is current, even from a server whose cache lags.
	answer, err := r.list(ctx, meta.ListOptions{Limit: limit, Continue: next, FieldSelector: r.selector})
	return answer, r.refusal(err)
}
