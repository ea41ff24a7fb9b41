package doctor

import (
	"context"
	"slices"
	"strings"

	"github.com/unstick-dev/unstick/collector/logs"
	"github.com/unstick-dev/unstick/schemas"
)

func (d *doctor) examineLogs(ctx context.Context, settings schemas.LogsConfig) {
	collects, delivers := slices.Contains(d.Roles, "collector"), slices.Contains(d.Roles, "actions")
	shared := logs.Shared(settings, d.Cluster.Namespace)
	// In a fleet, one cluster may have the receivers and another the namespaces.
	if collects && delivers && (len(shared) == 0) != (len(settings.Receivers) == 0) {
		d.note("logs", schemas.HealthWarning, "none of this cluster's are shown until logs.namespaces has a namespace that is watched, and logs.receivers a receiver")
	}
	if !collects || len(shared) == 0 {
		return
	}
	api, _, err := d.Cluster.Connect()
	if !d.passed("logs", err) {
		return
	}
	reader, err := logs.NewReader(api)
	if !d.passed("logs", err) {
		return
	}
	defer reader.Close()
	switch refused, err := reader.Refused(ctx, shared); {
	case !d.passed("logs", err):
	case len(refused) > 0:
		d.note("logs", schemas.HealthFailed, "these credentials may not read logs in "+strings.Join(refused, ", ")+
			`; grant the collector {apiGroups: [""], resources: [pods/log], verbs: [get]} there, or take that out of logs.namespaces`)
	default:
		d.note("logs", schemas.HealthOK, "it may read them in "+strings.Join(shared, ", "))
	}
}
