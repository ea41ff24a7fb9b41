package engine

import (
	"slices"

	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/packed"
	"github.com/unstick-dev/unstick/schemas"
)

// serversOf gives the workload and the pods behind a Service, or the Services behind an Ingress.
func serversOf(r *mirror.Reader, object *mirror.Object) (servers []*mirror.Object) {
	switch object.Kind {
	case "Service":
		workload, pods, _ := behind(r, object)
		servers = append([]*mirror.Object{workload}, pods...)
	case "Ingress":
		servers, _ = servicesOf(r, object)
	}
	return slices.DeleteFunc(servers, func(server *mirror.Object) bool { return server == nil })
}

// servicesOf gives the Services that an Ingress sends to, and names one that is seen not to exist.
func servicesOf(r *mirror.Reader, ingress *mirror.Object) (services []*mirror.Object, absent string) {
	spec := ingress.Doc.Get("spec")
	backends := []packed.Value{spec.Get("defaultBackend", "service")}
	for rule := range spec.Get("rules").Items() {
		for path := range rule.Get("http", "paths").Items() {
			backends = append(backends, path.Get("backend", "service"))
		}
	}
	for _, backend := range backends {
		name := backend.Get("name").Text()
		// With this port, the name is that of an action of AWS's load balancer.
		if name == "" || backend.Get("port", "name").Text() == "use-annotation" {
			continue
		}
		if service, err := r.Lookup(mirror.Key{Kind: "Service", Namespace: ingress.Namespace, Name: name}); service != nil {
			services = append(services, service)
		} else if err == nil {
			absent = name
		}
	}
	return services, absent
}

// ingressReadiness holds no wait for a Service, since an Ingress that only redirects may name one that is never made.
func (e *Engine) ingressReadiness(ingress *mirror.Object) readiness {
	if e.inquiry.outlook {
		return ruledWell(nothingWrong)
	}
	services, absent := servicesOf(e.scope.Reader, ingress)
	if absent != "" {
		return underWay("its Service %s does not exist", absent)
	}
	for _, service := range services {
		if own := e.readinessOf(service); own.verdict != schemas.VerdictWell {
			return readiness{verdict: own.verdict, words: "it sends to " + service.String() + ": " + own.words}
		}
	}
	return ruledWell(nothingWrong)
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
	// Its workload's pods may be old ones that it does not select, so they count only where its own may be out of sight.
	if workload != nil && (err != nil || e.options.Dump) {
		kept = e.measure(r, workload)
	}
	anyPod := service.Doc.Get("spec", "publishNotReadyAddresses").True()
	switch {
	case kept.available > 0, slices.ContainsFunc(pods, func(pod *mirror.Object) bool {
		return (conditionOf(pod, "Ready") == "True" || anyPod && pod.Doc.Get("status", "podIP").Exists()) && !onLostNode(r, pod)
	}):
		return ruledWell("it has a pod to send to")
	case len(pods) > 0, workload != nil && desiredOf(r, workload) > 0 && err == nil:
		return underWay("none of the pods that it selects is Ready")
	case err != nil && (workload == nil || desiredOf(r, workload) > 0):
		return readiness{words: err.Error(), byRules: true}
	}
	return ruledWell(nothingWrong)
}
