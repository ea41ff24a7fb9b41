package placement

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/packed"
)

// aversion is a required term of a pod's anti-affinity.
type aversion struct {
	topologyKey string
	namespaces  []string
	selector    packed.Value
	// hosts has, for each domain of the topology, the nodes with a pod that the term shuns.
	hosts map[string][]*node
	// settledIn has the last drain that moved such a pod into each domain.
	settledIn map[string]int
}

func (c *Cluster) aversionsOf(pod *mirror.Object) (aversions []*aversion, err error) {
	for written := range pod.Doc.Get("spec", "affinity", "podAntiAffinity", required).Items() {
		key := pod.Namespace + "/" + string(written)
		if c.aversions[key] == nil {
			if c.aversions[key], err = c.newAversion(pod.Namespace, written); err != nil {
				return nil, err
			}
		}
		aversions = append(aversions, c.aversions[key])
	}
	return aversions, nil
}

func (c *Cluster) newAversion(home string, term packed.Value) (*aversion, error) {
	a := &aversion{topologyKey: term.Get("topologyKey").Text(), selector: term.Get("labelSelector"), hosts: map[string][]*node{}, settledIn: map[string]int{}}
	for namespace := range term.Get("namespaces").Items() {
		a.namespaces = append(a.namespaces, namespace.Text())
	}
	if selector := term.Get("namespaceSelector"); selector.Exists() {
		all, err := c.reader.Objects("Namespace", "")
		if err != nil {
			return nil, err
		}
		for _, namespace := range all {
			if mirror.Selects(selector, namespace) {
				a.namespaces = append(a.namespaces, namespace.Name)
			}
		}
	} else if a.namespaces == nil {
		a.namespaces = []string{home}
	}
	for _, namespace := range a.namespaces {
		shunned, err := c.reader.Selected(namespace, a.selector)
		if err != nil {
			return nil, err
		}
		for _, pod := range slices.DeleteFunc(shunned, finished) {
			if n := c.byName[pod.Doc.Get("spec", "nodeName").Text()]; n != nil {
				if domain, has := n.Labels[a.topologyKey]; has {
					a.hosts[domain] = append(a.hosts[domain], n)
				}
			}
		}
	}
	return a, nil
}

// hostedBy reports whether a node has a shunned pod of its own. It is then of no use in any drain.
func (a *aversion) hostedBy(n *node) bool {
	return slices.Contains(a.hosts[n.Labels[a.topologyKey]], n)
}

func (a *aversion) forbids(n *node, drain int) bool {
	domain, has := n.Labels[a.topologyKey]
	return has && (a.settledIn[domain] == drain || slices.ContainsFunc(a.hosts[domain], func(host *node) bool { return host.drainedIn != drain }))
}

// settle notes that a pod with the term has moved to a node. The term mostly shuns the pod's own like.
func (a *aversion) settle(pod *mirror.Object, n *node, drain int) {
	if domain, has := n.Labels[a.topologyKey]; has && slices.Contains(a.namespaces, pod.Namespace) && mirror.Selects(a.selector, pod) {
		a.settledIn[domain] = drain
	}
}

// Labels gives an object's labels to a selector.
func Labels(object *mirror.Object) labels.Labels {
	return packedLabels(object.Doc.Get("metadata", "labels"))
}

type packedLabels packed.Value

func (l packedLabels) Has(key string) bool   { return packed.Value(l).Get(key).Exists() }
func (l packedLabels) Get(key string) string { return packed.Value(l).Get(key).Text() }

func (l packedLabels) Lookup(key string) (string, bool) {
	value := packed.Value(l).Get(key)
	return value.Text(), value.Exists()
}
