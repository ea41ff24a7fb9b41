package remediation

import (
	"context"
	"log/slog"
	"sync/atomic"

	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/unstick-dev/unstick/actions/remediation/internal/cluster"
	"github.com/unstick-dev/unstick/actions/remediation/internal/policy"
	"github.com/unstick-dev/unstick/actions/remediation/internal/remediator"
	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/config"
)

// Options say what a Remediator or a Fixer runs with.
type Options struct {
	Config *config.File
	// Rules names the built-in and file rules, which alone can trigger an automatic remedy.
	Rules []string
	// Abandons gives what the packs say is lost with a finalizer. It may be nil.
	Abandons func(finalizer string) string
	// Cluster names the cluster. A remediator without one has nothing to do.
	Cluster string
	// Kubernetes may be nil for a remediator that is allowed nothing.
	Kubernetes *rest.Config
	Clock      clock.WithTicker
	Log        *slog.Logger
}

// Remediator is the only role that writes to Kubernetes. Any number can run: one leads each cluster.
type Remediator struct {
	options remediator.Options
	ready   atomic.Bool
}

// New checks the configuration. It does not contact the cluster.
func New(options Options) (*Remediator, error) {
	p, err := policy.Load(options.Config, options.Rules)
	if err != nil {
		return nil, err
	}
	p.Abandons = options.Abandons
	r := &Remediator{}
	r.options = remediator.Options{Name: options.Cluster, Policy: p, Clock: options.Clock, Log: options.Log, CaughtUp: func() { r.ready.Store(true) }}
	if len(p.Grants) > 0 {
		r.options.Cluster, err = cluster.Connect(options.Kubernetes)
	}
	return r, err
}

// Run works until the context ends, and outlasts outages of NATS and of the cluster.
func (r *Remediator) Run(ctx context.Context, b *bus.Bus) {
	if r.options.Name == "" {
		r.ready.Store(true)
		<-ctx.Done()
		return
	}
	b.Lead(ctx, bus.Leader{
		Name: bus.Key("remediator", r.options.Name), Standby: r.options.CaughtUp,
		Work: func(ctx context.Context) error { return remediator.Run(ctx, b, r.options) },
	})
}

// Ready reports whether it has caught up, or stands by.
func (r *Remediator) Ready() bool { return r.ready.Load() }
