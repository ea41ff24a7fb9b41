package inquiry

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/internal/kube/selection"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/internal/yamlfile"
)

var inert = []string{"ServiceAccount", "LimitRange", "ResourceQuota", "*.rbac.authorization.k8s.io", "NetworkPolicy*", "PriorityClass*"}

var hookMarks = []string{"helm.sh/hook", "argocd.argoproj.io/hook"}

// Manifest gives the objects that a manifest names, in a namespace unless they have their own. It only counts those
// that hold credentials or have no status, which few may list. Its errors have no excerpts, since they end up in the logs of CI.
func Manifest(name string, data []byte, namespace string) (named []Awaited, passedOver int, err error) {
	documents, problems := yamlfile.Parse(name, data)
	for ; len(documents) > 0; documents = documents[1:] {
		object := documents[0]
		kind, metadata := object.Get("kind").Text(), object.Get("metadata")
		qualified := kinds.Name(object.Get("apiVersion").Text(), kind)
		hook := slices.ContainsFunc(hookMarks, func(mark string) bool { return metadata.Get("annotations", mark).Exists() })
		switch {
		case strings.HasSuffix(kind, "List") && !metadata.Get("name").Exists():
			documents = append(documents, object.Get("items").Items()...)
		case hook && metadata.Get("name").Text() == "":
			passedOver++
		case kind == "" || metadata.Get("name").Text() == "":
			problems = append(problems, object.Problem("this has no kind or no metadata.name", "give a manifest as kubectl apply takes it; a generated name cannot be waited for"))
		case kinds.HoldsCredentials(qualified), text.FitsAny(inert, qualified):
			passedOver++
		default:
			one := selection.Selection{Kind: qualified, Namespace: cmp.Or(metadata.Get("namespace").Text(), namespace), Name: metadata.Get("name").Text()}
			named = append(named, Awaited{Selection: one, listed: true, hook: hook})
		}
	}
	for n := range problems {
		problems[n].Excerpt = ""
	}
	if err := problems.Err(); err != nil {
		return nil, 0, err
	}
	if len(named) == 0 {
		return nil, 0, fmt.Errorf("%s has no object that unstick can wait for; check the command that wrote it", name)
	}
	return named, passedOver, nil
}
