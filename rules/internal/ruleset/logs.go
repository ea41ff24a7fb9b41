package ruleset

import (
	"strings"

	"github.com/unstick-dev/unstick/internal/yamlfile"
	"github.com/unstick-dev/unstick/rules/internal/lang"
)

func (d *draft) compileLogs(at yamlfile.Value) {
	if d.Spec.Logs == nil {
		return
	}
	d.LogPod, d.LogContainer = d.expression(d.Env, at.Get("pod"), lang.Objects), d.expression(d.Env, at.Get("container"), lang.Text)
	pods := []string{"Pod"}
	if d.LogPod != nil && disjoint(d.LogPod.Kinds, pods) {
		d.report(at.Get("pod"), "this gives a "+strings.Join(d.LogPod.Kinds, " or ")+", which has no log", "give a Pod")
	} else if d.Spec.Logs.Pod == "" && disjoint(d.Spec.Match.Kinds, pods) {
		d.report(at, "the rule matches no Pod, so `logs` must say whose log to show", "add `pod`, as in pod: object.pods()")
	}
}
