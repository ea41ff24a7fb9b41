package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/packed"
)

// aversion is a required term of a pod's anti-affinity.
type aversion struct {
	topologyKey string
	namespaces  []string
	selector    labels.Selector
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

func (c *Cluster) newAversion(home string, written packed.Value) (_ *aversion, err error) {
	var term corev1.PodAffinityTerm
	if err := decode(written, &term); err != nil {
		return nil, err
	}
	a := &aversion{topologyKey: term.TopologyKey, namespaces: term.Namespaces, hosts: map[string][]*node{}, settledIn: map[string]int{}}
	if a.selector, err = metav1.LabelSelectorAsSelector(term.LabelSelector); err != nil {
		return nil, err
	}
	if term.NamespaceSelector == nil && len(a.namespaces) == 0 {
		a.namespaces = []string{home}
	} else if term.NamespaceSelector != nil {
		selector, err := metav1.LabelSelectorAsSelector(term.NamespaceSelector)
		if err != nil {
			return nil, err
		}
		all, err := c.reader.Objects("Namespace", "")
		if err != nil {
			return nil, err
		}
		for _, namespace := range all {
			if selector.Matches(Labels(namespace)) {
				a.namespaces = append(a.namespaces, namespace.Name)
			}
		}
	}
	for _, namespace := range a.namespaces {
		if c.neighbours[namespace] == nil {
			if c.neighbours[namespace], err = c.reader.Objects("Pod", namespace); err != nil {
				return nil, err
			}
		}
		for _, pod := range c.neighbours[namespace] {
			if !a.selector.Matches(Labels(pod)) || finished(pod) {
				continue
			}
			if n := c.byName[pod.Doc.Get("spec", "nodeName").Text()]; n != nil {
				if domain, has := n.Labels[a.topologyKey]; has {
					a.hosts[domain] = append(a.hosts[domain], n)
				}
			}
		}
	}
	return a, nil
}

func (a *aversion) forbids(n *node, drain int) bool {
	domain, has := n.Labels[a.topologyKey]
	return has && (a.settledIn[domain] == drain || slices.ContainsFunc(a.hosts[domain], func(host *node) bool { return host.drainedIn != drain }))
}

// settle notes that a pod with the term has moved to a node. The term mostly shuns the pod's own like.
func (a *aversion) settle(pod *mirror.Object, n *node, drain int) {
	if domain, has := n.Labels[a.topologyKey]; has && slices.Contains(a.namespaces, pod.Namespace) && a.selector.Matches(Labels(pod)) {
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
