package preflight

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/schemas"
)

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
	failed, stale, exhausted := sets.New(f[failedBudgets]...), sets.New(f[staleBudgets]...), sets.New(f[exhaustedBudgets]...)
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
		case refuses && b.desired >= b.replicas:
			meet(true, schemas.ObstacleBudgetNeverAllows, b.neverAllows)
		case refuses && (exhausted.Has(b.Object) || slices.ContainsFunc(pods, func(pod *mirror.Object) bool { return !s.freedInTime(pod, b) })):
			meet(true, schemas.ObstacleBudgetShort, func() wording { return b.short("allows no eviction, and is not recovering") })
		// Pods are evicted in any order, so those that do not come back may use up the budget first.
		case gone > 0 && gone >= b.spare && len(pods) > max(b.spare, b.allowed):
			meet(true, schemas.ObstacleBudgetPaces, b.runsOut)
		case refuses:
			s.needOwner(b, pods[0])
			meet(false, schemas.ObstacleBudgetShort, func() wording { return b.short("allows no eviction until more of its pods are Ready") })
		case len(pods) > b.allowed:
			meet(false, schemas.ObstacleBudgetPaces, b.paces)
		}
	}
}

// needOwner notes a pod's owner that is not in view. Without it, a rollout's extra pod passes for a replica.
func (s *survey) needOwner(b *standing, pod *mirror.Object) {
	top := mirror.TopKey(s.reader.Lineage(pod))
	if top.Kind == "ReplicaSet" || top.Kind == "Deployment" {
		if _, err := s.reader.Lookup(top); err != nil {
			s.cannotJudge(b.Object, err)
		}
	}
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
	limit := "It has neither minAvailable nor maxUnavailable"
	for _, field := range []string{"minAvailable", "maxUnavailable"} {
		if value := b.Doc.Get("spec", field); value.Exists() {
			limit = field + " is " + value.Text()
		}
	}
	return fmt.Sprintf("%s: %d of %s healthy, %d required", limit, b.healthy, text.Count(max(b.replicas, b.healthy), "pod"), b.desired)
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
	w := wording{summary: b.title() + "never allows an eviction", evidence: []string{b.counts()}}
	least := b.Doc.Get("spec", "minAvailable")
	digits, isShare := strings.CutSuffix(least.Text(), "%")
	n, _ := strconv.Atoi(digits)
	switch owner := mirror.TopOwner(objects{b.Object}); {
	case owner != nil:
		w.advice = owner.String() + " makes this budget, and would undo a change to it. Relax it there, or have its operator move the pod."
	case b.Doc.Get("status", "expectedPods").Int() == 0:
		w.advice = "It can count no replicas, as with pods that have no controller. Give it a whole number in minAvailable."
	case !least.Exists() || isShare && n >= 100:
		w.advice = "Relax the budget, as with maxUnavailable: 1. More replicas would not help."
	default:
		enough := n + 1
		if isShare {
			// The controller rounds a share up, so what is left of the whole must come to one pod.
			enough = (99 + 100 - n) / (100 - n)
		}
		w.advice = fmt.Sprintf("Run at least %d replicas, or relax the budget, as with maxUnavailable: 1.", enough)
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
