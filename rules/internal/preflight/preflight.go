// Package preflight says what a drain would meet, before anyone starts one.
//
// Which pods and budgets are in the way is for the drain library to say, as it does for node-drain-stuck,
// and what is stuck is for the rules. This package tells what lasts from what passes, and words it.
package preflight

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/rules/internal/engine"
	"github.com/unstick-dev/unstick/rules/internal/lang"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/placement"
	"github.com/unstick-dev/unstick/schemas"
)

// Options choose the nodes that are drained together. With no names and no selector, each is drained in turn.
type Options struct {
	Names    []string
	Selector labels.Selector
	// Namespace leaves out the pods of the others.
	Namespace string
	// Force and DeleteEmptyDirData say that kubectl drain gets those flags.
	Force, DeleteEmptyDirData bool
}

type objects []*mirror.Object

// with gives the objects of both lists, each once and in order.
func (o objects) with(more objects) objects {
	all := slices.Concat(o, more)
	mirror.Sort(all)
	return slices.Compact(all)
}

// survey is one run.
type survey struct {
	Options
	scope   *lang.Scope
	reader  *mirror.Reader
	report  schemas.Report
	library library
	cluster *placement.Cluster
	// autoscaled says that the cluster autoscaler runs.
	autoscaled bool
	troubles   map[mirror.Key][]trouble
	standings  map[*mirror.Object]*standing

	obstacles map[obstacleKey]*obstacle
	// refused are the pods that the eviction API would refuse now.
	refused sets.Set[*mirror.Object]
	// blocked are the nodes that would not empty, and explained those of them that no flag would help.
	blocked, explained sets.Set[string]
	flags              sets.Set[string]
	// unjudged has, for each thing that went wrong, the objects that it happened to.
	unjudged map[string][]string
}

// Run judges a drain by an engine's objects, and its report on them.
func Run(e *engine.Engine, report schemas.Report, options Options) (schemas.Preflight, error) {
	scope, view := e.Survey()
	nodes := e.Find(func(key mirror.Key) bool { return key.Kind == "Node" })
	chosen, err := choose(nodes, options, view)
	if err != nil {
		return schemas.Preflight{}, err
	}
	s := &survey{
		scope: scope, reader: scope.Reader, report: report, Options: options, autoscaled: autoscaled(scope.Reader),
		standings: map[*mirror.Object]*standing{}, obstacles: map[obstacleKey]*obstacle{},
		refused: sets.New[*mirror.Object](), blocked: sets.New[string](), explained: sets.New[string](),
		flags: sets.New[string](), unjudged: map[string][]string{},
	}
	s.troubles = troublesIn(report, slices.ContainsFunc(nodes, s.grows))
	if s.library, err = compileLibrary(); err != nil {
		return schemas.Preflight{}, err
	}
	s.cluster = placement.New(s.reader, nodes, s.cannotJudge)
	result := schemas.Preflight{At: report.At, Clock: report.Clock, Together: options.Selector != nil || len(options.Names) > 0, Warnings: report.Warnings}
	atOnce := 1
	if result.Together {
		atOnce = len(chosen)
	}
	for drained := range slices.Chunk(chosen, atOnce) {
		s.drain(drained)
	}
	for _, node := range chosen {
		result.Nodes = append(result.Nodes, node.Name)
	}
	result.Obstacles, result.BlockedNodes, result.Flags, result.Unseen = s.listObstacles(), sets.List(s.blocked), sets.List(s.flags), s.unseen(view)
	switch {
	case len(s.blocked) > 0:
		result.Verdict = schemas.DrainBlocked
	case len(result.Unseen) > 0:
		result.Verdict = schemas.DrainUnknown
	default:
		result.Verdict = schemas.DrainClear
	}
	return result, nil
}

// drain judges nodes that are drained together.
func (s *survey) drain(nodes objects) {
	var all facts
	each := make([]facts, len(nodes))
	for i, node := range nodes {
		each[i] = s.ask(node)
		all.add(each[i])
	}
	s.refused.Insert(all[protected]...)
	s.judgePods(all)
	s.judgeBudgets(all, s.place(nodes, all[replaced]).Insert(all[unmanaged]...))
	for i, node := range nodes {
		s.judgeNode(node, each[i])
	}
}

func choose(nodes objects, options Options, view schemas.View) (chosen objects, err error) {
	if len(nodes) == 0 {
		return nil, errors.New("no node can be judged: " + line(cmp.Or(gap(view, "Node", "nodes"), "the cluster has none")))
	}
	byName := map[string]*mirror.Object{}
	for _, node := range nodes {
		byName[node.Name] = node
		if len(options.Names) == 0 && (options.Selector == nil || options.Selector.Matches(placement.Labels(node))) {
			chosen = append(chosen, node)
		}
	}
	for _, name := range options.Names {
		// kubectl get -o name writes the kind first.
		if kind, bare, found := strings.Cut(name, "/"); found && slices.Contains([]string{"node", "nodes", "no"}, strings.ToLower(kind)) {
			name = bare
		}
		if byName[name] == nil {
			hint := cmp.Or(text.Hint(name, slices.Collect(maps.Keys(byName))), "`kubectl get nodes` shows the names")
			return nil, fmt.Errorf("there is no node %q; %s", name, text.Line(hint))
		}
		chosen = append(chosen, byName[name])
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no node matches %s; `kubectl get nodes --show-labels` shows their labels", options.Selector)
	}
	return chosen.with(nil), nil
}
