package engine

import (
	"slices"

	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/packed"
)

// serversOf gives the workload and the pods behind a Service, or the Services behind an Ingress.
func serversOf(r *mirror.Reader, object *mirror.Object) (servers []*mirror.Object) {
	switch spec := object.Doc.Get("spec"); object.Kind {
	case "Service":
		workload, pods, _ := behind(r, object)
		servers = append([]*mirror.Object{workload}, pods...)
	case "Ingress":
		backends := []packed.Value{spec.Get("defaultBackend")}
		for rule := range spec.Get("rules").Items() {
			for path := range rule.Get("http", "paths").Items() {
				backends = append(backends, path.Get("backend"))
			}
		}
		for _, backend := range backends {
			service, _ := r.Lookup(mirror.Key{Kind: "Service", Namespace: object.Namespace, Name: backend.Get("service", "name").Text()})
			servers = append(servers, service)
		}
	}
	return slices.DeleteFunc(servers, func(server *mirror.Object) bool { return server == nil })
}

// behind gives a workload that keeps pods running for a Service, if there is one, and the pods that may yet serve it.
func behind(r *mirror.Reader, service *mirror.Object) (workload *mirror.Object, pods []*mirror.Object, err error) {
	backend, err := r.Backend(service)
	if backend == nil || service.Doc.Get("spec", "type").Text() == "ExternalName" {
		return nil, nil, err
	}
	if selfContained(backend.Kind) || intermediate(backend.Kind) {
		workload = backend
	}
	pods, err = r.Pods(service, "")
	return workload, slices.DeleteFunc(pods, vacated), err
}

// serviceReadiness asks for an endpoint, since the rules leave a Service whose pods are not Ready to those pods.
func (e *Engine) serviceReadiness(service *mirror.Object) readiness {
	r := e.scope.Reader
	workload, pods, err := behind(r, service)
	var kept availability
	if workload != nil {
		kept = e.measure(r, workload)
	}
	anyPod := service.Doc.Get("spec", "publishNotReadyAddresses").True()
	switch {
	case kept.available > 0, slices.ContainsFunc(pods, func(pod *mirror.Object) bool {
		return anyPod || conditionOf(pod, "Ready") == "True" && !onLostNode(r, pod)
	}):
		return ruledWell("it has a pod to send to")
	case len(pods) > 0, workload != nil && desiredOf(r, workload) > 0 && err == nil:
		return underWay("none of the pods that it selects is Ready")
	case err != nil && (workload == nil || desiredOf(r, workload) > 0):
		return readiness{words: err.Error(), byRules: true}
	}
	return ruledWell(nothingWrong)
}
