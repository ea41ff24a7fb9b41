package preflight

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/placement"
	"github.com/unstick-dev/unstick/schemas"
)

// autoscaled looks for the cluster autoscaler. One that a provider runs outside the cluster does not show.
func autoscaled(reader *mirror.Reader) bool {
	for _, controller := range reader.Controllers([]string{"*cluster-autoscaler*"}) {
		if controller.Doc.Get("status", "readyReplicas").Int() > 0 {
			return true
		}
	}
	return false
}

// grows reports whether an autoscaler may add a node like this one.
func (s *survey) grows(node *mirror.Object) bool {
	return s.autoscaled || placement.Labels(node).Has("karpenter.sh/nodepool")
}

// place finds other nodes for pods, and gives those whose replacements would never run.
func (s *survey) place(drained, pods objects) (stranded sets.Set[*mirror.Object]) {
	stranded = sets.New[*mirror.Object]()
	for _, misfit := range s.cluster.Drain(drained, pods) {
		node := s.reader.Peek(mirror.Key{Kind: "Node", Name: nodeOf(misfit.Pod)})
		grows := !misfit.Tied && s.grows(node)
		if !grows {
			stranded.Insert(misfit.Pod)
		}
		s.meetIn(misfit.Pod, blocksIf(!grows), schemas.ObstacleNoNode, func(workload string) wording {
			w := wording{
				summary:  "No other node can take a pod of " + workload,
				evidence: []string{misfit.Why(), "kubectl drain would evict it all the same, and its replacement would stay Pending"},
				advice:   "Add a node that suits it, or loosen what rules out the others.",
			}
			if grows {
				w.summary, w.evidence = "A pod of "+workload+" would wait for the autoscaler to add a node", w.evidence[:1]
				w.advice = "See that the node pool may grow, or add a node first."
			} else if misfit.Alone {
				w.summary = workload + " has a pod that can run on no node but its own"
				w.advice = "Move its data or loosen its selector, or accept that it is down until the node is back."
			}
			return w
		})
	}
	return stranded
}
