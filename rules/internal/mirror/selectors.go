package mirror

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/unstick-dev/unstick/rules/internal/packed"
)

// separator is in no label.
const separator = "\x00"

type label struct{ key, value string }

func labelsIn(fields packed.Value) (labels []label) {
	for key, value := range fields.Fields() {
		labels = append(labels, label{key, value.Text()})
	}
	return labels
}

// demands gives labels that every pod under a selector has, in order.
func demands(selector packed.Value) []label {
	labels := labelsIn(selector.Get("matchLabels"))
	for requirement := range selector.Get("matchExpressions").Items() {
		if values := slices.Collect(requirement.Get("values").Items()); len(values) == 1 && requirement.Get("operator").Text() == "In" {
			labels = append(labels, label{requirement.Get("key").Text(), values[0].Text()})
		}
	}
	slices.SortFunc(labels, func(a, b label) int { return cmp.Compare(a.key, b.key) })
	return labels
}

// selectorIndex says which labels matter. Most are in no selector, and an index of them all would outweigh the objects.
type selectorIndex struct {
	// labelKeys has, for the objects of a kind in a namespace, the keys that a join has selected them by.
	labelKeys map[Key]map[string]bool
	// budgetKeys counts, for each namespace, the indexes of budgets that demand each set of keys.
	budgetKeys map[string]map[string]int
}

func labelTopic(neighbours Key, l label) Topic {
	return Topic{labelled, Key{neighbours.Kind, neighbours.Namespace, l.key + separator + l.value}}
}

// labelTopics adds the indexes that a pod is in for its labels, or a workload for those of its template.
func (x *selectorIndex) labelTopics(o *Object, topics []Topic) []Topic {
	if keys := x.labelKeys[Key{Kind: o.Kind, Namespace: o.Namespace}]; keys != nil {
		for key, value := range podOf(o).Get("metadata", "labels").Fields() {
			if keys[key] {
				topics = withLabel(o, label{key, value.Text()}, topics)
			}
		}
	}
	return topics
}

func withLabel(o *Object, l label, topics []Topic) []Topic {
	topic := labelTopic(Key{Kind: o.Kind, Namespace: o.Namespace}, l)
	if topics = append(topics, topic); o.Kind == "Pod" && !Serves(o) {
		topics = append(topics, Topic{unsettled, topic.key})
	}
	return topics
}

// budgetTopic is the index of the budgets that demand exactly some labels.
func budgetTopic(namespace string, labels []label) Topic {
	var keys, values strings.Builder
	for _, l := range labels {
		keys.WriteString(l.key + separator)
		values.WriteString(l.value + separator)
	}
	return Topic{demanding, Key{keys.String(), namespace, values.String()}}
}

// indexOpened notes a budget that demands other keys than its neighbours do, which any pod beside it may have.
func (s *Mirror) indexOpened(topic Topic) {
	if topic.relation != demanding {
		return
	}
	keys, namespace := topic.key.Kind, topic.key.Namespace
	if s.budgetKeys[namespace] == nil {
		s.budgetKeys[namespace] = map[string]int{}
	}
	if s.budgetKeys[namespace][keys]++; s.budgetKeys[namespace][keys] == 1 {
		s.touched(Topic{keysInUse, Key{Kind: "PodDisruptionBudget", Namespace: namespace}})
	}
}

// indexClosed forgets the keys of what has gone, since namespaces come and go without end.
func (s *Mirror) indexClosed(topic Topic) {
	switch key := topic.key; {
	case topic.relation == inNamespace && s.labelKeys[key] != nil:
		delete(s.labelKeys, key)
		s.touched(Topic{keysInUse, key})
	case topic.relation == demanding:
		counts := s.budgetKeys[key.Namespace]
		if counts[key.Kind]--; counts[key.Kind] == 0 {
			delete(counts, key.Kind)
		}
		if len(counts) == 0 {
			delete(s.budgetKeys, key.Namespace)
		}
	}
}

// narrowest gives the smallest index that has, and will get, every object of a kind in a namespace whose pods have some labels.
// Whoever depends on it must also depend on upkeep.
func (s *Mirror) narrowest(kind, namespace string, labels []label) (index, upkeep Topic) {
	all := Topic{inNamespace, Key{Kind: kind, Namespace: namespace}}
	index, upkeep = all, Topic{keysInUse, all.key}
	if len(s.indexes[all]) == 0 {
		return index, upkeep
	}
	for _, l := range labels {
		s.indexLabel(all, l.key)
		if topic := labelTopic(all.key, l); index == all || len(s.indexes[topic]) < len(s.indexes[index]) {
			index = topic
		}
	}
	return index, upkeep
}

func (s *Mirror) indexLabel(all Topic, key string) {
	if s.labelKeys[all.key][key] {
		return
	}
	if s.labelKeys[all.key] == nil {
		s.labelKeys[all.key.detached()] = map[string]bool{}
	}
	s.labelKeys[all.key][strings.Clone(key)] = true
	for o := range s.indexes[all] {
		if value := podOf(o).Get("metadata", "labels", key); value != "" {
			for _, topic := range withLabel(o, label{key, value.Text()}, nil) {
				s.enter(topic, o)
			}
		}
	}
}

// selected gives the pods in a state that have some labels and pass a test.
func (r *Reader) selected(namespace string, labels []label, state string, keep func(*Object) bool) []*Object {
	index, upkeep := r.store.narrowest("Pod", namespace, labels)
	r.Depend(upkeep)
	if index.relation == labelled && state != "" && state != running {
		index.relation = unsettled
	}
	return r.members(index, func(pod *Object) bool { return isIn(state, pod) && keep(pod) })
}

// Selected gives the pods of a namespace that a label selector selects.
func (r *Reader) Selected(namespace string, selector packed.Value) ([]*Object, error) {
	if err := r.need("Pod", namespace); err != nil {
		return nil, err
	}
	return r.selected(namespace, demands(selector), "", func(pod *Object) bool { return Selects(selector, pod) }), nil
}

// Budgets gives the disruption budgets that cover a pod.
func (r *Reader) Budgets(pod *Object) (budgets []*Object, err error) {
	if err := r.need("PodDisruptionBudget", pod.Namespace); err != nil {
		return nil, err
	}
	r.Depend(Topic{keysInUse, Key{Kind: "PodDisruptionBudget", Namespace: pod.Namespace}})
	own := pod.Doc.Get("metadata", "labels")
	for _, keys := range slices.Sorted(maps.Keys(r.store.budgetKeys[pod.Namespace])) {
		var labels []label
		for key := range strings.SplitAfterSeq(keys, separator) {
			if key, isKey := strings.CutSuffix(key, separator); isKey {
				labels = append(labels, label{key, own.Get(key).Text()})
			}
		}
		budgets = append(budgets, r.members(budgetTopic(pod.Namespace, labels), func(budget *Object) bool { return covers(budget, pod) })...)
	}
	Sort(budgets)
	return budgets, nil
}

// covers applies a budget's selector. No selector covers nothing; an empty one covers everything, except in v1beta1.
func covers(budget, pod *Object) bool {
	selector := budget.Doc.Get("spec", "selector")
	return Selects(selector, pod) && (!isEmpty(selector) || budget.Doc.Get("apiVersion").Text() != "policy/v1beta1")
}

// Selects applies a label selector. An absent one selects nothing.
func Selects(selector packed.Value, o *Object) bool {
	for requirement := range selector.Get("matchExpressions").Items() {
		if !meets(o.Doc.Get("metadata", "labels", requirement.Get("key").Text()), requirement) {
			return false
		}
	}
	return selector.Exists() && hasLabels(o.Doc, selector.Get("matchLabels"))
}

func meets(label, requirement packed.Value) bool {
	listed := false
	for value := range requirement.Get("values").Items() {
		listed = listed || label.Exists() && value.Text() == label.Text()
	}
	switch requirement.Get("operator").Text() {
	case "In":
		return listed
	case "NotIn":
		return !listed
	case "Exists":
		return label.Exists()
	case "DoesNotExist":
		return !label.Exists()
	}
	return false
}

func hasLabels(doc, wanted packed.Value) bool {
	labels := doc.Get("metadata", "labels")
	for key, value := range wanted.Fields() {
		if label := labels.Get(key); !label.Exists() || label.Text() != value.Text() {
			return false
		}
	}
	return true
}

func isEmpty(fields packed.Value) bool {
	for range fields.Fields() {
		return false
	}
	return true
}
