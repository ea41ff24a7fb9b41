package remediation

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/unstick-dev/unstick/internal/kube/inspect"
	"github.com/unstick-dev/unstick/internal/testkit/await"
	"github.com/unstick-dev/unstick/internal/testkit/lab"
	"github.com/unstick-dev/unstick/schemas"
)

// gateway is of a custom kind in a group of this world's own. Its plural follows no rule.
func (w *world) gateway() ref {
	_, err := w.lab.Client.Discovery().RESTClient().Post().AbsPath("/apis/apiextensions.k8s.io/v1/customresourcedefinitions").Body(w.json(
		`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gateways.@.example}, spec: {group: @.example, scope: Namespaced,
 names: {kind: Gateway, plural: gateways}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`)).DoRaw(w.ctx)
	w.must(err)
	var created inspect.Object
	w.must(created.UnmarshalJSON(w.json(`{apiVersion: @.example/v1, kind: Gateway, metadata: {name: g, namespace: @}}`)))
	await.Until(w, "the kind to be served", func() bool {
		resource, err := w.admin().Resource(w.ctx, inspect.Ref(&created))
		if err == nil {
			var stored *inspect.Object
			if stored, err = resource.Create(w.ctx, &created, metav1.CreateOptions{}); err == nil {
				created = *stored
			}
		}
		return err == nil
	})
	return inspect.Ref(&created)
}

func TestAnOperatorsPodDoesNotStopARemedyForItsNode(t *testing.T) {
	w := parallelWorld(t)
	node, gateway, agent := w.node(false), w.gateway(), w.workload("DaemonSet")
	w.patch(agent, "{metadata: {"+ownedBy(gateway)+"}}")
	w.pod("p", ownedBy(agent), "")
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer hook.Close()
	w.patch(agent, hold)
	w.start(`hooks: {h: {url: "` + hook.URL + `", secret: key}}, allow: [{action: call-hook, approvals: 0, rules: [stuck]}]`)
	w.incident(finding(node, "call-hook hook=h"))
	w.refused(1, schemas.RefusedHold)

	w.patch(agent, `{metadata: {annotations: null}}`)
	w.step(sweep)
	p := w.proposal(2, schemas.ProposalOpen)
	w.expect(p.Approvals == 1 && strings.Contains(p.Risk, gateway.String()+", so it cannot see a hold there"), p)
	w.approve(p)
	w.audited(schemas.EventRemediationApplied, "")

	w.patch(gateway, hold)
	var told []schemas.Proposal
	w.must(w.fixer().Fix(w.ctx, incidentOf(finding(node, "taint-out-of-service")), w.agreeing(&told)))
	w.expect(told[0].Outcomes[node.UID].Refusal == schemas.RefusedHold, "whoever may read the owner sees its hold")
}

func TestRightsOnACustomKindGoByTheClustersNameForIt(t *testing.T) {
	w := parallelWorld(t)
	w.gateway()
	file, err := load(t, "remediation: {allow: [{action: remove-finalizer, kinds: [Gateway."+w.name+".example]}]}")
	w.must(err)
	rights, err := Rights(Options{Config: file})
	w.must(err)
	account, err := w.lab.ServiceAccount(w.ctx, w.name, "remediator", lab.Grant{Rules: append(rights,
		rbacv1.PolicyRule{APIGroups: []string{w.name + ".example"}, Resources: []string{"gateways"}, Verbs: []string{"get"}})})
	w.must(err)
	missing, err := MissingRights(w.ctx, Options{Config: file, Kubernetes: account.Config}, "")
	w.must(err)
	w.expect(len(missing) == 1 && missing[0].Resources[0] == "gateways" && strings.Join(missing[0].Verbs, ",") == "patch", missing)
}

func TestWithoutTheRightToListBudgetsNothingIsDeletedAndTheRightIsNamed(t *testing.T) {
	w := parallelWorld(t)
	file, err := load(t, "remediation: {gather: 0s, limits: {unhealthyNodesPercent: 100}, allow: [{action: delete-pod, approvals: 0, rules: [stuck]}]}")
	w.must(err)
	options := Options{Config: file, Rules: []string{"stuck"}, Cluster: "prod", Clock: w.clock, Log: slog.New(slog.DiscardHandler)}
	rights, err := Rights(options)
	w.must(err)
	rights = slices.DeleteFunc(rights, func(r rbacv1.PolicyRule) bool { return r.Resources[0] == "poddisruptionbudgets" })
	options.Kubernetes = &rest.Config{Host: w.proxy(w.account(rights)), QPS: -1}
	r, err := New(options)
	w.must(err)
	w.run(r)
	w.incident(finding(w.serving("p", ""), "delete-pod"))
	w.refused(1, schemas.RefusedUnreadable)
	reason := w.proposals("i1")[0].Reason
	w.expect(strings.Contains(reason, `cannot list resource "poddisruptionbudgets"`) && strings.HasSuffix(reason, "the guards need that right"), reason)
}

func TestAChangeInATerminatingNamespaceLeavesAnEvent(t *testing.T) {
	w := parallelWorld(t)
	f := w.stuckPods(1)[0]
	w.delete(inspect.Core("Namespace", "", w.name), metav1.DeleteOptions{})
	var told []schemas.Proposal
	await.Until(t, "the namespace to refuse new content", func() bool {
		return w.lab.Client.CoreV1().RESTClient().Post().Namespace(w.name).Resource("configmaps").Body(w.json(`{metadata: {generateName: c}}`)).Do(w.ctx).Error() != nil
	})
	w.must(w.fixer().Fix(w.ctx, incidentOf(f), w.agreeing(&told)))
	events, err := w.lab.Client.CoreV1().Events("default").List(w.ctx, metav1.ListOptions{FieldSelector: "involvedObject.kind=Namespace,involvedObject.name=" + w.name})
	w.must(err)
	w.expect(len(events.Items) == 1 && strings.HasPrefix(events.Items[0].Message, f.Object.String()+": force-delete-pod, approved by root"), told[0].Outcomes)
}
