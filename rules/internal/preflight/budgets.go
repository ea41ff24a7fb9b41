package preflight

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/packed"
	"github.com/unstick-dev/unstick/schemas"
)

// standing is a budget's status, and what will become of it.
type standing struct {
	*mirror.Object
	allowed, healthy, desired, expected int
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
	b := &standing{Object: budget, allowed: count("disruptionsAllowed"), healthy: count("currentHealthy"), desired: count("desiredHealthy"), expected: count("expectedPods")}
	s.standings[budget] = b
	pods := func(states ...string) (found objects) {
		for _, state := range states {
			// One of its pods is in view, so the others are.
			more, _ := s.reader.Pods(budget, state)
			found = append(found, more...)
		}
		return found
	}
	// With a number in minAvailable the controller expects every pod that it finds, and otherwise the owners' replicas.
	countsPods, lost := budget.Doc.Get("spec", "minAvailable").Type() == packed.Number, 0
	if countsPods {
		lost = len(pods("Succeeded", "Failed"))
	}
	// A StatefulSet makes no pod until its namesake has gone.
	b.unhealthy = append(pods("Pending", "NotReady", "Unknown"), slices.DeleteFunc(pods("Terminating"), func(pod *mirror.Object) bool {
		return !countsPods && s.workloadOf(pod).Kind != "StatefulSet"
	})...)
	for _, pod := range b.unhealthy {
		if troubles := s.troubles[pod.Key]; len(troubles) > 0 {
			lost, b.causes = lost+1, append(b.causes, troubles[0])
		}
	}
	if missing := b.expected - b.healthy - len(b.unhealthy); missing > 0 && !countsPods {
		for _, owner := range s.reader.Lineage(covered)[1:] {
			if troubles := s.troubles[owner.Key]; len(troubles) > 0 {
				lost, b.causes = lost+missing, append(b.causes, troubles[0])
				break
			}
		}
	}
	b.spare = max(b.expected-lost, b.healthy) - b.desired
	return b
}

// judgeBudgets takes the pods that would not be replaced once they were evicted.
func (s *survey) judgeBudgets(f facts, unreplaced sets.Set[*mirror.Object]) {
	var order []*standing
	under := map[*standing]objects{}
	for _, pod := range slices.Concat(f[protected], f[rationed]) {
		// The library has just asked the same.
		budgets, _ := s.reader.Budgets(pod)
		if len(budgets) > 1 {
			s.overlap(pod, budgets)
			continue
		}
		b := s.standingOf(budgets[0], pod)
		if under[b] == nil {
			order = append(order, b)
		}
		under[b] = append(under[b], pod)
	}
	failed, stale := sets.New(f[failedBudgets]...), sets.New(f[staleBudgets]...)
	hopeless, exhausted := sets.New(f[hopelessBudgets]...), sets.New(f[exhaustedBudgets]...)
	for _, b := range order {
		pods := under[b]
		meet := func(lasting bool, reason schemas.ObstacleReason, word func() wording) {
			s.meet(obstacleKey{effect: blocksIf(lasting), reason: reason, object: b.Ref()}, word, pods...)
		}
		gone := len(slices.DeleteFunc(slices.Clone(pods), func(pod *mirror.Object) bool { return !unreplaced.Has(pod) }))
		switch refuses := s.refused.Has(pods[0]); {
		case failed.Has(b.Object):
			meet(true, schemas.ObstacleBudgetFailed, b.failed)
		case stale.Has(b.Object):
			meet(true, schemas.ObstacleBudgetStale, b.stale)
		case hopeless.Has(b.Object):
			meet(true, schemas.ObstacleBudgetNeverAllows, b.neverAllows)
		case refuses && (exhausted.Has(b.Object) || slices.ContainsFunc(pods, func(pod *mirror.Object) bool { return !s.freedInTime(pod, b) })):
			meet(true, schemas.ObstacleBudgetShort, func() wording { return b.short("allows no eviction, and is not recovering") })
		// Pods are evicted in any order, so those that do not come back may use up the budget first.
		case gone > 0 && gone >= b.spare && len(pods) > max(b.spare, b.allowed):
			meet(true, schemas.ObstacleBudgetPaces, b.runsOut)
		case refuses:
			meet(false, schemas.ObstacleBudgetShort, func() wording { return b.short("allows no eviction until more of its pods are Ready") })
		case len(pods) > b.allowed:
			meet(false, schemas.ObstacleBudgetPaces, b.paces)
		}
	}
}

// freedInTime reports whether a pod can be evicted once the others have recovered. One that stays unready uses up no disruption.
func (s *survey) freedInTime(pod *mirror.Object, b *standing) bool {
	return b.spare > 0 || b.spare == 0 && b.desired > 0 && len(s.troubles[pod.Key]) > 0 && slices.Contains(b.unhealthy, pod)
}

func (s *survey) overlap(pod *mirror.Object, budgets objects) {
	s.meetIn(pod, schemas.EffectBlocks, schemas.ObstacleBudgetsOverlap, func(workload string) wording {
		return wording{
			summary:  workload + " is under more than one disruption budget: " + namesOf(budgets),
			evidence: []string{"The eviction API refuses such a pod, whatever the budgets allow"},
			advice:   "Delete all but one, or change their selectors so that each pod has only one.",
		}
	})
}

func (b *standing) title() string { return "Disruption budget " + b.Namespace + "/" + b.Name + " " }

func (b *standing) counts() string {
	field := "minAvailable"
	if !b.Doc.Get("spec", field).Exists() {
		field = "maxUnavailable"
	}
	return fmt.Sprintf("%s is %s: %d of %s healthy, %d required", field, b.Doc.Get("spec", field).Text(), b.healthy, text.Count(b.expected, "pod"), b.desired)
}

func (b *standing) failed() wording {
	w := wording{
		summary: b.title() + "cannot be worked out, and refuses every eviction",
		advice:  "Give it a whole number in minAvailable, or narrow its selector to the pods of workloads that can be scaled.",
	}
	for condition := range b.Doc.Get("status", "conditions").Items() {
		w.evidence = append(w.evidence, condition.Get("message").Text())
	}
	return w
}

func (b *standing) stale() wording {
	return wording{
		summary: b.title() + "refuses evictions until its latest change has been processed",
		advice:  "Unless it was changed a moment ago, check that kube-controller-manager is running and has a leader.",
	}
}

func (b *standing) neverAllows() wording {
	w := wording{b.title() + "never allows an eviction", []string{b.counts()}, "Add a replica, or relax the budget, as with maxUnavailable: 1."}
	if limit := b.Doc.Get("spec", "maxUnavailable"); b.expected == 0 {
		w.advice = "It can count no replicas, as with pods that have no controller. Give it a whole number in minAvailable."
	} else if limit.Exists() || b.Doc.Get("spec", "minAvailable").Text() == "100%" {
		w.advice = "Relax the budget, as with maxUnavailable: 1. More replicas would not help. If an operator made it, change it there."
	}
	return w
}

func (b *standing) short(summary string) wording {
	w := wording{b.title() + summary, []string{b.counts()}, "It allows evictions again once it has more healthy pods than it requires."}
	if len(b.unhealthy) > 0 {
		w.evidence = append(w.evidence, "Not Ready: "+namesOf(b.unhealthy))
	}
	if len(b.causes) > 0 {
		root := b.causes[0].root
		w.evidence, w.advice = append(w.evidence, "Cause: "+root.Summary), root.Advice+" "+w.advice
	}
	return w
}

func (b *standing) runsOut() wording {
	return wording{
		b.title() + "would run out, as it covers pods that would not come back",
		[]string{b.counts()}, "Give those pods a controller and a node that can take them, or relax the budget.",
	}
}

func (b *standing) paces() wording {
	return wording{
		b.title() + "lets only " + text.Count(b.allowed, "pod") + " go at a time",
		[]string{b.counts()}, "Allow time for replacements to become Ready in between.",
	}
}
