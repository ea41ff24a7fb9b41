package mirror

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/fields"

	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/internal/kube/selection"
)

// NoteWants has the mirror keep what every reader depends on, for Wants.
func (s *Mirror) NoteWants() { s.wanted, s.missed = map[Topic]bool{}, map[string]bool{} }

// Missed reports whether a join has needed a kind that was not in view.
func (s *Mirror) Missed(kind string) bool { return s.missed[kind] }

// Wants gives the parts of the cluster on which the answers rested that its readers gave before their last Reset.
// With only some objects at hand, those answers are right once all of these have been read.
func (s *Mirror) Wants() []selection.Selection {
	all := map[selection.Selection]bool{}
	for topic := range s.wanted {
		for _, part := range s.selectionsOf(topic) {
			all[part] = true
		}
	}
	return slices.SortedFunc(maps.Keys(all), selection.Compare)
}

func (s *Mirror) selectionsOf(topic Topic) []selection.Selection {
	key := topic.key
	part := selection.Selection{Kind: key.Kind, Namespace: key.Namespace}
	switch min(topic.relation, siftedEvents) {
	case kindInView, findingsOf, demanding:
		return nil
	case objectItself, identityOf:
		part.Name = key.Name
	case ownedBy, finishedUnder:
		return s.ownedBy(s.objects[key])
	case podsOf, usersInState:
		if part.Kind = "Pod"; key.Kind == "Node" {
			part = podsOn(key.Name)
		}
	case podsInState:
		part = podsOn(key.Name)
	case labelled, unsettled:
		// A workload is indexed by the labels of its template, which no selector reaches.
		if key.Kind == "Pod" {
			part.Labels = strings.Replace(key.Name, separator, "=", 1)
		}
	case keysInUse:
		// A pod's budgets can be any of its namespace. Other kinds come with the index that was read.
		if key.Kind != "PodDisruptionBudget" {
			return nil
		}
	case eventsOf, siftedEvents:
		part.Kind, part.Fields = "Event", fields.OneTermEqualSelector("involvedObject.name", key.Name).String()
	case attachmentsOf:
		part = selection.Selection{Kind: "VolumeAttachment"}
	case inNamespace, deleting:
		part.Kind = cmp.Or(key.Kind, selection.AnyKind)
	case definitionOf:
		part = selection.Selection{Kind: kinds.Definition, Defines: key.Kind}
	case workloadNames:
		return []selection.Selection{{Kind: "Deployment"}, {Kind: "StatefulSet"}}
	}
	return []selection.Selection{part}
}

func podsOn(node string) selection.Selection {
	return selection.Selection{Kind: "Pod", Fields: fields.OneTermEqualSelector("spec.nodeName", node).String()}
}

// ownedBy goes by the selector of the highest built-in owner, so that one request has the pods of all its revisions.
func (s *Mirror) ownedBy(owner *Object) []selection.Selection {
	switch {
	case owner == nil:
		return nil
	case kinds.Custom(owner.Kind):
		return []selection.Selection{{Kind: selection.AnyKind, Namespace: owner.Namespace}}
	case ChildKinds[owner.Kind] == "":
		return nil
	}
	selecting := owner
	if above := s.objects[ownerKey(controllerOf(owner), owner.Namespace)]; above != nil && above.Kind == "Deployment" {
		selecting = above
	}
	var labels []string
	for _, l := range demands(selecting.Doc.Get("spec", "selector")) {
		labels = append(labels, l.key+"="+l.value)
	}
	return []selection.Selection{{Kind: ChildKinds[owner.Kind], Namespace: owner.Namespace, Labels: strings.Join(labels, ",")}}
}
