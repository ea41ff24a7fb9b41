package engine

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/internal/ownership"
	"github.com/unstick-dev/unstick/rules/internal/ruleset"
	"github.com/unstick-dev/unstick/schemas"
)

var (
	fourTeams       = ownership.Teams{Keys: []string{"team"}, Fallback: "ops", Names: []string{"db", "ops", "pay", "shop"}}
	lostWithVictims = strings.Replace(lostRule, "for: 5m", "affects: [object.pods()], for: 5m", 1)
)

func (w *world) configure(options ruleset.Options, rules ...string) {
	w.set = compileWith(w.t, options, rules...)
	w.SetRules(w.set)
}

func (w *world) hasTeams(want ...string) {
	w.t.Helper()
	if w.run(10 * time.Second); !slices.Equal(w.last[1].Teams, want) {
		w.t.Fatalf("the teams are %q, want %q", w.last[1].Teams, want)
	}
}

func namespaceWith(name, metadata string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %s, %s}}`, name, metadata)
}

func replicaSetWith(name, metadata string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: %s, namespace: shop, %s}}`, name, metadata)
}

func TestAnIncidentNamesTheOwnerOfItsCauseAndThenThoseAffected(t *testing.T) {
	w := newWorld(t, lostWithVictims, stuckRule)
	objects := []string{
		node("n", "Unknown", w.ago(time.Hour)), namespaceWith("shop", "labels: {team: shop}"),
		replicaSetWith("cards", "annotations: {team: pay}"), pod("cards-0", "n", "cards", w.ago(time.Hour)),
		replicaSetWith("odd", "labels: {team: C0BOSS}"), pod("odd-0", "n", "odd", ""), pod("web-0", "n", "", ""),
	}
	w.put(objects...)
	w.hasTeams()
	w.configure(ruleset.Options{Teams: fourTeams}, lostWithVictims, stuckRule)
	w.hasTeams("ops", "pay", "shop")
	if got := w.last[1]; !slices.Equal(got.UnknownTeams, []string{"C0BOSS"}) || got.Findings[0].Team != "ops" || got.Findings[1].Team != "pay" {
		t.Errorf("got %+v", got)
	}
	w.restart(objects...)
	w.hasTeams("ops", "pay", "shop")

	w.put(namespaceWith("shop", "labels: {team: db}"))
	w.hasTeams("ops", "db", "pay")
	w.deletePods("cards-0", "web-0")
	w.put(node("n", "True", w.ago(0)))
	w.run(time.Hour)
	if got := w.last[1].Told(); !got.Resolved() || !slices.Equal(got.Teams, []string{"ops", "pay", "shop", "db"}) {
		t.Errorf("it ended as %q with the teams %q", got.Reason, got.Teams)
	}
}

func TestNoTeamIsLostToTheBoundOnWorkloads(t *testing.T) {
	w := newWorld(t, lostWithVictims)
	w.configure(ruleset.Options{Teams: fourTeams}, lostWithVictims)
	w.put(node("n", "Unknown", w.ago(time.Hour)), replicaSetWith("z", "labels: {team: pay}"), pod("z-0", "n", "z", ""))
	for n := range maxScopes {
		w.put(pod(fmt.Sprint("p", n), "n", "", ""))
	}
	w.hasTeams("ops", "pay")
	if slices.ContainsFunc(w.last[1].Workloads, func(s schemas.Scope) bool { return s.Name == "z" }) {
		t.Error("the team's workload was not cut, so this shows nothing")
	}
}

func TestScopedOverridesFollowLabels(t *testing.T) {
	w := newWorld(t, lostRule, stuckRule)
	w.configure(ruleset.Options{Teams: fourTeams, Overrides: map[string]schemas.Override{
		"*": {Scoped: []schemas.ScopedOverride{{Selector: schemas.Selector{Namespaces: []string{"sh*"}}, Severity: schemas.SeverityInfo}}},
		"stuck": {For: new(schemas.Duration(time.Hour)), Scoped: []schemas.ScopedOverride{
			{Selector: schemas.Selector{Teams: []string{"pay"}}, For: new(schemas.Duration(time.Minute)), Severity: schemas.SeverityCritical},
			{Selector: schemas.Selector{Labels: map[string]string{"tier": "batch"}}, Disabled: new(true)},
		}},
	}}, lostRule, stuckRule)
	w.put(namespaceWith("shop", ""), replicaSetWith("a", ""), pod("a-0", "n", "a", w.ago(0)))
	w.put(replicaSetWith("b", "labels: {team: pay, tier: batch}"), pod("b-0", "n", "b", w.ago(0)), pod("c", "n", "", w.ago(0)))
	w.pass(10 * time.Minute)
	w.put(replicaSetWith("a", "labels: {team: pay}"))
	w.pass(0, "#1 stuck/a-0")
	w.put(replicaSetWith("b", "labels: {team: pay}"))
	w.pass(0, "#2 stuck/b-0")
	w.pass(50*time.Minute, "#3 stuck/c")
	w.put(namespaceWith("shop", "labels: {tier: batch}"))
	w.run(time.Minute)
	for n, want := range map[int]schemas.Severity{1: schemas.SeverityCritical, 3: schemas.SeverityInfo} {
		if got := w.last[n]; got.Severity != want || got.Reason != schemas.ResolvedRuleRemoved {
			t.Errorf("#%d is %s, and ended as %q", n, got.Severity, got.Reason)
		}
	}
}
