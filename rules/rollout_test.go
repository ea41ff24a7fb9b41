package rules_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/unstick-dev/unstick/internal/kube/trim"
	"github.com/unstick-dev/unstick/rules"
	"github.com/unstick-dev/unstick/schemas"
)

// In these manifests, @2h is the time two hours ago.
const (
	oldApp    = `spec: {containers: [{name: app, image: "web:1", env: [{name: DB_URL, value: hunter2}]}]}`
	newApp    = `spec: {containers: [{name: app, image: "web:2", env: [{name: DB_URL, value: hunter3}]}]}`
	restarted = `metadata: {annotations: {kubectl.kubernetes.io/restartedAt: now}}, ` + oldApp
	reused    = `, deployment.kubernetes.io/revision-history: "1"`
	changed   = "image of app from web:1 to web:2"
)

func deployment(progress, since string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop, generation: 5}, spec: {replicas: 2},
 status: {observedGeneration: 5, replicas: 2, updatedReplicas: 1, conditions: [{type: Progressing, reason: %s, lastUpdateTime: @%s, lastTransitionTime: @%[2]s}]}}`, progress, since)
}

func replicaSet(number int, age, template, annotations string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: r%d, namespace: shop, creationTimestamp: @%s,
 annotations: {deployment.kubernetes.io/revision: "%[1]d"%[4]s}, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web}]}, spec: {template: {%[3]s}}}`,
		number, age, template, annotations)
}

// revisionPod is of a ReplicaSet such as r2, or of a workload's revision such as DaemonSet/b.
func revisionPod(name, of, age, spec, status string) string {
	owner, hash := "kind: ReplicaSet, name: "+of, ""
	if kind, revision, found := strings.Cut(of, "/"); found {
		owner, hash = "name: web, kind: "+kind, revision
	}
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: shop, creationTimestamp: @%s, labels: {controller-revision-hash: "%s"},
 ownerReferences: [{apiVersion: apps/v1, %s}]}, %s, status: {phase: Running, %s}}`, name, age, hash, owner, spec, status)
}

func readyFor(age string) string {
	return `conditions: [{type: Ready, status: "True", lastTransitionTime: @` + age + `}], containerStatuses: [{name: app, ready: true}]`
}

func crashes(times int) string {
	return fmt.Sprintf(`conditions: [{type: Ready, status: "False", lastTransitionTime: @50m}], containerStatuses: [{name: app, restartCount: %d,
 state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1, startedAt: @1m, finishedAt: @1m}}}]`, times)
}

func TestFindingsSayWhatChanged(t *testing.T) {
	set := value[*rules.Set](t)(rules.Load(rules.Sources{}))
	now := time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC)
	stuck, first := deployment("ProgressDeadlineExceeded", "50m"), replicaSet(1, "700h", oldApp, "")
	bad := func(of, spec string) string { return revisionPod("bad", of, "1h", spec, crashes(15)) }
	old := func(of, status string) string { return revisionPod("old", of, "600h", oldApp, status) }
	statefulSet := func(current string) string {
		return `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: web, namespace: shop, generation: 2}, spec: {replicas: 3},
 status: {observedGeneration: 2, replicas: 2, updatedReplicas: 1, updateRevision: b, currentRevision: ` + current + `}}`
	}
	const daemonSet = `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: web, namespace: shop, generation: 2},
 status: {observedGeneration: 2, desiredNumberScheduled: 2, updatedNumberScheduled: 1}}`
	const rolledOut = "Revision 2 was rolled out at 2026-01-31T11:00:00Z. "
	const byPods = "Revision b was rolled out at or before 2026-01-31T11:00:00Z"
	unmarked := strings.NewReplacer(", value: hunter2", "")
	const unseen = ". The values of variables and the commands could not be compared"

	for name, c := range map[string]struct {
		objects []string
		// said is all that the crashing pod's finding says of revisions.
		said string
		// undo is "suggested", or else a part of what the rollout's finding says in its place.
		undo string
	}{
		"a bad release": {
			[]string{stuck, first, old("r1", readyFor("600h")), replicaSet(2, "1h", newApp, ""), bad("r2", newApp)},
			rolledOut + "Changed since revision 1, the last that worked: " + changed + "; variable DB_URL of app changed", "suggested",
		},
		"no old pod shows that it worked": {
			[]string{stuck, first, replicaSet(2, "1h", newApp, ""), bad("r2", newApp)},
			rolledOut + "Changed since revision 1: " + changed + "; variable DB_URL of app changed", "suggested",
		},
		"the old pods crash too": {
			[]string{stuck, first, old("r1", crashes(15)), replicaSet(2, "1h", newApp, ""), bad("r2", newApp)},
			rolledOut + "Changed since revision 1: " + changed + "; variable DB_URL of app changed", "the pods of revision 1 fail too",
		},
		"an old pod is between two crashes": {
			[]string{stuck, first, old("r1", strings.Replace(readyFor("5s"), "ready: true", "ready: true, restartCount: 9", 1)), replicaSet(2, "1h", newApp, ""), bad("r2", newApp)},
			rolledOut + "Changed since revision 1: " + changed + "; variable DB_URL of app changed", "the pods of revision 1 fail too",
		},
		"a restart": {
			[]string{stuck, first, old("r1", readyFor("600h")), replicaSet(2, "1h", restarted, ""), bad("r2", oldApp)},
			rolledOut + "Only a restart sets it apart from revision 1, the last that worked", "differs only by a restart",
		},
		"two bad releases": {
			[]string{stuck, first, old("r1", readyFor("600h")), replicaSet(2, "2h", `spec: {containers: [{name: app}]}`, ""), replicaSet(3, "1h", newApp, ""), bad("r3", newApp)},
			"Revision 3 was rolled out at 2026-01-31T11:00:00Z. Changed since revision 1, the last that worked: " + changed + "; variable DB_URL of app changed", "--to-revision=1",
		},
		"a rollback uses an old ReplicaSet": {
			[]string{stuck, replicaSet(3, "700h", oldApp, reused), old("r3", readyFor("600h")), replicaSet(2, "3h", newApp, ""), bad("r3", oldApp)},
			"Revision 3, a rollback, was rolled out at about 2026-01-31T11:00:00Z. Changed since revision 2: image of app from web:2 to web:1; variable DB_URL of app changed",
			"the one that was rolled back from",
		},
		"a rollback long after the old ReplicaSet last made a pod": {
			[]string{
				strings.Replace(deployment("ReplicaSetUpdated", "1h"), "type: Progressing", `type: Progressing, status: "True"`, 1),
				replicaSet(3, "700h", oldApp, reused), revisionPod("evicted", "r3", "30h", oldApp, crashes(15)), replicaSet(2, "70h", oldApp+", metadata: {labels: {a: b}}", ""), bad("r3", oldApp),
			},
			"Revision 3, a rollback, was rolled out at about 2026-01-31T11:00:00Z. Changed since revision 2: label a removed", "the one that was rolled back from",
		},
		"marks of two collectors": {
			[]string{stuck, replicaSet(1, "700h", strings.Replace(oldApp, "hunter2", "…0123456789abcdef", 1), ""), replicaSet(2, "1h", restarted, ""), bad("r2", oldApp)},
			rolledOut + "Changed since revision 1: the time of the last restart" + unseen, "suggested",
		},
		"a dump of an earlier release has no marks": {
			[]string{stuck, replicaSet(1, "700h", unmarked.Replace(oldApp), ""), replicaSet(2, "1h", unmarked.Replace(restarted), ""), bad("r2", oldApp)},
			rolledOut + "Changed since revision 1: the time of the last restart" + unseen, "suggested",
		},
		"only one revision has marks": {
			[]string{stuck, replicaSet(1, "700h", unmarked.Replace(oldApp), ""), replicaSet(2, "1h", strings.Replace(newApp, "env:", "args: [a], env:", 1), ""), bad("r2", newApp)},
			rolledOut + "Changed since revision 1: " + changed + unseen, "suggested",
		},
		"a restart may hide a DaemonSet's changed value": {
			[]string{daemonSet, old("DaemonSet/a", readyFor("600h")), strings.Replace(bad("DaemonSet/b", oldApp), "labels:", "annotations: {kubectl.kubernetes.io/restartedAt: now}, labels:", 1)},
			byPods + ". Changed since revision a, the last that worked: the time of the last restart" + unseen, "suggested",
		},
		"no earlier revision is kept": {[]string{stuck, replicaSet(2, "1h", newApp, ""), bad("r2", newApp)}, "", "there is no earlier revision"},
		"it worked for weeks": {
			[]string{deployment("NewReplicaSetAvailable", "500h"), first, replicaSet(2, "500h", newApp, ""), revisionPod("bad", "r2", "500h", newApp, crashes(15))}, "", "",
		},
		"a new pod of an old rollout": {[]string{deployment("NewReplicaSetAvailable", "500h"), first, replicaSet(2, "500h", newApp, ""), bad("r2", newApp)}, "", ""},
		"a new pod of an old rollback": {
			[]string{deployment("NewReplicaSetAvailable", "500h"), replicaSet(3, "700h", oldApp, reused), replicaSet(2, "501h", newApp, ""), bad("r3", oldApp)}, "", "",
		},
		"a pod of the old revision": {[]string{deployment("ReplicaSetUpdated", "1m"), first, replicaSet(2, "1h", newApp, ""), bad("r1", oldApp)}, "", ""},
		"a StatefulSet": {
			[]string{statefulSet("a"), old("StatefulSet/a", readyFor("600h")), bad("StatefulSet/b", newApp)},
			byPods + ". Changed since revision a, the last that worked: " + changed + unseen, "suggested",
		},
		"a StatefulSet with no old pod": {
			[]string{statefulSet("a"), bad("StatefulSet/b", newApp)}, byPods + ", and cannot be compared with revision a", "suggested",
		},
		"a StatefulSet that only grows": {[]string{statefulSet("b"), old("StatefulSet/b", readyFor("600h")), bad("StatefulSet/b", oldApp)}, "", "It waits for pod bad"},
		"a canary that worked for weeks": {
			[]string{statefulSet("a"), old("StatefulSet/a", readyFor("600h")), revisionPod("well", "StatefulSet/b", "500h", newApp, readyFor("500h")), bad("StatefulSet/b", newApp)},
			"", "suggested",
		},
		"a DaemonSet": {
			[]string{daemonSet, old("DaemonSet/a", readyFor("600h")), bad("DaemonSet/b", newApp)},
			byPods + ". Changed since revision a, the last that worked: " + changed + unseen, "suggested",
		},
		"a DaemonSet whose old pods crash too": {
			[]string{daemonSet, old("DaemonSet/a", crashes(15)), bad("DaemonSet/b", newApp)},
			byPods + ". Changed since revision a: " + changed + unseen, "the pods of revision a fail too",
		},
	} {
		t.Run(name, func(t *testing.T) {
			findings := checkManifests(t, set, now, c.objects)
			pod, rollout := findings["pod-crash-loop bad"], findings["rollout-stuck web"]
			said := slices.DeleteFunc(pod.Evidence, func(line string) bool { return !strings.HasPrefix(line, "Revision") })
			if pod.Rule == "" || strings.Join(said, "\n") != c.said {
				t.Errorf("%q says %q\nwant %q", pod.Rule, said, c.said)
			}
			if rollout.Rule != "" && c.said != "" && !slices.Contains(rollout.Evidence, c.said) {
				t.Errorf("the rollout's evidence is %q", rollout.Evidence)
			}
			suggested := slices.ContainsFunc(rollout.Remediations, func(s schemas.Suggestion) bool { return s.Action == "rollout-undo" })
			if suggested != (c.undo == "suggested") || !suggested && !strings.Contains(fmt.Sprint(rollout.Evidence, rollout.Advice), c.undo) {
				t.Errorf("got %+v\nwant of the undo: %q", rollout, c.undo)
			}
			if strings.Contains(fmt.Sprint(findings), "hunter") {
				t.Errorf("a value is in %+v", findings)
			}
		})
	}
}

var ago = regexp.MustCompile(`@[0-9]+[hms]`)

// checkManifests gives the findings by their rule and their object's name.
func checkManifests(t *testing.T, set *rules.Set, now time.Time, manifests []string) map[string]schemas.Finding {
	check := set.Check(rules.CheckOptions{})
	for _, manifest := range manifests {
		manifest = ago.ReplaceAllStringFunc(manifest, func(age string) string {
			return `"` + now.Add(-value[time.Duration](t)(time.ParseDuration(age[1:]))).Format(time.RFC3339) + `"`
		})
		whole := value[[]byte](t)(yaml.YAMLToJSON([]byte(manifest)))
		value[int](t)(0, check.Add(value[[]byte](t)(trim.JSON(nil, whole))))
	}
	var view schemas.View
	for _, kind := range []string{"Pod", "ReplicaSet", "Deployment", "StatefulSet", "DaemonSet"} {
		view.Kinds = append(view.Kinds, schemas.KindView{Kind: kind, State: schemas.KindCurrent})
	}
	findings := map[string]schemas.Finding{}
	for _, incident := range value[schemas.Report](t)(check.Report(view, now)).Incidents {
		for _, finding := range incident.Findings {
			findings[finding.Rule+" "+finding.Object.Name] = finding
		}
	}
	return findings
}
