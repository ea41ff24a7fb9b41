//go:build bench && linux

package scale

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/bus/clusters"
	"github.com/unstick-dev/unstick/internal/bus/incidents"
	"github.com/unstick-dev/unstick/internal/bus/objects"
	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/internal/kube/trim"
	"github.com/unstick-dev/unstick/internal/testkit/await"
	"github.com/unstick-dev/unstick/internal/testkit/bustest"
	"github.com/unstick-dev/unstick/internal/testkit/synth"
	"github.com/unstick-dev/unstick/schemas"
)

const clusterName = "large"

func must(b *testing.B, err error) {
	if err != nil {
		b.Helper()
		b.Fatal(err)
	}
}

// site is a NATS server that holds a healthy cluster, and gets a heartbeat every second.
type site struct {
	b       *testing.B
	cluster synth.Cluster
	url     string
	bus     *bus.Bus
	writer  *objects.Writer
	written int
	// added counts the objects that are not the healthy cluster's.
	added int

	mu   sync.Mutex
	view schemas.View
}

func newSite(b *testing.B, pods int) *site {
	server := bustest.Start(b)
	s := &site{b: b, cluster: synth.Cluster{Pods: pods}, url: server.URL(), bus: server.Connect()}
	var err error
	s.writer, err = objects.OpenWriter(b.Context(), s.bus, clusterName)
	must(b, err)
	b.Cleanup(s.writer.Close)
	for _, kind := range kinds.All() {
		s.view.Kinds = append(s.view.Kinds, schemas.KindView{Kind: kind.Name, State: schemas.KindCurrent})
	}
	s.view.Version = s.cluster.Node(0).Status.NodeInfo.KubeletVersion
	must(b, s.heartbeat())
	for object := range s.cluster.Objects() {
		s.put(object)
	}
	var beating sync.WaitGroup
	beating.Go(func() { s.beat(b.Context()) })
	b.Cleanup(beating.Wait)
	return s
}

func (s *site) beat(ctx context.Context) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			if err := s.heartbeat(); err != nil {
				s.b.Error(err)
				return
			}
		}
	}
}

func (s *site) heartbeat() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	view, err := json.Marshal(s.view)
	if err != nil {
		return err
	}
	now := time.Now()
	return s.writer.Announce(bus.Envelope{Type: schemas.EventCollectorSynced, Cluster: clusterName, ID: now.String(), Time: now}, view)
}

func (s *site) trimmed(value any) []byte {
	data, err := json.Marshal(value)
	must(s.b, err)
	data, err = trim.JSON(nil, data)
	must(s.b, err)
	return data
}

func refTo(object synth.Object) schemas.ObjectRef {
	apiVersion, kind := object.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()
	return schemas.ObjectRef{APIVersion: apiVersion, Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName(), UID: string(object.GetUID())}
}

func (s *site) put(object synth.Object) {
	s.write(schemas.EventObjectUpdated, refTo(object), s.trimmed(object))
}

// add puts objects that are new.
func (s *site) add(objects ...synth.Object) {
	s.added += len(objects)
	for _, object := range objects {
		s.put(object)
	}
}

func (s *site) write(eventType string, ref schemas.ObjectRef, data []byte) {
	s.written++
	envelope := bus.Envelope{
		Type: eventType, Cluster: clusterName, Time: time.Now(),
		ID: "updated-" + ref.UID + "-" + strconv.Itoa(s.written), Subject: ref.Kind + "/" + ref.Namespace + "/" + ref.Name,
	}
	must(s.b, s.writer.Write(envelope, objects.Held{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name, APIVersion: ref.APIVersion, UID: ref.UID}, data))
}

// judged waits until the worker has evaluated all that was written, and gives its status then.
// A heartbeat follows the objects, and is told from earlier ones by one more kind that is not served.
func (s *site) judged() clusters.Status {
	s.mu.Lock()
	marks := len(s.view.Kinds) - len(kinds.All()) + 1
	s.view.Kinds = append(s.view.Kinds, schemas.KindView{Kind: fmt.Sprintf("Mark%d.example.com", marks), State: schemas.KindNotServed})
	s.mu.Unlock()
	must(s.b, s.heartbeat())
	return s.awaitStatus(func(status clusters.Status) bool { return status.Kinds[schemas.KindNotServed] == marks })
}

// awaitStatus fails if the status that it waits for tells of any fault.
func (s *site) awaitStatus(wanted func(clusters.Status) bool) clusters.Status {
	statuses, err := clusters.StatusTable(s.b.Context(), s.bus)
	must(s.b, err)
	var status clusters.Status
	await.Until(s.b, "the worker to judge what was written", func() bool {
		row, _ := statuses.Get(s.b.Context(), clusterName)
		status = row.Value
		return wanted(status)
	})
	for _, rule := range status.Rules {
		if rule.Error != "" {
			s.b.Fatal(rule.Error)
		}
	}
	if status.Objects != s.cluster.Len()+s.added || len(status.Warnings) > 0 {
		s.b.Fatalf("the worker has %d objects of %d, and warns %q", status.Objects, s.cluster.Len()+s.added, status.Warnings)
	}
	return status
}

// evaluations counts the runs of a rule.
func evaluations(status clusters.Status, name string) int {
	for _, rule := range status.Rules {
		if rule.Name == name {
			return int(rule.Evaluations)
		}
	}
	return 0
}

// podEvaluations counts how often all rules have run on a pod. Nothing else wakes the rule that is asked, while no pod lacks a node.
func podEvaluations(status clusters.Status) int { return evaluations(status, "pod-unschedulable") }

// sweeps counts how often the worker has judged every object. No namespace ever changes.
func (s *site) sweeps(status clusters.Status) int {
	return evaluations(status, "namespace-terminating") / s.cluster.Namespaces()
}

func (s *site) incidents() []schemas.Incident {
	stored, err := incidents.List(s.b.Context(), s.bus, clusterName)
	must(s.b, err)
	return stored
}
