package placement

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	podresource "k8s.io/component-helpers/resource"

	"github.com/unstick-dev/unstick/rules/internal/mirror"
)

// amounts are by the index of a resource. Nil has no limits, and otherwise a resource beyond the end is absent.
type amounts []int64

// demand is what a pod requests.
type demand struct {
	amounts amounts
	// size is its CPU and its memory, to order pods by.
	size [2]int64
}

// lacks gives a resource of which there is too little, or -1.
func (a amounts) lacks(d *demand) int {
	for i, wanted := range d.amounts {
		if a != nil && wanted > 0 && (i >= len(a) || a[i] < wanted) {
			return i
		}
	}
	return -1
}

func (a amounts) take(d *demand, pods int64) {
	for i, wanted := range d.amounts[:min(len(a), len(d.amounts))] {
		a[i] -= pods * wanted
	}
}

func (c *Cluster) amountsOf(list corev1.ResourceList) (found amounts) {
	for _, name := range slices.Sorted(maps.Keys(list)) {
		if !slices.Contains(c.resources, name) {
			c.resources = append(c.resources, name)
		}
		i, quantity := slices.Index(c.resources, name), list[name]
		found = append(found, make(amounts, max(i+1-len(found), 0))...)
		if found[i] = quantity.Value(); name == corev1.ResourceCPU {
			found[i] = quantity.MilliValue()
		}
	}
	return found
}

// measure works out what a node has free.
func (c *Cluster) measure(n *node, object *mirror.Object) error {
	var allocatable corev1.ResourceList
	if err := decode(object.Doc.Get("status", "allocatable"), &allocatable); err != nil {
		return err
	}
	n.free = c.amountsOf(allocatable)
	c.reader.Reset()
	// Whoever drains the node finds that its pods are not in view.
	pods, _ := c.reader.Pods(object, "")
	for _, pod := range pods {
		if d, err := c.demandOf(pod); err != nil {
			c.fail(pod, err)
		} else if !finished(pod) {
			n.free.take(d, 1)
		}
	}
	n.atRest = slices.Clone(n.free)
	return nil
}

func finished(pod *mirror.Object) bool {
	phase := pod.Doc.Get("status", "phase").Text()
	return phase == "Succeeded" || phase == "Failed"
}

func (c *Cluster) demandOf(pod *mirror.Object) (*demand, error) {
	spec := pod.Doc.Get("spec")
	var key strings.Builder
	key.WriteString(string(spec.Get("overhead")) + "," + string(spec.Get("resources", "requests")))
	for _, list := range []string{"initContainers", "containers"} {
		key.WriteString(";")
		for container := range spec.Get(list).Items() {
			key.WriteString("," + container.Get("restartPolicy").Text() + string(container.Get("resources", "requests")))
		}
	}
	if known := c.demands[key.String()]; known != nil {
		return known, nil
	}
	var typed corev1.Pod
	err := cmp.Or(decode(spec.Get("overhead"), &typed.Spec.Overhead), decode(spec.Get("resources"), &typed.Spec.Resources))
	for list, into := range map[string]*[]corev1.Container{"initContainers": &typed.Spec.InitContainers, "containers": &typed.Spec.Containers} {
		for written := range spec.Get(list).Items() {
			var container corev1.Container
			err = cmp.Or(err, decode(written.Get("restartPolicy"), &container.RestartPolicy), decode(written.Get("resources", "requests"), &container.Resources.Requests))
			*into = append(*into, container)
		}
	}
	if err != nil {
		return nil, err
	}
	requests := podresource.PodRequests(&typed, podresource.PodResourcesOptions{})
	requests[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	d := &demand{c.amountsOf(requests), [2]int64{requests.Cpu().MilliValue(), requests.Memory().Value()}}
	c.demands[key.String()] = d
	return d, nil
}
