package cli

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick-dev/unstick/collector/dump"
	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/internal/kube/selection"
	"github.com/unstick-dev/unstick/rules"
	"github.com/unstick-dev/unstick/schemas"
)

// stored is an object with what a server selects it by.
type stored struct {
	meta.PartialObjectMetadata
	Spec           struct{ NodeName string }
	InvolvedObject struct{ Name string }
	Regarding      struct{ Name string }
	data           []byte
}

func (o stored) subject() selection.Selection {
	return selection.Selection{Kind: kinds.Name(o.APIVersion, o.Kind), Namespace: o.Namespace, Name: o.Name}
}

func (o stored) isIn(s selection.Selection) bool {
	selector, _ := labels.Parse(s.Labels)
	return (s.Kind == o.subject().Kind || s.Kind == selection.AnyKind && o.Kind != "Event") && (s.Namespace == "" || o.Namespace == "" || s.Namespace == o.Namespace) &&
		(s.Name == "" || s.Name == o.Name) && selector.Matches(labels.Set(o.Labels)) &&
		slices.Contains([]string{"", "spec.nodeName=" + o.Spec.NodeName, "involvedObject.name=" + o.InvolvedObject.Name + o.Regarding.Name}, s.Fields)
}

// askLazily gives the rules only what they have asked for, as a live inquiry does.
func askLazily(t *testing.T, set *rules.Set, objects []stored, view schemas.View, at time.Time, subject selection.Selection) schemas.Answer {
	for read, count := []selection.Selection{subject}, 0; ; {
		check, before := set.Check(rules.CheckOptions{Dump: true}), count
		count = 0
		for _, object := range objects {
			if slices.ContainsFunc(read, object.isIn) {
				must(t, check.Add(object.data))
				count++
			}
		}
		answers, wants, err := check.Why(view, at, rules.Question{Subjects: []selection.Selection{subject}})
		if must(t, err); count == before {
			return answers[0]
		}
		read = append(read, wants...)
	}
}

func TestWhyReachesTheRootThatCheckGivesFromWhatItAsksFor(t *testing.T) {
	t.Parallel()
	set, err := rules.Load(rules.Sources{})
	must(t, err)
	dumps, _ := filepath.Glob("testdata/cases/*/cluster.*")
	for _, path := range dumps {
		name := filepath.Base(filepath.Dir(path))
		at, check := readCaseLabels(t, filepath.Join(filepath.Dir(path), "expect.json")).At, set.Check(rules.CheckOptions{Dump: true})
		var objects []stored
		summary, err := dump.Read(t.Context(), []string{path}, nil, func(data []byte) error {
			object := stored{data: slices.Clone(data)}
			must(t, json.Unmarshal(data, &object))
			objects = append(objects, object)
			return check.Add(data)
		})
		must(t, err)
		report, err := check.Report(summary.View, at)
		must(t, err)
		for _, incident := range report.Incidents {
			asked := map[string]bool{}
			for _, symptom := range slices.Backward(incident.Findings) {
				// A shared cause is no object to ask about.
				if asked[symptom.Rule] || symptom.Object.APIVersion == "unstick.dev/v1" {
					continue
				}
				root, ref := symptom, symptom.Object
				for _, f := range slices.Backward(incident.Findings) {
					if root.Cause != nil && *root.Cause == (schemas.Cause{Rule: f.Rule, Object: f.Object}) {
						root = f
					}
				}
				asked[symptom.Rule] = true
				answer := askLazily(t, set, objects, summary.View, at, selection.Selection{Kind: kinds.Name(ref.APIVersion, ref.Kind), Namespace: ref.Namespace, Name: ref.Name})
				if answer.Verdict != schemas.VerdictStuck || answer.Incidents[0].Findings[0].Summary != root.Summary || answer.Path[len(answer.Path)-1].Object != root.Object {
					t.Errorf("%s: %s is %s, by way of %+v; want %q", name, ref, answer.Verdict, answer.Path, root.Summary)
				}
			}
		}
		for _, object := range objects {
			if strings.HasPrefix(name, "healthy-") && object.Kind != "Event" {
				if answer := askLazily(t, set, objects, summary.View, at, object.subject()); answer.Verdict != schemas.VerdictWell && answer.Verdict != schemas.VerdictProgressing {
					t.Errorf("%s: %s is %q: %s", name, answer.Object, answer.Verdict, answer.Status)
				}
			}
		}
	}
}
