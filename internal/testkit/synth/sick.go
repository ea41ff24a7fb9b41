package synth

import (
	"fmt"
	"time"

	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Sickness is one way for much of a cluster to be unwell at Now.
type Sickness struct {
	Name string
	// Rule finds it.
	Rule  string
	build func(s *Sick, size int)
}

// Of makes a cluster in which about so many objects are affected.
func (k Sickness) Of(size int) []Object {
	s := &Sick{Now: Now}
	s.Namespace(SickNamespace)
	k.build(s, size)
	return s.Take()
}

// Sicknesses are those in which one object is tied to very many others.
var Sicknesses = []Sickness{
	{"crash-one", "pod-crash-loop", func(s *Sick, n int) { s.Deployments("app", n, n, Crashing, s.Nodes("node", n/100+1)) }},
	{"crash-many", "pod-crash-loop", func(s *Sick, n int) { s.Deployments("app", n, 5, Crashing, s.Nodes("node", n/100+1)) }},
	{"unready", "pod-not-ready", func(s *Sick, n int) { s.Deployments("app", n, n, Unready, s.Nodes("node", n/100+1)) }},
	{"pending-one", "pod-unschedulable", func(s *Sick, n int) { s.Deployments("app", n, n, Crowded, s.Nodes("node", 50)) }},
	{"pending-many", "pod-unschedulable", func(s *Sick, n int) { s.Deployments("app", n, 5, Crowded, s.Nodes("node", 50)) }},
	{"zone-lost", "node-not-ready", lostZone},
	{"namespace", "namespace-terminating", func(s *Sick, n int) { s.doomedNamespace("old", n, s.Nodes("node", n/100+1)) }},
	{"namespaces", "namespace-terminating", func(s *Sick, n int) {
		for i := range n / 5 {
			s.doomedNamespace(fmt.Sprint("old-", i), 5, nil)
		}
	}},
	{"drain", "node-drain-stuck", func(s *Sick, n int) { s.BlockedDrains(n, max(n/500, 1)) }},
	{"drain-pool", "node-drain-stuck", drainedPool},
	{"daemonset", "rollout-stuck", func(s *Sick, n int) { s.daemonSet("agent", s.Nodes("node", n)) }},
	{"statefulset", "rollout-stuck", func(s *Sick, n int) { s.statefulSet("db", n, s.Nodes("node", n/100+1)) }},
	{"jobs-done", "job-stuck", func(s *Sick, n int) { s.cronJob("report", n, 1, s.Nodes("node", n/100+1)) }},
	{"jobs-piled", "job-stuck", func(s *Sick, n int) { s.cronJob("report", 3, n, s.Nodes("node", n/100+1)) }},
	{"services", "service-no-endpoints", strayServices},
	{"deletion", "workload-delete-stuck", heldDeletion},
	{"shared-volume", "pod-volume", sharedVolume},
}

// lostZone has ten pods with nowhere to go for each lost node.
func lostZone(s *Sick, pods int) {
	for _, node := range s.Nodes("lost", pods/10) {
		node.Labels[core.LabelTopologyZone] = "zone-lost"
		s.Lose(node)
	}
	s.Deployments("app", pods, 5, Stranded, s.Nodes("node", pods/10))
}

// BlockedDrains makes healthy pods, 50 to a node and 10 to an exhausted budget, and drains some of the nodes.
func (s *Sick) BlockedDrains(pods, drains int) {
	nodes := s.Nodes("host", groups(pods, 50))
	for _, node := range nodes[:drains] {
		s.drain(node)
	}
	for _, set := range s.Deployments("guarded", pods, 10, Ready, nodes) {
		app := set.Spec.Template.Labels[appLabel]
		s.service(app, app)
		s.budget(app, 10, 10)
	}
}

// drainedPool has one budget for all that runs on its nodes, and for half as many pods that wait for another.
func drainedPool(s *Sick, pods int) {
	nodes := s.Nodes("node", groups(pods, podsPerNode))
	for _, node := range nodes {
		s.drain(node)
	}
	set := s.Deployments("app", pods, pods, Ready, nodes)[0]
	for i := range pods / 2 {
		s.pod(fmt.Sprint(set.Name, "-new-", i), set, set.Spec.Template, Crowded, nil)
	}
	s.budget(set.Spec.Template.Labels[appLabel], pods+pods/2, pods)
}

// strayServices are not named like their workloads, and one in ten selects nothing.
func strayServices(s *Sick, services int) {
	for i, set := range s.Deployments("app", services, 1, Ready, s.Nodes("node", services/100+1)) {
		app := set.Spec.Template.Labels[appLabel]
		if i%10 == 0 {
			app += "-gone"
		}
		s.service(fmt.Sprint("service-", i), app)
	}
}

// heldDeletion is of a Deployment whose pods all have a finalizer.
func heldDeletion(s *Sick, pods int) {
	nodes := s.Nodes("node", pods/100+1)
	first := len(s.objects)
	s.Deployments("app", pods, pods, Done, nodes)
	for _, object := range s.objects[first:] {
		if _, isPod := object.(*core.Pod); isPod {
			s.hold(object, holdingFinalizer)
		} else {
			s.hold(object, meta.FinalizerDeleteDependents)
		}
	}
}

// sharedVolume is one claim that no pod of a Deployment can mount.
func sharedVolume(s *Sick, pods int) {
	s.claim(SickNamespace, "files")
	s.Deployments("app", pods, pods, Unmounted, s.Nodes("node", pods/100+1))
	for _, object := range s.objects {
		if pod, is := object.(*core.Pod); is {
			source := core.VolumeSource{PersistentVolumeClaim: &core.PersistentVolumeClaimVolumeSource{ClaimName: "files"}}
			pod.Spec.Volumes = []core.Volume{{Name: "files", VolumeSource: source}}
		}
	}
}

// doomedNamespace holds claims by a finalizer, and as many pods if there are nodes.
func (s *Sick) doomedNamespace(name string, claims int, nodes []*core.Node) {
	space := s.Namespace(name)
	space.DeletionTimestamp, space.Status.Phase = new(s.sickAt()), core.NamespaceTerminating
	space.Status.Conditions = []core.NamespaceCondition{{
		Type: core.NamespaceFinalizersRemaining, Status: core.ConditionTrue, LastTransitionTime: s.sickAt(),
		Message: "Some content in the namespace has finalizers remaining: " + holdingFinalizer,
	}}
	for i := range claims {
		s.hold(s.claim(name, fmt.Sprint("data-", i)), holdingFinalizer)
		if nodes != nil {
			pod := s.pod(fmt.Sprint("worker-", i), nil, podTemplate("worker"), Done, nodes[i%len(nodes)])
			pod.Namespace = name
			s.hold(pod, holdingFinalizer)
		}
	}
}

// cronJob has runs that took half a minute, and runs that have not been able to pull their image for a day.
func (s *Sick) cronJob(name string, finished, hanging int, nodes []*core.Node) {
	owner := add(s, "batch/v1", "CronJob", SickNamespace, name, &batch.CronJob{Spec: batch.CronJobSpec{Schedule: "* * * * *"}})
	started := s.before(24 * time.Hour)
	for i := range finished + hanging {
		job := add(s, "batch/v1", "Job", SickNamespace, fmt.Sprint(name, "-", i), &batch.Job{Spec: batch.JobSpec{Template: podTemplate(name)}})
		job.OwnerReferences, job.Status = controlledBy(owner), batch.JobStatus{StartTime: &started, Active: 1}
		state := Unpulled
		if i < finished {
			state, job.Status = Done, batch.JobStatus{StartTime: &started, Succeeded: 1, CompletionTime: new(meta.NewTime(started.Add(30 * time.Second)))}
		}
		s.pod(job.Name+"-pod", job, job.Spec.Template, state, nodes[i%len(nodes)])
	}
}
