package logs

import (
	"context"
	"slices"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/bus/tails"
	"github.com/unstick-dev/unstick/schemas"
)

// A tail is kept for long enough to serve an incident's receivers, and a storm of incidents cannot become one of requests.
const (
	keepFor        = time.Minute
	readsPerSecond = 1
	readsInBurst   = 20
	maxKept        = readsInBurst + readsPerSecond*int(keepFor/time.Second)
)

// Shared gives the namespaces whose logs a collector shares. One that keeps to a namespace shares no other.
func Shared(settings schemas.LogsConfig, keptTo string) []string {
	if keptTo == "" {
		return settings.Namespaces
	} else if covers(settings.Namespaces, keptTo) {
		return []string{keptTo}
	}
	return nil
}

func covers(namespaces []string, name string) bool {
	return slices.Contains(namespaces, name) || slices.Contains(namespaces, schemas.AllNamespaces)
}

// ServerOptions say which logs a cluster shares.
type ServerOptions struct {
	Kubernetes *rest.Config
	Cluster    string
	// Namespaces are names, or "*" for all. With none, the server does nothing.
	Namespaces []string
	Clock      clock.PassiveClock
}

// Server gives tails to the action workers. It stores nothing.
type Server struct {
	options ServerOptions
	reader  *Reader
	kept    *cache.LRUExpireCache
	reads   *rate.Limiter
}

// NewServer makes no request.
func NewServer(options ServerOptions) (s *Server, err error) {
	s = &Server{options: options}
	if len(options.Namespaces) > 0 {
		s.kept, s.reads = cache.NewLRUExpireCacheWithClock(maxKept, options.Clock), rate.NewLimiter(readsPerSecond, readsInBurst)
		s.reader, err = NewReader(options.Kubernetes)
	}
	return s, err
}

// Run answers until the context ends.
func (s *Server) Run(ctx context.Context, b *bus.Bus) {
	if s.reader == nil {
		return
	}
	defer s.reader.Close()
	b.Retry(ctx, "serving logs", func(ctx context.Context) error { return tails.Serve(ctx, b, s.options.Cluster, s.answer) })
}

// Ready is always true, since nothing waits for logs.
func (*Server) Ready() bool { return true }

func (s *Server) answer(ctx context.Context, log schemas.Log) *schemas.LogTail {
	if !covers(s.options.Namespaces, log.Pod.Namespace) {
		return nil
	}
	log.Tail = nil
	if tail, found := s.kept.Get(log); found {
		return tail.(*schemas.LogTail)
	}
	if !s.reads.AllowN(s.options.Clock.Now(), 1) {
		return &schemas.LogTail{Problem: "too many logs were asked for at once"}
	}
	// A failure is kept too, so that a kubelet that hangs holds up one delivery and not each.
	tail := new(s.reader.tail(ctx, log))
	s.kept.Add(log, tail, keepFor)
	return tail
}
