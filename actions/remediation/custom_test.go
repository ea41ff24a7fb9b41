package remediation

import (
	"fmt"
	"strings"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick-dev/unstick/internal/kube/inspect"
	"github.com/unstick-dev/unstick/internal/testkit/await"
	"github.com/unstick-dev/unstick/internal/testkit/lab"
	"github.com/unstick-dev/unstick/schemas"
)

const (
	lostDatabase  = "The cloud database stays behind."
	letDatabaseGo = "remove-finalizer finalizer=x.io/database"
	allowDatabase = "allow: [{action: remove-finalizer, kinds: [Database.@.example]}]"
)

// defineDatabase installs a kind in a group of this world's own, which the collector has in view and the remediator may change.
func (w *world) defineDatabase(clusterScoped bool) (definition ref) {
	group := w.name + ".example"
	_, err := w.lab.InstallCRD(w.ctx, lab.CRD{Group: group, Kind: "Database", ClusterScoped: clusterScoped}.Manifest())
	w.must(err)
	w.optional = []schemas.KindView{{Kind: "Database." + group, State: schemas.KindCurrent, Optional: true}}
	w.customRights = []rbacv1.PolicyRule{{APIGroups: []string{group}, Resources: []string{"databases"}, Verbs: []string{"get", "patch"}}}
	w.step(0)
	await.Until(w, "the kind to be found", func() bool {
		_, err := w.admin().Discover(w.ctx, "Database."+group)
		return err == nil
	})
	return inspect.Ref(w.get(ref{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: "databases." + group}))
}

func (w *world) heldDatabase(spec string) ref {
	return w.delete(w.create(fmt.Sprintf(
		`{apiVersion: @.example/v1, kind: Database, metadata: {name: db, finalizers: [x.io/database]}, spec: {%s}}`, spec)), metav1.DeleteOptions{})
}

func TestACustomKindLosesAFinalizerOnlyIfItIsNamed(t *testing.T) {
	for _, clusterScoped := range []bool{false, true} {
		t.Run(fmt.Sprint("cluster-scoped ", clusterScoped), func(t *testing.T) {
			w := parallelWorld(t)
			w.defineDatabase(clusterScoped)
			database, pod := w.heldDatabase(""), w.terminating("p", "finalizers: [x.io/a]", "")
			w.start("allow: [{action: remove-finalizer}]")
			w.incident(finding(database, letDatabaseGo), finding(pod, "remove-finalizer finalizer=x.io/a"))
			first := w.proposal(1, schemas.ProposalOpen)
			w.expect(len(first.Targets) == 1 && first.Targets[0].Object == pod, first)
			w.stop()

			w.start("allow: [{action: remove-finalizer, kinds: [Pod, Database.@.example]}]")
			p := w.proposal(2, schemas.ProposalOpen)
			w.expect(p.Targets[0].Object == database && strings.HasSuffix(p.Risk, " "+lostDatabase), p)
			w.approve(p)
			w.audited(schemas.EventRemediationApplied, "")
			w.expect(w.get(database) == nil, "it is still there")
			w.recover()
			await.Until(t, "the remedy to succeed", func() bool {
				w.step(time.Second)
				return w.proposals("i1")[1].State == schemas.ProposalSucceeded
			})
		})
	}
}

func TestACustomKindThatIsOutOfViewHoldsUpOnlyItself(t *testing.T) {
	w := parallelWorld(t)
	w.defineDatabase(false)
	w.optional[0].State = schemas.KindStale
	w.step(0)
	database, pod := w.heldDatabase(""), w.terminating("p", "finalizers: [x.io/a]", "")
	w.start("allow: [{action: remove-finalizer, kinds: [Pod, Database.@.example]}]")
	w.incident(finding(database, letDatabaseGo), finding(pod, "remove-finalizer finalizer=x.io/a"))
	w.expect(w.proposal(1, schemas.ProposalOpen).Targets[0].Object == pod && len(w.proposals("i1")) == 1, w.proposals("i1"))
	w.optional[0].State = schemas.KindCurrent
	w.step(sweep)
	w.expect(w.proposal(2, schemas.ProposalOpen).Targets[0].Object == database, w.proposals("i1"))
}

func TestTheGuardsCoverWhatGoesWithACustomResource(t *testing.T) {
	const held = `annotations: {unstick.dev/hold: "true"}`
	for name, c := range map[string]struct {
		arrange func(w *world, database ref)
		want    schemas.RefusalCode
	}{
		"a hold on its owner": {func(w *world, database ref) {
			owner := w.create(`{apiVersion: @.example/v1, kind: Database, metadata: {name: parent, ` + held + `}}`)
			w.patch(database, "{metadata: {"+ownedBy(owner)+"}}")
		}, schemas.RefusedHold},
		"a hold on its claim": {func(w *world, database ref) { w.claim("ReadWriteOnce", ownedBy(database)+", "+held) }, schemas.RefusedHold},
		"its running pod": {func(w *world, database ref) {
			w.node(true)
			set := w.workload("StatefulSet")
			w.patch(set, "{metadata: {"+ownedBy(database)+"}}")
			w.pod("p", ownedBy(set), "")
		}, schemas.RefusedSecondWriter},
		"another's pod on its claim": {func(w *world, database ref) {
			w.node(true)
			w.claim("ReadWriteMany", ownedBy(database))
			w.pod("p", "", mountsClaim)
		}, schemas.RefusedSecondWriter},
	} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			w.defineDatabase(false)
			database := w.heldDatabase("")
			c.arrange(w, database)
			w.start(allowDatabase)
			w.incident(finding(database, letDatabaseGo))
			w.refused(1, c.want)
		})
	}
}

func TestAClusterScopedResourceBelongsToTheNamespaceOfItsClaim(t *testing.T) {
	w := parallelWorld(t)
	w.defineDatabase(true)
	w.start(allowDatabase + ", protectedNamespaces: [@]")
	w.incident(finding(w.heldDatabase("claimRef: {namespace: @, name: db}"), letDatabaseGo))
	w.refused(1, schemas.RefusedProtected)
}

// offered gives what unstick fix would offer for a finding, or record as refused.
func (w *world) offered(fixer *Fixer, f schemas.Finding) []schemas.Proposal {
	return fixer.planner.Plan(w.ctx, incidentOf(f))
}

func TestAnUpgradeOfADefinitionIsFollowed(t *testing.T) {
	w := parallelWorld(t)
	definition, fixer := w.defineDatabase(false), w.fixer()
	f := finding(w.heldDatabase(""), letDatabaseGo)
	w.expect(len(w.offered(fixer, f)) == 1, "nothing is offered")
	const open = `schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}`
	w.patch(definition, `{spec: {versions: [{name: v1, served: false, storage: true, `+open+`}, {name: v2, served: true, storage: false, `+open+`}]}}`)
	await.Until(t, "the old version to go", func() bool {
		return w.lab.Client.Discovery().RESTClient().Get().AbsPath("/apis", w.name+".example/v1/databases").Do(w.ctx).Error() != nil
	})
	await.Until(t, "an offer through the new version", func() bool {
		all := w.offered(fixer, f)
		return len(all) == 1 && all[0].State == schemas.ProposalOpen
	})

	// No such Service exists, so nothing is called.
	w.patch(definition, `{spec: {conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: @, name: missing}}}}}}`)
	await.Until(t, "a refusal while the conversion fails", func() bool {
		all := w.offered(fixer, f)
		return len(all) == 1 && all[0].Outcomes[f.Object.UID].Refusal == schemas.RefusedUnreadable && strings.Contains(all[0].Reason, "conversion webhook")
	})
	w.patch(definition, `{spec: {conversion: {strategy: None, webhook: null}}}`)
}

func TestWhatStillHasContentKeepsItsFinalizers(t *testing.T) {
	w := parallelWorld(t)
	definition, fixer := w.defineDatabase(false), w.fixer()
	database, namespace := w.heldDatabase(""), inspect.Ref(w.get(inspect.Core("Namespace", "", w.name)))
	for _, holder := range []ref{definition, namespace} {
		w.patch(holder, `{metadata: {finalizers: [x.io/a]}}`)
		w.delete(holder, metav1.DeleteOptions{})
		for _, finalizer := range w.get(holder).GetFinalizers() {
			all := w.offered(fixer, finding(holder, "remove-finalizer finalizer="+finalizer))
			w.expect(len(all) == 0, all)
		}
	}
	var told []schemas.Proposal
	w.must(fixer.Fix(w.ctx, incidentOf(finding(database, letDatabaseGo)), w.agreeing(&told)))
	w.expect(w.get(database) == nil, told)

	emptied, err := w.lab.Client.CoreV1().Namespaces().Get(w.ctx, w.name, metav1.GetOptions{})
	w.must(err)
	emptied.Spec.Finalizers = nil
	_, err = w.lab.Client.CoreV1().Namespaces().Finalize(w.ctx, emptied, metav1.UpdateOptions{})
	w.must(err)
	for _, holder := range []ref{definition, namespace} {
		all := w.offered(fixer, finding(holder, "remove-finalizer finalizer=x.io/a"))
		w.expect(len(all) == 1 && all[0].State == schemas.ProposalOpen, all)
	}
}
