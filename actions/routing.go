package actions

import (
	"log/slog"
	"slices"
	"strings"

	"k8s.io/utils/clock"

	"github.com/unstick-dev/unstick/actions/internal/delivery"
	"github.com/unstick-dev/unstick/actions/internal/route"
	"github.com/unstick-dev/unstick/actions/internal/state"
	"github.com/unstick-dev/unstick/internal/bus/incidents"
	"github.com/unstick-dev/unstick/internal/config"
	"github.com/unstick-dev/unstick/internal/yamlfile"
	"github.com/unstick-dev/unstick/schemas"
)

// Routing is a worker's dispatchers, set up to be asked and never run.
type Routing struct{ dispatchers []*delivery.Dispatcher }

// NewRouting checks a configuration as New does, but lets secrets be missing or wrong.
func NewRouting(file *config.File) (*Routing, error) {
	lenient := *file
	lenient.Unset = slices.DeleteFunc(slices.Clone(file.Unset), func(p yamlfile.Problem) bool {
		return !strings.HasPrefix(p.Message, "routes") && !strings.HasPrefix(p.Message, "silences")
	})
	dispatchers, err := newDispatchers(Options{
		Config: &lenient, Clock: clock.RealClock{}, Log: slog.New(slog.DiscardHandler),
		Print: func(incidents.Event) error { return nil }, withoutSecrets: true,
	})
	return &Routing{dispatchers}, err
}

// declaration lets declaredRouting make the worker's routing again.
func (w *Worker) declaration() state.Declaration {
	declared := state.Declaration{Owners: w.options.Config.Owners(), Routes: w.options.Config.Routes, Silences: w.options.Config.Silences}
	for _, l := range w.dispatchers {
		declared.Receivers = append(declared.Receivers, state.DeclaredReceiver{
			Name: l.Name, Destination: l.Destination, Place: l.Place, Teams: l.Teams, StormLimit: l.Pacing.Storm.Limit,
		})
	}
	return declared
}

// declaredRouting gives that of a pipeline's workers, or nil if none has declared it.
func declaredRouting(declared state.Declaration) (*Routing, error) {
	if len(declared.Receivers) == 0 {
		return nil, nil
	}
	file := &config.File{Config: schemas.Config{Receivers: map[string]schemas.Receiver{}, Routes: declared.Routes, Silences: declared.Silences}}
	var dispatchers []*delivery.Dispatcher
	for _, r := range declared.Receivers {
		file.Receivers[config.Original(r.Name)] = nil
		l := &delivery.Dispatcher{
			Name: r.Name, Type: receiverTypes()[delivery.TypeOf(r.Destination)], Destination: r.Destination, Place: r.Place, Teams: r.Teams, Owners: declared.Owners,
		}
		l.Pacing.Storm.Limit = r.StormLimit
		dispatchers = append(dispatchers, l)
	}
	routes, problems := route.Compile(file)
	for _, l := range dispatchers {
		l.Routes, l.All = routes, dispatchers
	}
	return &Routing{dispatchers}, problems.Err()
}
