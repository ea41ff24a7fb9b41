package remedy

import "github.com/unstick-dev/unstick/schemas"

var _ = register(restartOf(schemas.RestartRuntime,
	"The node's agent ends the container runtime, and its supervisor starts it again. Containers keep running, unless it fails to find one again. "+
		"Exec sessions and image pulls break off. If it cannot start, the node is lost until someone logs in.",
	func(report *schemas.NodeReportStatus) schemas.Daemon { return report.Runtime }))
