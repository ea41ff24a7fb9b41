package mirror

import (
	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/rules/internal/packed"
)

// Topic is something that an evaluation can depend on: an object, or the answer to a join.
type Topic struct {
	relation relation
	key      Key
}

type relation uint32

const (
	objectItself  relation = iota
	identityOf             // key: the object. It has no index
	kindInView             // key: the kind
	findingsOf             // key: a rule's name
	inNamespace            // key: the members' kind and namespace
	ownedBy                // key: the owner
	podsOf                 // key: a node or claim
	podsInState            // key: the state as kind, and the node's name
	usersInState           // key: the state as kind, and the claim's namespace and name
	labelled               // key: the members' kind and namespace, and a label as name
	unsettled              // key: as for labelled, of pods that do not serve
	demanding              // key: the keys and the values of the labels that budgets demand, as kind and name, and their namespace
	keysInUse              // key: a kind and namespace, whose selectorIndex has changed. It has no index
	finishedUnder          // key: a Deployment. It has no index
	eventsOf               // key: the object
	attachmentsOf          // key: a node or volume
	deleting               // key: the namespace, or else the kind, of objects that are being deleted
	definitionOf           // key: a custom kind
	workloadNames          // no key
	// siftedEvents and all above it stand for a Sieve, two for each. key: the object. They have no index
	siftedEvents
)

// mayControl has the workloads that could be an operator. It is touched only when one comes or goes.
var mayControl = Topic{relation: workloadNames}

// customKinds is touched when one comes into the view or leaves it.
var customKinds = Topic{relation: kindInView}

// neighboursOf leaves out the namespace of a custom kind: there are many kinds, and few objects of each.
func neighboursOf(kind, namespace string) Topic {
	if builtin, _ := kinds.Builtin(kind); !builtin.Namespaced {
		namespace = ""
	}
	return Topic{inNamespace, Key{Kind: kind, Namespace: namespace}}
}

// ViewOf is the topic of a kind's state in the view.
func ViewOf(kind string) Topic { return Topic{kindInView, Key{Kind: kind}} }

// FindingsOf is the topic of which objects have a rule's finding. The store never touches it.
func FindingsOf(rule string) Topic { return Topic{findingsOf, Key{Name: rule}} }

// Detached gives an equal topic that shares no memory with a document.
func (t Topic) Detached() Topic { return Topic{t.relation, t.key.detached()} }

// topicsOf lists the indexes that an object is in.
func (s *Mirror) topicsOf(o *Object, topics []Topic) []Topic {
	if o.Gone() {
		return topics
	}
	for owner := range o.Doc.Get("metadata", "ownerReferences").Items() {
		key := ownerKey(owner, o.Namespace)
		topics = append(topics, Topic{ownedBy, key})
		// A reference does not say whether a custom owner has a namespace.
		if _, builtin := kinds.Builtin(key.Kind); !builtin && key.Namespace != "" {
			topics = append(topics, Topic{ownedBy, Key{Kind: key.Kind, Name: key.Name}})
		}
	}
	if o.Kind != "Event" {
		topics = s.labelTopics(o, append(topics, neighboursOf(o.Kind, o.Namespace)))
	}
	if o.Kind != "Pod" && isDeleted(o) {
		topics = append(topics, Topic{deleting, Key{Kind: o.Kind}}, Topic{deleting, Key{Namespace: o.Namespace}})
	}
	switch spec := o.Doc.Get("spec"); o.Kind {
	case "Pod":
		if node := spec.Get("nodeName").Text(); node != "" {
			topics = append(topics, Topic{podsOf, Key{Kind: "Node", Name: node}})
			if state := PodState(o); state != running {
				topics = append(topics, Topic{podsInState, Key{Kind: state, Name: node}})
			}
		}
		for _, claim := range claimsOf(o) {
			topics = append(topics, Topic{podsOf, claim})
			if state := PodState(o); state != running {
				topics = append(topics, Topic{usersInState, Key{state, claim.Namespace, claim.Name}})
			}
		}
	case "PodDisruptionBudget":
		topics = append(topics, budgetTopic(o.Namespace, demands(o.Doc.Get("spec", "selector"))))
	case "Deployment", "StatefulSet":
		topics = append(topics, mayControl)
	case kinds.Definition:
		topics = append(topics, Topic{definitionOf, Key{Kind: definedBy(o)}})
	case "Event":
		topics = append(topics, Topic{eventsOf, eventTargetKey(o)})
	case "VolumeAttachment":
		topics = append(topics,
			Topic{attachmentsOf, Key{Kind: "Node", Name: spec.Get("nodeName").Text()}},
			Topic{attachmentsOf, Key{Kind: "PersistentVolume", Name: spec.Get("source", "persistentVolumeName").Text()}})
	}
	return topics
}

// ownerKey guesses that an owner of a custom kind is in its child's namespace.
func ownerKey(reference packed.Value, childNamespace string) Key {
	key := Key{kinds.Name(reference.Get("apiVersion").Text(), reference.Get("kind").Text()), childNamespace, reference.Get("name").Text()}
	if kind, builtin := kinds.Builtin(key.Kind); builtin && !kind.Namespaced {
		key.Namespace = ""
	}
	return key
}

func claimsOf(pod *Object) []Key {
	var claims []Key
	for volume := range pod.Doc.Get("spec", "volumes").Items() {
		name := volume.Get("persistentVolumeClaim", "claimName").Text()
		if volume.Get("ephemeral").Exists() {
			name = pod.Name + "-" + volume.Get("name").Text()
		}
		if name != "" {
			claims = append(claims, Key{"PersistentVolumeClaim", pod.Namespace, name})
		}
	}
	return claims
}

const (
	running = "Running"
	// notReady is a part of running.
	notReady = "NotReady"
)

// PodStates are what pods can be asked for by: the values of PodState, and NotReady.
var PodStates = []string{"Pending", running, "Succeeded", "Failed", "Unknown", "Terminating", notReady}

// Serves is true of nearly every pod: it runs and is Ready.
func Serves(pod *Object) (ready bool) {
	for condition := range pod.Doc.Get("status", "conditions").Items() {
		if condition.Get("type").Text() == "Ready" {
			ready = condition.Get("status").Text() == "True"
		}
	}
	return ready && PodState(pod) == running
}

func isIn(state string, pod *Object) bool {
	if state == notReady {
		return PodState(pod) == running && !Serves(pod)
	}
	return state == "" || PodState(pod) == state
}

// PodState is Terminating for a pod that is being deleted, and otherwise its phase.
func PodState(pod *Object) string {
	if pod.Doc.Get("metadata", "deletionTimestamp").Exists() {
		return "Terminating"
	}
	return pod.Doc.Get("status", "phase").Text()
}
