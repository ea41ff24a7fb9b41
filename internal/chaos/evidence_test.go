package chaos

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick-dev/unstick/internal/chaos/checker"
	"github.com/unstick-dev/unstick/internal/lab/kubelet"
)

// observed is the evidence that needs neither NATS nor the API server. Effects are read before their causes.
func (r *run) observed() (e checker.Evidence) {
	threads := slices.Concat(r.cards(), r.tickets())
	var hooks []checker.Write
	var events []checker.Event
	r.record(func() { hooks, events = slices.Clone(r.log.Writes), slices.Clone(r.log.Events) })
	writes := r.apiWrites()
	r.record(func() {
		data, _ := json.Marshal(r.log)
		_ = json.Unmarshal(data, &e)
	})
	e.Threads, e.Events, e.Writes = threads, events, slices.Concat(writes, hooks)
	return e
}

func (r *run) evidence() (e checker.Evidence, err error) {
	trail, err := r.trail()
	e = r.observed()
	if e.Trail = trail; err == nil {
		e.StuckNow, err = r.stuckNow()
	}
	return e, err
}

func (r *run) stuckNow() (uids []string, err error) {
	pods, err := r.pods().List(r.ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp != nil && pod.DeletionTimestamp.Time.Before(time.Now()) {
			uids = append(uids, string(pod.UID))
		}
	}
	nodes, err := r.nodes().List(r.ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, node := range slices.DeleteFunc(nodes.Items, func(n corev1.Node) bool { return kubelet.Ready(&n) }) {
		uids = append(uids, string(node.UID))
	}
	return uids, nil
}

type auditEvent struct {
	AuditID, Verb            string
	User                     struct{ Username string }
	ObjectRef                struct{ Resource, Name string }
	ResponseStatus           struct{ Code int }
	ResponseObject           struct{ Metadata struct{ UID string } }
	RequestReceivedTimestamp time.Time
}

// apiWrites reads the API server's audit log. Any write but a remedy gets an action that nobody can have approved.
func (r *run) apiWrites() (writes []checker.Write) {
	log, err := os.ReadFile(r.lab.AuditLog())
	if !os.IsNotExist(err) {
		r.must(err)
	}
	actions := map[string]string{"remediator patch pods": "remove-finalizer", "remediator delete pods": "force-delete-pod"}
	place := map[string]int{}
	for line := range bytes.Lines(log) {
		var e auditEvent
		if json.Unmarshal(line, &e) != nil {
			continue // The server was killed while writing it.
		}
		what := strings.TrimPrefix(e.User.Username, "system:serviceaccount:"+namespace+":") + " " + e.Verb + " " + e.ObjectRef.Resource
		if what == "remediator create events" {
			continue
		}
		if _, begun := place[e.AuditID]; !begun {
			place[e.AuditID], writes = len(writes), append(writes, checker.Write{})
		}
		writes[place[e.AuditID]] = checker.Write{
			Action: cmp.Or(actions[what], what), Name: e.ObjectRef.Name, UID: e.ResponseObject.Metadata.UID,
			At: e.RequestReceivedTimestamp, Status: e.ResponseStatus.Code,
		}
	}
	return writes
}

func (r *run) trail() (steps []checker.Step, err error) {
	output, err := r.cli("audit", "-o", "json")
	if err != nil {
		return nil, err
	}
	var events []struct {
		Type string
		Time time.Time
		Data struct {
			Refusal  string
			Outcome  *struct{}
			Actor    struct{ Via, ID string }
			Proposal struct {
				ID, Action string
				Targets    []struct{ Object struct{ Name string } }
			}
		}
	}
	err = json.Unmarshal(output, &events)
	for _, e := range events {
		p := e.Data.Proposal
		step := checker.Step{Type: lastWord(e.Type), Proposal: p.ID, Action: p.Action, Via: e.Data.Actor.Via, Refusal: e.Data.Refusal, At: e.Time}
		if step.Via == "slack" {
			step.By = e.Data.Actor.ID
		}
		if e.Data.Outcome != nil && len(p.Targets) == 1 {
			step.Target = p.Targets[0].Object.Name
		}
		steps = append(steps, step)
	}
	return steps, err
}
