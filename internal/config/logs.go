package config

import (
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/unstick-dev/unstick/internal/yamlfile"
	"github.com/unstick-dev/unstick/schemas"
)

// checkLogs takes no patterns, since RBAC could not grant the same.
func (f *File) checkLogs() (problems yamlfile.Problems) {
	for i, name := range f.Logs.Namespaces {
		if place := f.Source.Get("logs", "namespaces").Index(i); name != schemas.AllNamespaces && len(validation.IsDNS1123Label(name)) > 0 {
			problems = append(problems, place.Problem(place.Path()+" is not the name of a namespace", `name each in full, or write "*" for all`))
		}
	}
	return problems
}
