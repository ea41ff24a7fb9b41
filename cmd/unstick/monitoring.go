package main

import (
	"context"
	"slices"

	"k8s.io/utils/clock"

	"github.com/unstick-dev/unstick/actions"
	"github.com/unstick-dev/unstick/actions/remediation"
	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/metrics"
	"github.com/unstick-dev/unstick/internal/metrics/reading"
	"github.com/unstick-dev/unstick/rules"
	"github.com/unstick-dev/unstick/schemas"
)

// observe says where the metrics come from. Each role reads only what it may read anyway.
func (p *process) observe(b *bus.Bus, readiness map[string]func() bool) metrics.Sources {
	r := p.reloader
	sources := metrics.Sources{
		Version: buildVersion(), Connected: b.Connected, Roles: readiness, Clock: p.clock, Log: p.log,
		Reloaded: func() (bool, bool) { return !r.failed.Load(), r.restart.Load() },
	}
	if worker, has := p.roles["rules"].(*rules.Worker); has {
		sources.Clusters = worker.Progress
	}
	// The console is still there when the action workers have scaled to none.
	if slices.Contains(p.flags.roles, "actions") || slices.Contains(p.flags.roles, "console") {
		sources.Streams = b.Usage
		queues := &actions.Queues{Bus: b}
		sources.Queues = func(ctx context.Context) ([]reading.Queue, error) { return queues.Read(ctx, r.inForce.Load()) }
		sources.Proposals = func(ctx context.Context) ([]schemas.Proposal, error) {
			desk, err := remediation.OpenDesk(ctx, b, p.clock)
			if err != nil {
				return nil, err
			}
			return desk.Proposals(ctx, "", "")
		}
	}
	return sources
}

// switchRole calls the dead man's switch. It runs like a role, but nothing waits for it.
type switchRole struct {
	*metrics.Switch
	// sources are filled in before it runs.
	sources *metrics.Sources
	clock   clock.WithTicker
}

func (p *process) newSwitch(context.Context) (role, error) {
	s, err := metrics.NewSwitch(p.sources.Config)
	return switchRole{s, p.observed, p.clock}, err
}

func (s switchRole) Run(ctx context.Context, _ *bus.Bus) { s.Switch.Run(ctx, *s.sources, s.clock) }

func (switchRole) Ready() bool { return true }
