package ruleset

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/internal/yamlfile"
	"github.com/unstick-dev/unstick/rules/internal/packed"
	"github.com/unstick-dev/unstick/schemas"
)

// cluster applies resources one after another, as an owner does.
type cluster struct {
	t        *testing.T
	combiner *Combiner
	objects  map[string]Resource
	Combined
}

func newCluster(t *testing.T, options Options) *cluster {
	documents, _ := yamlfile.Parse("mine.yaml", []byte(`{apiVersion: unstick.dev/v1, kind: Rule, metadata: {name: filed}, spec: {match: {kinds: [Pod]}, when: "true", summary: s}}`))
	set, err := Compile(Manifests{Rules: documents}, options)
	if err != nil {
		t.Fatal(err)
	}
	return &cluster{t: t, combiner: set.Combiner(), objects: map[string]Resource{}}
}

func (c *cluster) put(name, fields string) {
	resource, exists := c.objects[name]
	if !exists {
		resource = Resource{Name: name, UID: name, Created: time.Unix(int64(len(c.objects)), 0)}
	}
	resource.Generation++
	resource.Spec = `{"match":{"kinds":["Pod"]},"when":"true","summary":"s"` + fields + `}`
	c.objects[name] = resource
}

func (c *cluster) expect(name string, running int64, words string) {
	c.t.Helper()
	c.Combined = c.combiner.Combine(c.objects, c.InForce)
	if got := c.Statuses[name]; got.RunningGeneration != running || !strings.Contains(got.Error, words) || words == "" && got.Error != "" {
		c.t.Fatalf("%s: got %+v, want generation %d and %q", name, got, running, words)
	}
}

func causedBy(name string) string { return fmt.Sprintf(`,"causedBy":[{"rule":%q}]`, name) }

func TestAResourceTakesNoOtherRulesName(t *testing.T) {
	c := newCluster(t, Options{NoBuiltin: true})
	for name, words := range map[string]string{"filed": "in a file", "node-not-ready": "built-in", SilentCollector: "reserved"} {
		c.put(name, "")
		c.expect(name, 0, words)
	}
	if len(c.All) != 1 || c.All[0].Origin != "mine.yaml" {
		t.Errorf("the set has %v", c.Names())
	}
}

func TestTheEditThatClosesACycleIsRefused(t *testing.T) {
	c := newCluster(t, Options{NoBuiltin: true})
	c.put("old", "")
	c.put("young", causedBy("old"))
	c.expect("young", 1, "")
	c.put("old", causedBy("young"))
	c.expect("old", 1, "old → young → old")
	c.expect("young", 1, "")
	c.put("young", "")
	c.expect("old", 2, "")
	c.put("itself", `,"yieldsTo":["itself"]`)
	c.expect("itself", 0, "a cycle of yieldsTo")
}

func TestAReferenceToABrokenResourceIsPassedOver(t *testing.T) {
	c := newCluster(t, Options{NoBuiltin: true})
	c.put("cause", `,"since":"("`)
	c.put("symptom", causedBy("cause")+`,"yieldsTo":["cause"]`)
	c.expect("cause", 0, "spec.since")
	c.expect("symptom", 1, "passed over")
	if rule := c.Find("symptom"); len(rule.Causes)+len(rule.YieldsTo) > 0 {
		t.Error("it still refers to the broken rule")
	}
	c.put("cause", "")
	c.expect("symptom", 1, "")
	if rule := c.Find("symptom"); len(rule.Causes) != 1 || rule.YieldsTo[0].When == nil {
		t.Error("it does not refer to the mended rule")
	}
}

func TestASuccessorDoesNotInheritALastGoodVersion(t *testing.T) {
	c := newCluster(t, Options{NoBuiltin: true})
	c.put("a", "")
	c.expect("a", 1, "")
	c.objects["a"] = Resource{Name: "a", UID: "another", Generation: 1, Spec: "null"}
	c.expect("a", 0, "spec")
}

func TestLimitsRefuseTheNewcomer(t *testing.T) {
	c := newCluster(t, Options{NoBuiltin: true})
	c.put("large", `,"advice":"`+strings.Repeat("x", maxSpecBytes)+`"`)
	c.expect("large", 0, "larger than")
	var kinds []string
	for i := range maxKinds {
		kinds = append(kinds, fmt.Sprintf(`"K%d.example.com"`, i))
	}
	c.objects["wide"] = Resource{Name: "wide", Generation: 1, Spec: `{"match":{"kinds":[` + strings.Join(kinds, ",") + `]},"when":"true","summary":"s"}`}
	c.expect("wide", 0, "kinds")
	c.objects["deep"] = Resource{Name: "deep", Generation: 1, Spec: `{"match":{"kinds":[` + strings.Join(kinds[:50], ",") +
		`]},"when":"has(object.spec.` + strings.Repeat("x", maxFieldBytes/50) + `)","summary":"s"}`}
	c.expect("deep", 0, "too many fields")
	for i := range MaxResources {
		c.put(fmt.Sprint("r", i), "")
	}
	c.put("a-latecomer", "")
	c.expect("a-latecomer", 0, "the limit")
	delete(c.objects, "r0")
	c.expect("a-latecomer", 1, "")
}

func TestEveryBuiltinRuleCompilesAsAResourceOfAnotherName(t *testing.T) {
	c := newCluster(t, Options{Overrides: map[string]schemas.Override{everyRule: {Severity: schemas.SeverityInfo}}})
	for _, document := range readBuiltin().Rules {
		object, err := new(packed.Packer).Pack(document.JSON())
		resource, is := ResourceOf(object)
		if err != nil || !is {
			t.Fatalf("%s is no resource: %v", document.File(), err)
		}
		resource.Name = "my-" + resource.Name
		for _, gathered := range document.Get("spec", "shares", "rules").Items() {
			resource.Spec = strings.ReplaceAll(resource.Spec, `"`+gathered.Text()+`"`, `"my-`+gathered.Text()+`"`)
		}
		c.objects[resource.Name] = resource
	}
	for name := range c.objects {
		c.expect(name, 1, "")
	}
	if len(c.InForce) == 0 || slices.ContainsFunc(c.All, func(rule *Rule) bool { return rule.Spec.Severity != schemas.SeverityInfo }) {
		t.Error(`the override of "*" should reach the resources`)
	}
}
