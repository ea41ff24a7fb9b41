package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/unstick-dev/unstick/actions/internal/delivery"
	"github.com/unstick-dev/unstick/actions/internal/receiver"
	"github.com/unstick-dev/unstick/actions/internal/route"
	"github.com/unstick-dev/unstick/internal/bus/incidents"
	"github.com/unstick-dev/unstick/internal/config"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/internal/yamlfile"
)

const (
	// printerName is not a valid name, so no configured receiver inherits what was printed.
	printerName = "(output)"
	// parallel is how many incidents a worker delivers to one receiver at once.
	parallel = 4
)

var receiverName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)

func newDispatchers(options Options) ([]*delivery.Dispatcher, error) {
	file := options.Config
	routes, problems := route.Compile(file)
	var dispatchers []*delivery.Dispatcher
	for _, name := range slices.Sorted(maps.Keys(file.Receivers)) {
		for _, settings := range file.Copies(name) {
			l, wrong := newDispatcher(options, name, settings)
			dispatchers, problems = append(dispatchers, l), append(problems, wrong...)
		}
	}
	problems = append(problems, checkLogReceivers(file)...)
	if err := file.Err(config.Besides(file.Unset, problems)); err != nil {
		return nil, err
	}
	if len(dispatchers) == 0 {
		if options.Print == nil {
			return nil, errors.New("there are no receivers; add one under receivers in the configuration")
		}
		dispatchers = append(dispatchers, &delivery.Dispatcher{Name: printerName, Receiver: printer(options.Print), Parallel: 1, Redact: func(s string) string { return s }})
	}
	for _, l := range dispatchers {
		l.Console, l.Owners = file.Console.ExternalURL, file.Owners()
		l.Routing = receiver.Stamp([]any{file.Routes, file.Silences, l.Teams, l.Owners})
		l.Logs = slices.Contains(file.Logs.Receivers, config.Original(l.Name))
		l.Routes, l.All, l.Clock, l.Log = routes, dispatchers, options.Clock, options.Log.With("receiver", l.Name)
	}
	return dispatchers, nil
}

func newDispatcher(options Options, name string, settings config.Copy) (*delivery.Dispatcher, yamlfile.Problems) {
	source := options.Config.Source.Get("receivers", name)
	if !receiverName.MatchString(name) {
		return nil, yamlfile.Problems{source.KeyProblem("this cannot name a receiver", "use up to 63 letters, digits and . _ -")}
	}
	types, given := receiverTypes(), source.Get("type")
	receiverType, known := types[given.Text()]
	if !known {
		message := fmt.Sprintf("%s: %q is not a type of receiver", given.Path(), given.Text())
		if !given.Exists() {
			message = given.Path() + " is required"
		}
		return nil, yamlfile.Problems{given.Problem(message, text.Hint(given.Text(), slices.Collect(maps.Keys(types))))}
	}
	setup := receiver.NewSetup(options.Config, settings, receiverType.Pacing, options.Clock, options.Log)
	receiver := receiverType.New(setup)
	l := &delivery.Dispatcher{Name: settings.Name, Teams: settings.Teams, Type: receiverType, Receiver: receiver, Destination: setup.Destination, Pacing: setup.Pacing, Redact: setup.Redact, Parallel: parallel}
	if l.Pacing.Interval() > 0 {
		// Incidents that raced for a turn would not go in the order of their severity.
		l.Parallel = 1
	}
	if l.Place, l.Unsure = setup.Place(), setup.Unsure; options.withoutSecrets {
		return l, setup.BesidesSecrets()
	}
	return l, setup.Problems
}

func checkLogReceivers(file *config.File) (problems yamlfile.Problems) {
	for i, name := range file.Logs.Receivers {
		place, typeName := file.Source.Get("logs", "receivers").Index(i), file.Source.Get("receivers", name, "type").Text()
		if _, exists := file.Receivers[name]; !exists {
			hint := cmp.Or(text.Hint(name, slices.Collect(maps.Keys(file.Receivers))), "add it under receivers")
			problems = append(problems, place.Problem(fmt.Sprintf("%s: there is no receiver %q", place.Path(), name), hint))
		} else if receiverType, known := receiverTypes()[typeName]; known && !receiverType.ShowsLogs {
			problems = append(problems, place.Problem(place.Path()+": a receiver of type "+typeName+" is sent events, and those never hold logs", "name only Slack, Teams and ticket systems"))
		}
	}
	return problems
}

// printer stands in when there are no receivers.
type printer func(incidents.Event) error

func (p printer) Deliver(_ context.Context, d *receiver.Delivery) error { return p(d.Event()) }

func (printer) Check(context.Context) error { return nil }
