package preflight

import (
	"slices"

	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/packed"
)

// standing is a budget's status, and what will become of it.
type standing struct {
	*mirror.Object
	allowed, healthy, desired int
	// replicas is how many pods it has once rollouts are over.
	replicas int
	// spare is how many disruptions it will allow once every pod that can recover has. It may be negative.
	spare int
	// unhealthy are the pods that it waits for, and causes say why some will not recover.
	unhealthy objects
	causes    []trouble
}

func (s *survey) standingOf(budget, covered *mirror.Object) *standing {
	if known := s.standings[budget]; known != nil {
		return known
	}
	count := func(field string) int { return int(budget.Doc.Get("status", field).Int()) }
	b := &standing{Object: budget, allowed: count("disruptionsAllowed"), healthy: count("currentHealthy"), desired: count("desiredHealthy"), replicas: count("expectedPods")}
	s.standings[budget] = b

	// One of its pods is in view, so the others are.
	pods, _ := s.reader.Pods(budget, "")
	var staying objects
	lost := 0
	for _, pod := range pods {
		// A StatefulSet makes no pod until its namesake has gone. Other controllers have replaced it already.
		state := mirror.PodState(pod)
		finished := state == "Succeeded" || state == "Failed"
		if (finished || state == "Terminating") && s.workloadOf(pod).Kind != "StatefulSet" {
			continue
		}
		if staying = append(staying, pod); mirror.Serves(pod) {
			continue
		}
		b.unhealthy = append(b.unhealthy, pod)
		if troubles := s.troubles[pod.Key]; len(troubles) > 0 {
			lost, b.causes = lost+1, append(b.causes, troubles[0])
		} else if finished {
			lost++
		}
	}
	// With a number in minAvailable the controller expects every pod that it finds, and otherwise the owners' replicas.
	if budget.Doc.Get("spec", "minAvailable").Type() == packed.Number {
		b.replicas -= len(pods) - len(staying) + s.surplus(staying)
	}
	missing := max(b.replicas-b.healthy-len(b.unhealthy), 0)
	owners := s.reader.Lineage(covered)[1:]
	if i := slices.IndexFunc(owners, func(owner *mirror.Object) bool { return len(s.troubles[owner.Key]) > 0 }); i >= 0 && missing > 0 {
		lost, b.causes = lost+missing, append(b.causes, s.troubles[owners[i].Key][0])
	}
	b.spare = max(min(b.healthy+len(b.unhealthy)+missing-lost, b.replicas), b.healthy) - b.desired
	return b
}

// surplus counts the pods beyond their workloads' replicas, as a rollout adds them for a while.
func (s *survey) surplus(pods objects) (surplus int) {
	counts := map[*mirror.Object]int64{}
	for _, pod := range pods {
		s.reader.Reset()
		// As for the disruption controller, the replicas are those of a pod's owner, or of the Deployment above that.
		lineage := s.reader.Lineage(pod)
		scaled := lineage[min(1, len(lineage)-1)]
		if len(lineage) > 2 && lineage[2].Kind == "Deployment" {
			scaled = lineage[2]
		}
		counts[scaled]++
		if replicas := scaled.Doc.Get("spec", "replicas"); replicas.Exists() && counts[scaled] > replicas.Int() {
			surplus++
		}
	}
	return surplus
}

// freedInTime reports whether a pod can be evicted once the others have recovered. One that stays unready uses up no disruption.
func (s *survey) freedInTime(pod *mirror.Object, b *standing) bool {
	return b.spare > 0 || b.spare == 0 && b.desired > 0 && len(s.troubles[pod.Key]) > 0 && !mirror.Serves(pod)
}
