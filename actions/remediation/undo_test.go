package remediation

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unstick-dev/unstick/schemas"
)

const (
	oldTemplate = `metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: old, env: [{name: PASSWORD, value: hunter1}]}]}`
	// newTemplate is that of w.workload.
	newTemplate = `metadata: {labels: {a: b}}, spec: {` + containers + `}`
	podWorks    = `{status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`
	podCrashes  = `{status: {phase: Running, containerStatuses: [{name: c, image: old, imageID: "", ready: false, restartCount: 5, state: {waiting: {reason: CrashLoopBackOff}}}]}}`
)

// revision saves a template as the workload's controller would, with a pod if that has a status.
func (w *world) revision(of ref, number int, template, podStatus string) (saved ref) {
	var pod string
	if of.Kind == "Deployment" {
		saved = w.create(fmt.Sprintf(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: r%d, annotations: {deployment.kubernetes.io/revision: "%[1]d"}, %s},
 spec: {selector: {matchLabels: {a: b}}, template: {%s}}}`, number, ownedBy(of), template))
		pod = ownedBy(saved)
	} else {
		hash := fmt.Sprint("r", number)
		metadata := ownedBy(of)
		if of.Kind == "DaemonSet" {
			hash = fmt.Sprint("h", number)
			metadata = strings.Replace(metadata, "a: b", "a: b, controller-revision-hash: "+hash, 1)
		}
		saved = w.create(fmt.Sprintf(`{apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: r%d, %s}, revision: %[1]d, data: {spec: {template: {%[3]s}}}}`, number, metadata, template))
		pod = strings.Replace(ownedBy(of), "a: b", "a: b, controller-revision-hash: "+hash, 1)
	}
	if podStatus != "" {
		w.patch(w.pod(fmt.Sprint("p", number), pod, ""), podStatus, "status")
	}
	return saved
}

func TestAnUndoIsOfferedOnlyIfTheRevisionBeforeMayWork(t *testing.T) {
	restarted := strings.Replace(newTemplate, "labels:", "annotations: {kubectl.kubernetes.io/restartedAt: then}, labels:", 1)
	for name, c := range map[string]struct {
		kind string
		// earlier has a template and its pod's status for each revision but the newest.
		earlier [][2]string
		offered bool
	}{
		"it works":                         {"Deployment", [][2]string{{oldTemplate, podWorks}}, true},
		"it crashes":                       {"Deployment", [][2]string{{oldTemplate, podCrashes}}, false},
		"it never replaced the one before": {"Deployment", [][2]string{{restarted, podWorks}, {oldTemplate, ""}}, false},
		"it differs by a restart":          {"Deployment", [][2]string{{restarted, podWorks}}, false},
		"there is none":                    {"Deployment", nil, false},
		"a DaemonSet's crashes":            {"DaemonSet", [][2]string{{oldTemplate, podCrashes}}, false},
		"a StatefulSet's crashes":          {"StatefulSet", [][2]string{{oldTemplate, podCrashes}}, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			w.node(true)
			web := w.workload(c.kind)
			for i, earlier := range c.earlier {
				w.revision(web, i+1, earlier[0], earlier[1])
			}
			w.revision(web, len(c.earlier)+1, newTemplate, podCrashes)
			var asked []schemas.Proposal
			w.must(w.fixer().Fix(w.ctx, incidentOf(finding(web, "rollout-undo", "rollout-restart")), Dialogue{
				Ask:  func(p schemas.Proposal) Answer { asked = append(asked, p); return Answer{} },
				Tell: func(p schemas.Proposal) { t.Errorf("refused: %s", p.Reason) },
			}))
			w.expect(len(asked) > 0 && (asked[0].Action == "rollout-undo") == c.offered, asked)
			if target := asked[0].Targets[0]; c.offered {
				w.expect(fmt.Sprint(*target.Rollback) == "{1 [image of c from new to old variable PASSWORD of c changed]}", target.Rollback)
				w.expect(strings.HasSuffix(target.Command, " --to-revision 1"), target.Command)
			}
		})
	}
}

func TestAnApprovedUndoGoesOnlyToTheRevisionThatWasShown(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(w *world, saved ref)
		refusal   schemas.RefusalCode
	}{
		"renumbered": {func(w *world, saved ref) {
			w.patch(saved, `{metadata: {annotations: {deployment.kubernetes.io/revision: "2"}}}`)
		}, schemas.RefusedChanged},
		"edited": {func(w *world, saved ref) {
			w.patch(saved, `{spec: {template: {spec: {hostNetwork: true}}}}`)
		}, schemas.RefusedChanged},
		"crashing": {func(w *world, saved ref) {
			w.patch(w.pod("p", ownedBy(saved), ""), podCrashes, "status")
		}, schemas.RefusedPrecondition},
	} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			web := w.workload("Deployment")
			saved := w.revision(web, 1, oldTemplate, "")
			w.revision(web, 3, newTemplate, "")
			w.start("allow: [{action: rollout-undo}]")
			w.incident(finding(web, "rollout-undo"))
			p := w.proposal(1, schemas.ProposalOpen)
			c.meanwhile(w, saved)
			w.approve(p)
			w.refused(1, c.refusal)
		})
	}
}
