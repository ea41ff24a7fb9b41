package engine

import (
	"fmt"
	"testing"
	"time"
)

func TestAPodOfALargeRolloutCostsNoLookAtTheOthers(t *testing.T) {
	const pods = 50
	w := newWorld(t, `second: {match: {kinds: [Pod]}, when: 'object.rollout().revision == "2"', for: 0s, summary: x}`)
	revision := func(n int) {
		w.put(
			fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop, generation: %d, annotations: {deployment.kubernetes.io/revision: "%[1]d"}}}`, n),
			fmt.Sprintf(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: r%d, namespace: shop, annotations: {deployment.kubernetes.io/revision: "%[1]d"},
 ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}]}}`, n))
	}
	revision(1)
	for i := range pods {
		w.put(pod(fmt.Sprint("p", i), "n", "r1", ""))
	}
	w.run(time.Second)

	before := w.evaluations()
	w.put(pod("p0", "other", "r1", ""))
	w.run(time.Second)
	if evaluations, joined := w.evaluations()-before, w.scope.Reader.Longest; evaluations != 1 || joined >= pods {
		t.Errorf("a change to one pod caused %d evaluations, and a join of %d objects", evaluations, joined)
	}

	revision(2)
	w.put(pod("new", "n", "r2", ""))
	if w.run(time.Second); len(w.Incidents()) != 1 {
		t.Errorf("the next rollout was not seen: %+v", w.Incidents())
	}
}
