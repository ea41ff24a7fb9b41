package lang

import (
	"github.com/google/cel-go/common/types/ref"

	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/schemas"
)

var reportKinds = []string{"Node", schemas.NodeReportKind}

func reportShape(*shape) *shape { return api().report }

// report never fails, since a rule must work without an agent. While NodeReports or Nodes are out of view, the last ones grow old by themselves.
func report(mustBeFresh bool) func(*record, string, *shape) ref.Val {
	return func(from *record, _ string, gives *shape) ref.Val {
		s, node := from.scope, from.object
		name := node.Name
		if node.Kind != "Node" {
			name = node.Doc.Get("spec", "nodeName").Text()
		}
		if name == "" {
			return read("", gives)
		}
		found := s.Reader.Peek(mirror.Key{Kind: schemas.NodeReportKind, Name: name})
		if s.NoReport = s.NoReport || found == nil; found != nil && node.Kind != "Node" {
			node = s.Reader.Peek(mirror.Key{Kind: "Node", Name: name})
		}
		if found == nil || node == nil {
			return read("", gives)
		}
		status := found.Doc.Get("status")
		if !mirror.OfThisBoot(status, node) {
			return read("", gives)
		}
		switch heard := status.Get("lastHeartbeatTime").Time(); {
		case !mustBeFresh:
			s.LastReport = true
		case s.Now.Before(heard.Add(-schemas.AgentSilentAfter)):
			// One that is dated far ahead would speak for its node long after the agent has gone.
			s.WakeAt(heard.Add(-schemas.AgentSilentAfter))
			s.OldReport = true
			return read("", gives)
		case s.Now.Before(heard.Add(schemas.AgentSilentAfter)):
			s.WakeAt(heard.Add(schemas.AgentSilentAfter))
		default:
			s.OldReport = true
			return read("", gives)
		}
		s.SawReport = true
		return read(status, gives)
	}
}
