package preflight

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/schemas"
)

// trouble is a finding, with the one that it goes back to.
type trouble struct{ finding, root *schemas.Finding }

// setbacks names the rules whose trouble does not pass by waiting, so that it counts before their wait is over.
var setbacks = []string{"pod-crash-loop", "pod-image-pull", "pod-config-error", "workload-cannot-create-pods"}

func troublesIn(report schemas.Report, mayGrow bool) map[mirror.Key][]trouble {
	troubles := map[mirror.Key][]trouble{}
	for _, incident := range report.Incidents {
		// A cause comes before its symptoms.
		roots := map[schemas.Cause]*schemas.Finding{}
		for i := range incident.Findings {
			finding := &incident.Findings[i]
			root := finding
			if finding.Cause != nil {
				root = cmp.Or(roots[*finding.Cause], finding)
			}
			roots[schemas.Cause{Rule: finding.Rule, Object: finding.Object}] = root
			key := mirror.KeyOf(finding.Object)
			troubles[key] = append(troubles[key], trouble{finding, root})
		}
	}
	for i := range report.Pending {
		if finding := &report.Pending[i].Finding; slices.Contains(setbacks, finding.Rule) || finding.Rule == "pod-unschedulable" && !mayGrow {
			key := mirror.KeyOf(finding.Object)
			troubles[key] = append(troubles[key], trouble{finding, finding})
		}
	}
	return troubles
}

// worded gives the cure of the root, since that of a symptom would not last.
func (t trouble) worded() wording {
	w := wording{summary: t.finding.Summary, evidence: slices.Clone(t.finding.Evidence[:min(len(t.finding.Evidence), named)]), advice: t.root.Advice}
	if t.root != t.finding {
		w.evidence = append(w.evidence, "Cause: "+t.root.Summary)
	}
	return w
}

// judgeStuck tells the pods that will not go, for which a drain waits, from those that are only unwell.
func (s *survey) judgeStuck(f facts) {
	goes, late, lost := sets.New(f[leaving]...), sets.New(f[overdue]...), sets.New(f[longOverdue]...)
	for _, pod := range f[unfinished].with(f[leaving]) {
		troubles := s.troubles[pod.Key]
		for _, t := range troubles {
			key := obstacleKey{schemas.EffectNote, schemas.ObstaclePodStuck, s.workloadOf(pod), t.finding.Rule}
			if late.Has(pod) {
				key.effect, key.reason = schemas.EffectBlocks, schemas.ObstaclePodTerminating
			} else if goes.Has(pod) {
				continue
			}
			s.meet(key, t.worded, pod)
		}
		if late.Has(pod) && len(troubles) == 0 {
			s.meetIn(pod, blocksIf(lost.Has(pod)), schemas.ObstaclePodTerminating, func(workload string) wording {
				return wording{
					summary: workload + " has a pod past its deletion deadline, and a drain waits for it to go",
					advice:  "If it stays, look at its finalizers and at its node's kubelet.",
				}
			})
		}
	}
}

// stoppedKubelet names the rules which find that a node would not tear down an evicted pod.
var stoppedKubelet = []string{"node-not-ready", "node-kubelet-stalled"}

// drainStuck knows of a drain that has begun, and so of refusals that nothing in view explains.
const drainStuck = "node-drain-stuck"

// judgeNode comes after all else that may block the node.
func (s *survey) judgeNode(node *mirror.Object, f facts) {
	pods, told := f[unfinished], false
	for _, t := range s.troubles[node.Key] {
		key := obstacleKey{schemas.EffectNote, schemas.ObstacleNodeStuck, node.Ref(), t.finding.Rule}
		switch stopped := slices.Contains(stoppedKubelet, key.rule); {
		case key.rule == drainStuck && s.explained.Has(node.Name):
		case len(pods) > 0 && (stopped || key.rule == drainStuck):
			key.effect, told = schemas.EffectBlocks, true
			s.meet(key, t.worded, pods...)
		default:
			s.meet(key, t.worded)
		}
	}
	for condition := range node.Doc.Get("status", "conditions").Items() {
		if condition.Get("type").Text() == "Ready" && condition.Get("status").Text() != "True" && len(pods) > 0 && !told {
			s.meet(obstacleKey{effect: schemas.EffectBlocks, reason: schemas.ObstacleNodeStuck, object: node.Ref()}, func() wording {
				return wording{
					summary:  node.String() + " is not Ready, so its evicted pods may stay Terminating",
					evidence: []string{condition.Get("message").Text()},
					advice:   "Bring its kubelet and container runtime back. If the machine is gone for good, delete the Node and do without a drain.",
				}
			}, pods...)
		}
	}
}
