package revision

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/unstick-dev/unstick/internal/kube/trim"
	"github.com/unstick-dev/unstick/internal/text"
)

// RestartAnnotation is all that `kubectl rollout restart` changes in a template.
const RestartAnnotation = "kubectl.kubernetes.io/restartedAt"

const (
	maxDifferences = 8
	maxDifference  = 400
	maxNames       = 8
)

// Change is what differs between two pod templates.
type Change struct {
	// Differences are short phrases, the likeliest causes of trouble first. None holds a variable's value, a command or a header.
	Differences []string
	// Restart means that the time of the last restart differs.
	Restart bool
	// Partial means that the values of variables and the commands could not be compared.
	Partial bool
}

// OnlyRestart reports whether it is known that nothing else differs.
func (c Change) OnlyRestart() bool { return c.Restart && !c.Partial && len(c.Differences) == 0 }

// Compare gives the change from one template to another. Both may be whole, or both trimmed.
func Compare(from, to *corev1.PodTemplateSpec) Change {
	d := new(differences)
	before, after := containersOf(from), containersOf(to)
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if old, existed := before[name]; !existed {
			d.add(major, "container %s added, with image %s", name, after[name].Image)
		} else {
			d.container(old, after[name])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if _, stays := after[name]; !stays {
			d.add(major, "container %s removed", name)
		}
	}
	named(d, minor, "volume", "", volumesOf(from), volumesOf(to))
	fields(d, "the pod", from.Spec, to.Spec, "containers", "initContainers", "volumes", "serviceAccount")
	named(d, minor, "annotation", "", without(from.Annotations, RestartAnnotation), without(to.Annotations, RestartAnnotation))
	named(d, minor, "label", "", without(from.Labels, appsv1.DefaultDeploymentUniqueLabelKey), without(to.Labels, appsv1.DefaultDeploymentUniqueLabelKey))

	all := slices.Concat(d[:]...)
	if more := len(all) - maxDifferences; more > 1 {
		all = append(all[:maxDifferences], fmt.Sprintf("and %d more", more))
	}
	return Change{Differences: all, Restart: from.Annotations[RestartAnnotation] != to.Annotations[RestartAnnotation]}
}

// differences are phrases by their rank.
type differences [2][]string

const major, minor = 0, 1

func (d *differences) add(rank int, format string, arguments ...any) {
	d[rank] = append(d[rank], text.Clip(text.Line(trim.Text(fmt.Sprintf(format, arguments...))), maxDifference))
}

func (d *differences) container(from, to corev1.Container) {
	of := " of " + to.Name
	if from.Image != to.Image {
		d.add(major, "image%s from %s to %s", of, from.Image, to.Image)
	}
	named(d, major, "variable", of, variablesOf(from), variablesOf(to))
	d.probe("startup probe"+of, from.StartupProbe, to.StartupProbe)
	d.probe("liveness probe"+of, from.LivenessProbe, to.LivenessProbe)
	d.probe("readiness probe"+of, from.ReadinessProbe, to.ReadinessProbe)
	d.resources("request"+of, from.Resources.Requests, to.Resources.Requests)
	d.resources("limit"+of, from.Resources.Limits, to.Resources.Limits)
	if !equality.Semantic.DeepEqual(from.Resources.Claims, to.Resources.Claims) {
		d.add(minor, "resource claims%s changed", of)
	}
	fields(d, to.Name, from, to, "image", "env", "startupProbe", "livenessProbe", "readinessProbe", "resources")
}

// named tells of entries by their names alone.
func named[T any](d *differences, rank int, noun, of string, from, to map[string]T) {
	byVerb := map[string][]string{}
	for _, name := range keysOf(from, to) {
		old, existed := from[name]
		switch now, exists := to[name]; {
		case !existed:
			byVerb["added"] = append(byVerb["added"], name)
		case !exists:
			byVerb["removed"] = append(byVerb["removed"], name)
		case !equality.Semantic.DeepEqual(old, now):
			byVerb["changed"] = append(byVerb["changed"], name)
		}
	}
	for _, verb := range []string{"changed", "added", "removed"} {
		if names := byVerb[verb]; len(names) == 1 {
			d.add(rank, "%s %s%s %s", noun, names[0], of, verb)
		} else if len(names) > 1 {
			d.add(rank, "%ss %s%s %s", noun, text.Some(names, maxNames), of, verb)
		}
	}
}

// fields names the fields of two structs that differ, but for those that have been told.
func fields[T any](d *differences, owner string, from, to T, told ...string) {
	var names []string
	before, after := reflect.ValueOf(from), reflect.ValueOf(to)
	for field := range before.Type().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if !slices.Contains(told, name) && !equality.Semantic.DeepEqual(before.FieldByIndex(field.Index).Interface(), after.FieldByIndex(field.Index).Interface()) {
			names = append(names, name)
		}
	}
	if len(names) > 0 {
		d.add(minor, "%s of %s changed", text.Some(names, maxNames), owner)
	}
}

func (d *differences) resources(what string, from, to corev1.ResourceList) {
	amount := func(list corev1.ResourceList, name corev1.ResourceName) string {
		if quantity, set := list[name]; set {
			return quantity.String()
		}
		return "none"
	}
	for _, name := range keysOf(from, to) {
		if old := from[name]; old.Cmp(to[name]) != 0 {
			d.add(major, "%s %s from %s to %s", name, what, amount(from, name), amount(to, name))
		}
	}
}

func (d *differences) probe(what string, from, to *corev1.Probe) {
	switch {
	case equality.Semantic.DeepEqual(from, to):
		return
	case from == nil:
		d.add(major, "%s added (%s)", what, checkOf(to))
		return
	case to == nil:
		d.add(major, "%s removed", what)
		return
	}
	var parts []string
	if checkOf(from) != checkOf(to) {
		parts = append(parts, "from "+checkOf(from)+" to "+checkOf(to))
	} else if !equality.Semantic.DeepEqual(from.ProbeHandler, to.ProbeHandler) {
		parts = append(parts, "details of "+checkOf(to))
	}
	before, after := timingOf(from), timingOf(to)
	for _, name := range keysOf(before, after) {
		if before[name] != after[name] {
			parts = append(parts, fmt.Sprintf("%s from %d to %d", name, before[name], after[name]))
		}
	}
	d.add(major, "%s changed (%s)", what, cmp.Or(strings.Join(parts, ", "), "terminationGracePeriodSeconds"))
}

// checkOf says what a probe asks. It leaves out a query, which may hold a key.
func checkOf(probe *corev1.Probe) string {
	switch {
	case probe.HTTPGet != nil:
		path, _, _ := strings.Cut(probe.HTTPGet.Path, "?")
		return "GET " + cmp.Or(path, "/") + " on port " + probe.HTTPGet.Port.String()
	case probe.TCPSocket != nil:
		return "TCP port " + probe.TCPSocket.Port.String()
	case probe.GRPC != nil:
		return fmt.Sprint("gRPC port ", probe.GRPC.Port)
	}
	return "a command"
}

func timingOf(probe *corev1.Probe) map[string]int32 {
	return map[string]int32{
		"initialDelaySeconds": probe.InitialDelaySeconds, "timeoutSeconds": probe.TimeoutSeconds, "periodSeconds": probe.PeriodSeconds,
		"successThreshold": probe.SuccessThreshold, "failureThreshold": probe.FailureThreshold,
	}
}

func containersOf(template *corev1.PodTemplateSpec) map[string]corev1.Container {
	return byName(slices.Concat(template.Spec.InitContainers, template.Spec.Containers), func(c corev1.Container) string { return c.Name })
}

func variablesOf(c corev1.Container) map[string]corev1.EnvVar {
	return byName(c.Env, func(v corev1.EnvVar) string { return v.Name })
}

func volumesOf(template *corev1.PodTemplateSpec) map[string]corev1.Volume {
	return byName(template.Spec.Volumes, func(v corev1.Volume) string { return v.Name })
}

func byName[T any](items []T, name func(T) string) map[string]T {
	index := make(map[string]T, len(items))
	for _, item := range items {
		index[name(item)] = item
	}
	return index
}

func keysOf[K cmp.Ordered, V any](a, b map[K]V) []K {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func without(all map[string]string, key string) map[string]string {
	rest := maps.Clone(all)
	delete(rest, key)
	return rest
}
