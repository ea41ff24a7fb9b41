package placement

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick-dev/unstick/rules/internal/mirror"
)

// shape is all that a pod asks of a node. Pods that ask the same share one, and the search for a node.
type shape struct {
	filters   []*filter
	demand    *demand
	aversions []*aversion
	// eligible pass every filter, and choices counts them.
	eligible nodeSet
	choices  int
	// roomy are those of the first few nodes, as many as scanned, that can take it before any pod has moved.
	roomy   []int32
	scanned int
	// cursor is how many of those are full or ruled out in the drain cursorIn.
	cursor, cursorIn int
}

func (c *Cluster) shapeOf(pod *mirror.Object) (_ *shape, err error) {
	c.reader.Reset()
	s := &shape{}
	if s.filters, err = c.filtersOf(pod); err != nil {
		return nil, err
	}
	if s.demand, err = c.demandOf(pod); err != nil {
		return nil, err
	}
	if s.aversions, err = c.aversionsOf(pod); err != nil {
		return nil, err
	}
	var key strings.Builder
	fmt.Fprintf(&key, "%p", s.demand)
	for _, f := range s.filters {
		fmt.Fprintf(&key, "%p", f)
	}
	for _, a := range s.aversions {
		fmt.Fprintf(&key, "%p", a)
	}
	if known := c.shapes[key.String()]; known != nil {
		return known, nil
	}
	s.eligible.intersect(&c.open, &c.open)
	for _, f := range s.filters {
		s.eligible.intersect(&s.eligible, &f.nodes)
	}
	s.choices, c.shapes[key.String()] = s.eligible.len(), s
	return s, nil
}

// next gives the first node that can take a pod, or nil. A node only fills during a drain, so none is tried twice in vain.
func (c *Cluster) next(s *shape) *node {
	if s.cursorIn != c.drains {
		s.cursor, s.cursorIn = 0, c.drains
	}
	for ; s.cursor < len(s.roomy) || c.scan(s); s.cursor++ {
		n := c.nodes[s.roomy[s.cursor]]
		if n.drainedIn != c.drains && n.free.lacks(s.demand) < 0 && !slices.ContainsFunc(s.aversions, func(a *aversion) bool { return a.forbids(n, c.drains) }) {
			return n
		}
	}
	return nil
}

// scan adds one more roomy node, if there is one.
func (c *Cluster) scan(s *shape) bool {
	for s.scanned < len(c.nodes) {
		n := c.nodes[s.scanned]
		if s.scanned++; s.eligible.has(n) && n.atRest.lacks(s.demand) < 0 && !slices.ContainsFunc(s.aversions, func(a *aversion) bool { return a.hostedBy(n) }) {
			s.roomy = append(s.roomy, int32(n.index))
			return true
		}
	}
	return false
}

func (s *shape) onlyOn(n *node) bool {
	return slices.ContainsFunc(s.filters, func(f *filter) bool { return f.selector != nil && f.nodes.has(n) && f.nodes.len() == 1 })
}

// tiedTo asks the selectors about a node's twin, which differs only where its name is.
func (s *shape) tiedTo(n *node) bool {
	const other = "another"
	twin := corev1.Node{}
	twin.Name, twin.Labels = other, map[string]string{}
	for key, value := range n.Labels {
		if value == n.Name || value == n.Labels[corev1.LabelHostname] && value != "" {
			value = other
		}
		twin.Labels[key] = value
	}
	return slices.ContainsFunc(s.filters, func(f *filter) bool { return f.selector != nil && !f.selector.Match(&twin) })
}
