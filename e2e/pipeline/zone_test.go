package pipeline

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick-dev/unstick/internal/testkit/await"
	"github.com/unstick-dev/unstick/internal/testkit/lab"
	"github.com/unstick-dev/unstick/internal/testkit/lab/kubelet"
	"github.com/unstick-dev/unstick/schemas"
)

// loseAZone has one node go ahead of the others, and all come back one by one.
func loseAZone(t *testing.T, l *lab.Lab, hook *hook, o onCall) {
	const zone, size = "far-zone", 4
	var kubelets []*kubelet.Kubelet
	for n := range size {
		k, err := l.AddNode(t.Context(), kubelet.Node{Name: fmt.Sprint(zone, "-", n), Labels: map[string]string{corev1.LabelTopologyZone: zone}})
		must(t, err)
		kubelets = append(kubelets, k)
	}
	var last schemas.Incident
	awaitLost := func(count int) {
		t.Helper()
		await.Within(t, time.Minute, fmt.Sprint("an incident with ", count, " lost nodes"), func() bool {
			if events := hook.about(zone, ""); len(events) > 0 {
				last = events[len(events)-1].incident
			}
			return last.Counts["node-not-ready"] == count
		})
	}

	kubelets[0].SetMode(kubelet.Paused)
	await.Until(t, "the first node to be missed", func() bool {
		node, err := l.Client.CoreV1().Nodes().Get(t.Context(), kubelets[0].Name(), metav1.GetOptions{})
		return err == nil && !kubelet.Ready(node)
	})
	for _, k := range kubelets[1:] {
		k.SetMode(kubelet.Paused)
	}
	awaitLost(size)
	o.T, o.incident = t, last.ID
	t.Cleanup(o.showThreadOnFailure)
	const headline = "4 of 4 nodes in zone far-zone have stopped reporting"
	await.Until(t, "a card and a ticket that name the zone", func() bool {
		return strings.Contains(o.card().Shown, headline) && strings.Contains(o.ticket().Title, headline)
	})

	for n, k := range kubelets {
		if k.SetMode(kubelet.Healthy); n < size-1 {
			awaitLost(size - 1 - n)
		}
	}
	if resolved := hook.await(t, zone, "resolved").incident; resolved.Reason != schemas.ResolvedRecovered || resolved.Record.Title != headline {
		t.Errorf("it ended as %s, remembered as %q", resolved.Reason, resolved.Record.Title)
	}
	await.Until(t, "the card and the ticket to be closed", func() bool {
		return strings.Contains(o.card().Shown, "Resolved") && o.ticket().State == "closed"
	})
	if slices.ContainsFunc(hook.about(zone, ""), func(e hookEvent) bool { return e.incident.ID != o.incident }) {
		t.Errorf("the zone had more than one incident:\n%s", hook)
	}
}
