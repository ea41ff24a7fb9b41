package placement

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/packed"
)

const required = "requiredDuringSchedulingIgnoredDuringExecution"

// filter is the nodes that one of a pod's constraints leaves.
type filter struct {
	nodes nodeSet
	// objection describes the others.
	objection string
	// selector is nil for tolerations.
	selector *nodeaffinity.NodeSelector
}

func (c *Cluster) filtersOf(pod *mirror.Object) (filters []*filter, failure error) {
	add := func(objection string, written packed.Value, fill func(*filter, packed.Value) error) {
		key := objection + string(written)
		if c.filters[key] == nil {
			f := &filter{objection: objection}
			if err := fill(f, written); err != nil {
				failure = cmp.Or(failure, err)
				return
			}
			c.filters[key] = f
		}
		filters = append(filters, c.filters[key])
	}
	spec := pod.Doc.Get("spec")
	if selector := spec.Get("nodeSelector"); selector.Exists() {
		add("not matching its node selector", selector, c.fillByLabels)
	}
	if affinity := spec.Get("affinity", "nodeAffinity", required); affinity.Exists() {
		add("not matching its node affinity", affinity, c.fillByTerms)
	}
	// An ephemeral volume is made anew, wherever the replacement goes.
	for volume := range spec.Get("volumes").Items() {
		affinity, err := c.affinityOfClaim(pod.Namespace, volume.Get("persistentVolumeClaim", "claimName").Text())
		if failure = cmp.Or(failure, err); affinity.Exists() {
			add("out of reach of its volume", affinity, c.fillByTerms)
		}
	}
	add("with a taint that it does not tolerate", spec.Get("tolerations"), c.fillByTolerations)
	return filters, failure
}

func (c *Cluster) affinityOfClaim(namespace, name string) (packed.Value, error) {
	claim, err := c.reader.Lookup(mirror.Key{Kind: "PersistentVolumeClaim", Namespace: namespace, Name: name})
	if claim == nil {
		return "", err
	}
	volume, err := c.reader.Lookup(mirror.Key{Kind: "PersistentVolume", Name: claim.Doc.Get("spec", "volumeName").Text()})
	if volume == nil {
		return "", err
	}
	return volume.Doc.Get("spec", "nodeAffinity", "required"), nil
}

func (c *Cluster) fillByTolerations(f *filter, written packed.Value) error {
	var tolerations []corev1.Toleration
	if err := decode(written, &tolerations); err != nil {
		return err
	}
	repels := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
	for _, n := range c.nodes {
		// A pod can have a toleration that compares numbers only where the cluster allows those.
		if _, repelled := scheduling.FindMatchingUntoleratedTaint(klog.Background(), n.Spec.Taints, tolerations, repels, true); !repelled {
			f.nodes.add(n)
		}
	}
	return nil
}

func (c *Cluster) fillByLabels(f *filter, written packed.Value) error {
	var term corev1.NodeSelectorTerm
	for key, value := range written.Fields() {
		term.MatchExpressions = append(term.MatchExpressions, corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value.Text()}})
	}
	// An empty term would match no node, where an empty nodeSelector matches all.
	if term.MatchExpressions == nil {
		f.nodes.intersect(&c.open, &c.open)
		return nil
	}
	return c.fill(f, &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}})
}

func (c *Cluster) fillByTerms(f *filter, written packed.Value) error {
	var selector corev1.NodeSelector
	if err := decode(written, &selector); err != nil {
		return err
	}
	return c.fill(f, &selector)
}

func (c *Cluster) fill(f *filter, selector *corev1.NodeSelector) (err error) {
	if f.selector, err = nodeaffinity.NewNodeSelector(selector); err != nil {
		return fmt.Errorf("a node selector is not valid: %w", err)
	}
	for _, term := range selector.NodeSelectorTerms {
		for _, n := range c.candidates(term) {
			if f.selector.Match(&n.Node) {
				f.nodes.add(n)
			}
		}
	}
	return nil
}

// candidates gives at least the nodes that match a term. With local volumes, each node has a term of its own.
func (c *Cluster) candidates(term corev1.NodeSelectorTerm) []*node {
	fewest := c.nodes
	for _, r := range term.MatchExpressions {
		if r.Operator != corev1.NodeSelectorOpIn {
			continue
		}
		if c.byLabel[r.Key] == nil {
			c.byLabel[r.Key] = map[string][]*node{}
			for _, n := range c.nodes {
				c.byLabel[r.Key][n.Labels[r.Key]] = append(c.byLabel[r.Key][n.Labels[r.Key]], n)
			}
		}
		var nodes []*node
		for _, value := range r.Values {
			nodes = append(nodes, c.byLabel[r.Key][value]...)
		}
		if len(nodes) < len(fewest) {
			fewest = nodes
		}
	}
	return fewest
}
