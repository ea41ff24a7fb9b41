package preflight

import (
	"fmt"
	"time"

	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/schemas"
)

// judgePods finds what is in the way because of how a pod is written.
func (s *survey) judgePods(f facts) {
	s.judgeStuck(f)
	for _, pod := range f[pinned] {
		annotation := "karpenter.sh/do-not-evict"
		if annotationOf(pod, annotation) != "true" {
			annotation = "karpenter.sh/do-not-disrupt"
		}
		s.forbidsDisruption(pod, annotation, "Karpenter", annotationOf(pod, annotation) != "true")
	}
	for _, pod := range f[unsafeToEvict] {
		s.forbidsDisruption(pod, "cluster-autoscaler.kubernetes.io/safe-to-evict", "The cluster autoscaler", false)
	}
	for _, pod := range f[slowToStop] {
		s.meetIn(pod, schemas.EffectSlows, schemas.ObstacleLongGrace, func(workload string) wording {
			grace := time.Duration(pod.Doc.Get("spec", "terminationGracePeriodSeconds").Int()) * time.Second
			return wording{
				summary: workload + " may take " + text.Age(grace) + " to stop",
				advice:  "Give the drain that long, or lower terminationGracePeriodSeconds.",
			}
		})
	}
	for _, pod := range f[unmanaged] {
		s.flags.Insert("--force")
		s.meetIn(pod, schemas.EffectNeedsFlag, schemas.ObstacleNoController, func(string) wording {
			return wording{
				summary: pod.String() + " has no controller, so nothing would make it again",
				advice:  "Put it under a Deployment or a Job, or let kubectl drain delete it for good with --force.",
			}
		})
	}
	for _, pod := range f[withEmptyDir] {
		s.flags.Insert("--delete-emptydir-data")
		s.meetIn(pod, schemas.EffectNeedsFlag, schemas.ObstacleEmptyDir, func(workload string) wording {
			return wording{
				summary: workload + " would lose what is in the emptyDir " + volumesOf(pod, "emptyDir"),
				advice:  "If it can do without that, give kubectl drain --delete-emptydir-data.",
			}
		})
	}
	for _, pod := range f[withHostPath] {
		s.meetIn(pod, schemas.EffectNote, schemas.ObstacleHostPath, func(workload string) wording {
			return wording{
				summary: workload + " would leave behind what is in the hostPath " + volumesOf(pod, "hostPath"),
				advice:  "If it keeps data there, move that to a volume claim first.",
			}
		})
	}
	if len(f[daemons]) > 0 {
		s.flags.Insert("--ignore-daemonsets")
	}
}

// forbidsDisruption only slows a drain where the annotation runs out, or the pod ends by itself.
func (s *survey) forbidsDisruption(pod *mirror.Object, annotation, drainer string, runsOut bool) {
	policy := pod.Doc.Get("spec", "restartPolicy").Text()
	passes := runsOut || policy == "Never" || policy == "OnFailure"
	s.meetIn(pod, blocksIf(!passes), schemas.ObstacleDoNotDisrupt, func(workload string) wording {
		w := wording{
			summary:  fmt.Sprintf("%s forbids disruption with %s: %s", workload, annotation, annotationOf(pod, annotation)),
			evidence: []string{drainer + " would not evict it. kubectl drain does not read the annotation, and would"},
			advice:   "Ask its owners to remove the annotation, or to move the pod when it suits them.",
		}
		if runsOut {
			w.advice = "Wait until the pod has run for that long."
		} else if passes {
			w.advice = "Wait until the pod has finished."
		}
		return w
	})
}

func annotationOf(pod *mirror.Object, name string) string {
	return pod.Doc.Get("metadata", "annotations", name).Text()
}

func volumesOf(pod *mirror.Object, source string) string {
	var names []string
	for volume := range pod.Doc.Get("spec", "volumes").Items() {
		if volume.Get(source).Exists() {
			names = append(names, volume.Get("name").Text())
		}
	}
	return text.Some(names, named)
}
