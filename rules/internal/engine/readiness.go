package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/rules/internal/convention"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/schemas"
)

// provenAfter is how long a container with no readiness probe must have run. Until it exits, even one that cannot work is Ready.
const provenAfter = 5 * time.Second

// readiness is whether an object has become what its newest spec asks for. With no verdict, its status cannot be read.
type readiness struct {
	verdict schemas.Verdict
	words   string
	// paused says that it is off on purpose, and byRules that nothing but the rules can tell of it.
	paused, byRules bool
}

func wellAs(format string, args ...any) readiness {
	return readiness{verdict: schemas.VerdictWell, words: fmt.Sprintf(format, args...)}
}

func underWay(format string, args ...any) readiness {
	return readiness{verdict: schemas.VerdictProgressing, words: fmt.Sprintf(format, args...)}
}

func failedAs(words string) readiness { return readiness{verdict: schemas.VerdictStuck, words: words} }

func (e *Engine) readinessOf(object *mirror.Object) readiness {
	status := object.Doc.Get("status")
	switch phase := status.Get("phase").Text(); {
	case object.Doc.Get("metadata", "deletionTimestamp").Exists():
		return underWay("it is being deleted")
	case selfContained(object.Kind), intermediate(object.Kind):
		return e.rolloutOf(object)
	case object.Kind == "Job":
		return jobReadiness(object)
	case object.Kind == "Pod":
		return e.podReadiness(object)
	case object.Kind == "Node" && conditionOf(object, "Ready") != "True":
		return underWay("it is not Ready")
	case object.Kind == "Node":
		return readiness{verdict: schemas.VerdictWell, words: "it is Ready", byRules: true}
	case object.Kind == "PersistentVolumeClaim" && phase != "Bound", object.Kind == "PersistentVolume" && phase == "Pending":
		return underWay("it is %s", cmp.Or(phase, "Pending"))
	case object.Kind == "PersistentVolume" && phase == "Failed":
		return failedAs("it has failed: " + status.Get("message").Text())
	case kinds.Custom(object.Kind):
		return e.customReadiness(object)
	}
	return readiness{verdict: schemas.VerdictWell, words: "no rule finds anything wrong with it", byRules: true}
}

// rolloutOf waits for what `kubectl rollout status` does, and also counts the pods, since a status can be out of date.
func (e *Engine) rolloutOf(workload *mirror.Object) readiness {
	spec, status := workload.Doc.Get("spec"), workload.Doc.Get("status")
	number := func(field string) int { return int(status.Get(field).Int()) }
	desired, present, updated, available := desiredOf(e.scope.Reader, workload), number("replicas"), number("updatedReplicas"), number("availableReplicas")
	toUpdate := desired - int(spec.Get("updateStrategy", "rollingUpdate", "partition").Int())
	switch {
	case workload.Kind == "DaemonSet":
		present, updated, available = number("currentNumberScheduled"), number("updatedNumberScheduled"), number("numberAvailable")
	case workload.Kind == "StatefulSet" && !status.Get("availableReplicas").Exists():
		available = number("readyReplicas")
	}
	if intermediate(workload.Kind) || spec.Get("updateStrategy", "type").Text() == "OnDelete" {
		toUpdate = 0
	}
	if counted := e.measure(e.scope.Reader, workload); counted.desired > 0 {
		available = min(available, counted.available)
	}
	switch {
	case !observed(workload):
		return underWay("its controller has not seen its latest change")
	case updated < toUpdate && spec.Get("paused").True():
		return readiness{verdict: schemas.VerdictProgressing, words: fmt.Sprintf("it is paused, with %d of %d pods updated", updated, desired), paused: true}
	case updated < toUpdate:
		return underWay("%d of %d pods are updated, and %d available", updated, desired, available)
	case available < desired:
		return underWay("%d of %d pods are available", available, desired)
	case present > desired:
		return underWay("it has %d pods, and wants %d", present, desired)
	}
	pods, _ := e.scope.Reader.Pods(workload, "Running")
	if slices.ContainsFunc(pods, e.unproven) {
		return underWay("a pod that has no readiness probe has only just started")
	}
	return wellAs("%d of %d pods are up to date and available", available, desired)
}

func observed(workload *mirror.Object) bool {
	return workload.Doc.Get("status", "observedGeneration").Int() >= workload.Doc.Get("metadata", "generation").Int()
}

func jobReadiness(job *mirror.Object) readiness {
	status := job.Doc.Get("status")
	for condition := range status.Get("conditions").Items() {
		switch name := condition.Get("type").Text(); {
		case condition.Get("status").Text() != "True":
		case name == "Complete":
			return wellAs("it is complete")
		case name == "Failed", name == "FailureTarget":
			return failedAs("it has failed: " + cmp.Or(condition.Get("message").Text(), condition.Get("reason").Text()))
		}
	}
	if job.Doc.Get("spec", "suspend").True() {
		return readiness{verdict: schemas.VerdictProgressing, words: "it is suspended", paused: true}
	}
	return underWay("%d pods are active, %d have succeeded and %d have failed", status.Get("active").Int(), status.Get("succeeded").Int(), status.Get("failed").Int())
}

func (e *Engine) podReadiness(pod *mirror.Object) readiness {
	status := pod.Doc.Get("status")
	switch phase := status.Get("phase").Text(); {
	case phase == "Succeeded":
		return wellAs("it has succeeded")
	case phase == "Failed":
		failed := failedAs("it has failed: " + cmp.Or(status.Get("message").Text(), status.Get("reason").Text(), "a container ended with an error"))
		// One of many attempts, or one that was evicted, counts for as much as what has taken its place.
		if owner, _ := e.scope.Reader.Owner(pod); owner != nil && mirror.ChildKinds[owner.Kind] == "Pod" {
			above := e.readinessOf(owner)
			failed.verdict, failed.words = above.verdict, fmt.Sprintf("%s. Of %s, which replaces such pods: %s", failed.words, owner, above.words)
		}
		return failed
	case conditionOf(pod, "Ready") != "True":
		return underWay("it is %s, and not Ready", cmp.Or(phase, "Pending"))
	case onLostNode(e.scope.Reader, pod):
		return underWay("it says that it is Ready, but its node has stopped reporting")
	case e.unproven(pod):
		return underWay("it has no readiness probe, and has only just started")
	}
	return wellAs("it is Ready")
}

func (e *Engine) unproven(pod *mirror.Object) bool {
	probed := map[string]bool{}
	for container := range pod.Doc.Get("spec", "containers").Items() {
		probed[container.Get("name").Text()] = container.Get("readinessProbe").Exists() || container.Get("startupProbe").Exists()
	}
	for container := range pod.Doc.Get("status", "containerStatuses").Items() {
		started := container.Get("state", "running", "startedAt").Time()
		if age := e.now.Sub(started); !probed[container.Get("name").Text()] && age.Abs() < provenAfter {
			return true
		}
	}
	return false
}

func (e *Engine) customReadiness(object *mirror.Object) readiness {
	state, says, err := e.scope.Health(object, e.now)
	if says != "" {
		says = ": " + says
	}
	switch {
	case err != nil:
		return readiness{words: err.Error()}
	case state == convention.Well, state == convention.Finished:
		return wellAs("its status says that it is ready")
	case state == convention.Paused:
		return readiness{verdict: schemas.VerdictWell, words: "it is paused or off on purpose", paused: true}
	case state == convention.History:
		return failedAs("it has failed" + says)
	case state == convention.Unobserved:
		return underWay("its controller has not seen its latest change")
	case state != convention.Silent:
		return underWay("it is not ready%s", says)
	case object.Doc.Get("status").Exists():
		return readiness{words: "its status follows no known convention", byRules: true}
	}
	return readiness{verdict: schemas.VerdictWell, words: "it has no status, and no rule finds anything wrong with it", byRules: true}
}

// isCurrent is false of what is on its way out, and of what belongs to an older revision of its owner.
func isCurrent(child, owner *mirror.Object) bool {
	labels, marks := child.Doc.Get("metadata", "labels"), owner.Doc.Get("metadata", "annotations")
	switch {
	case child.Doc.Get("metadata", "deletionTimestamp").Exists(), selfContained(owner.Kind) && !observed(owner):
		return false
	case owner.Kind == "Deployment":
		const revision = "deployment.kubernetes.io/revision"
		return child.Doc.Get("metadata", "annotations", revision) == marks.Get(revision)
	case owner.Kind == "StatefulSet":
		return labels.Get("controller-revision-hash").Text() == owner.Doc.Get("status", "updateRevision").Text()
	case owner.Kind == "DaemonSet":
		return labels.Get("pod-template-generation").Text() == marks.Get("deprecated.daemonset.template.generation").Text()
	}
	return owner.Kind != "CronJob"
}
