package engine

import (
	"slices"

	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/schemas"
)

// log names the container whose output is to be shown. Reading it is left to whoever shows it.
func (d *describer) log() *schemas.Log {
	if d.rule.LogContainer == nil {
		return nil
	}
	pods := []*mirror.Object{d.object}
	if d.rule.LogPod != nil {
		var err error
		pods, err = d.rule.LogPod.Objects(d.scope)
		d.ok("logs.pod", err)
	}
	n := slices.IndexFunc(pods, func(pod *mirror.Object) bool { return pod.Kind == "Pod" })
	if n < 0 {
		return nil
	}
	container, err := d.rule.LogContainer.Text(d.scope)
	if !d.ok("logs.container", err) || container == "" {
		return nil
	}
	return &schemas.Log{Pod: pods[n].Ref(), Container: text.Clip(text.Line(container), maxLabel), Running: d.rule.Spec.Logs.Running}
}
