// Package placement says whether the pods of drained nodes would fit on the others.
//
// It applies the scheduler's filters for node selectors, node affinity, taints, volumes, requests and a pod's own
// anti-affinity. Pods are mostly alike, so all that it works out is kept by the text that it came from.
package placement

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/packed"
)

// Cluster is nodes, and what is free on them.
type Cluster struct {
	reader *mirror.Reader
	fail   func(*mirror.Object, error)
	nodes  []*node
	byName map[string]*node
	// open are the nodes that take new pods.
	open nodeSet
	// drains counts the calls of Drain. What is marked with an earlier number is void.
	drains int

	byLabel   map[string]map[string][]*node
	filters   map[string]*filter
	resources []corev1.ResourceName
	demands   map[string]*demand
	aversions map[string]*aversion
	shapes    map[string]*shape
}

type node struct {
	corev1.Node
	index int
	// free is by the index of a resource. It is nil if the node does not say what it has, as in a dump written by hand.
	// atRest is the same between drains.
	free, atRest amounts
	// drainedIn is the last drain that it was part of.
	drainedIn int
}

// New reads nodes and their pods. What it cannot read, now or later, it passes over and gives to fail.
func New(reader *mirror.Reader, nodes []*mirror.Object, fail func(*mirror.Object, error)) *Cluster {
	c := &Cluster{
		reader: reader, fail: fail, byName: map[string]*node{}, byLabel: map[string]map[string][]*node{},
		filters: map[string]*filter{}, demands: map[string]*demand{}, aversions: map[string]*aversion{}, shapes: map[string]*shape{},
	}
	for i, object := range nodes {
		n := &node{index: i}
		n.Name, n.Labels = object.Name, map[string]string{}
		for key, value := range object.Doc.Get("metadata", "labels").Fields() {
			n.Labels[key] = value.Text()
		}
		c.nodes, c.byName[n.Name] = append(c.nodes, n), n
		if err := cmp.Or(decode(object.Doc.Get("spec", "taints"), &n.Spec.Taints), c.measure(n, object)); err != nil {
			fail(object, err)
		}
		if takesPods(object.Doc) {
			c.open.add(n)
		}
	}
	return c
}

func takesPods(node packed.Value) bool {
	for condition := range node.Get("status", "conditions").Items() {
		if condition.Get("type").Text() == "Ready" && condition.Get("status").Text() != "True" {
			return false
		}
	}
	return !node.Get("spec", "unschedulable").True() && !node.Get("metadata", "deletionTimestamp").Exists()
}

func decode[T any](value packed.Value, into *T) error {
	if !value.Exists() {
		return nil
	}
	data, err := json.Marshal(value.Native())
	return cmp.Or(err, json.Unmarshal(data, into))
}

// Misfit is a pod that no other node can take.
type Misfit struct {
	Pod *mirror.Object
	// Tied says that a new node just like its own could not take it either.
	Tied bool
	// Alone says that its selectors and volumes leave it no node but its own.
	Alone bool
	// Why counts what rules out the other nodes. It holds until the next Drain.
	Why func() string
}

// Drain puts each pod on the first other node that can take it, the choosiest and largest first, and then takes them all off again.
func (c *Cluster) Drain(nodes, pods []*mirror.Object) (misfits []Misfit) {
	c.drains++
	for _, drained := range nodes {
		c.byName[drained.Name].drainedIn = c.drains
	}
	type move struct {
		pod *mirror.Object
		*shape
		to *node
	}
	var moves []move
	for _, pod := range pods {
		if shape, err := c.shapeOf(pod); err != nil {
			c.fail(pod, err)
		} else {
			moves = append(moves, move{pod: pod, shape: shape})
		}
	}
	slices.SortStableFunc(moves, func(a, b move) int {
		return cmp.Or(a.choices-b.choices, slices.Compare(b.demand.size[:], a.demand.size[:]))
	})
	for i, m := range moves {
		if moves[i].to = c.next(m.shape); moves[i].to != nil {
			moves[i].to.free.take(m.demand, 1)
			for _, a := range m.aversions {
				a.settle(m.pod, moves[i].to, c.drains)
			}
			continue
		}
		from := c.byName[m.pod.Doc.Get("spec", "nodeName").Text()]
		misfits = append(misfits, Misfit{m.pod, m.tiedTo(from), m.onlyOn(from), func() string { return c.why(m.shape) }})
	}
	for _, m := range moves {
		if m.to != nil {
			m.to.free.take(m.demand, -1)
		}
	}
	return misfits
}

// why counts the nodes by the first thing that rules out each, as the scheduler's message does.
func (c *Cluster) why(s *shape) string {
	var reasons []string
	counts, others := map[string]int{}, 0
	for _, n := range c.nodes {
		if n.drainedIn == c.drains {
			continue
		}
		reason := c.objection(s, n)
		if others, counts[reason] = others+1, counts[reason]+1; counts[reason] == 1 {
			reasons = append(reasons, reason)
		}
	}
	if others == 0 {
		return "There is no other node"
	}
	slices.SortStableFunc(reasons, func(a, b string) int { return counts[b] - counts[a] })
	for i, reason := range reasons {
		reasons[i] = fmt.Sprintf("%d %s", counts[reason], reason)
	}
	return "Of " + text.Count(others, "other node") + ": " + strings.Join(reasons, ", ")
}

func (c *Cluster) objection(s *shape, n *node) string {
	if !c.open.has(n) {
		return "cordoned or not Ready"
	}
	for _, f := range s.filters {
		if !f.nodes.has(n) {
			return f.objection
		}
	}
	if lacking := n.free.lacks(s.demand); lacking >= 0 {
		if c.resources[lacking] == corev1.ResourcePods {
			return "with no room for another pod"
		}
		return "with too little free " + string(c.resources[lacking])
	}
	if slices.ContainsFunc(s.aversions, func(a *aversion) bool { return a.forbids(n, c.drains) }) {
		return "ruled out by its pod anti-affinity"
	}
	return "filled by other drained pods"
}
