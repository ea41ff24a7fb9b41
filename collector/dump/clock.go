package dump

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unstick-dev/unstick/collector/dump/internal/document"
	"github.com/unstick-dev/unstick/internal/instant"
	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/internal/text"
)

// clock works out when a dump was taken.
type clock struct {
	present time.Time
	newest  time.Time
	// ahead are the moments after the present: all of them if this machine's clock is wrong, a few if a node's is.
	ahead []time.Time
	// beats holds the nodes whose kubelets still report, with their heartbeats, and renewed the times of leases. Either may be zero.
	beats, renewed map[string]time.Time
	// started is when a bundle says that its collecting began.
	started time.Time
	// hasEvents and hasSilentNode each limit how long after its newest moment the dump can have been taken.
	hasEvents, hasSilentNode bool
}

const (
	// eventLife is how long an API server keeps Events: an hour by default, and three on OpenShift.
	eventLife = 3 * time.Hour
	// longestOutage is longer than anyone leaves a cluster with no working node before they look at it.
	longestOutage = 30 * 24 * time.Hour
)

// longestBeat is how long a healthy kubelet may leave its node's status alone, with a margin.
const longestBeat = 10 * time.Minute

func (c *clock) saw(moment time.Time) {
	if moment.After(c.present) {
		c.ahead = append(c.ahead, moment)
	} else {
		c.newest = instant.Later(c.newest, moment)
	}
}

// takenAt trusts the newest moment if something was still ticking, or if the dump cannot be of the present.
// In any other dump that moment is just the last change, which may be days before it was taken.
// It also counts the moments that it passed over as still to come.
func (c *clock) takenAt() (taken time.Time, future int) {
	var beats []time.Time
	for node, beat := range c.beats {
		if beat = instant.Later(beat, c.renewed[node]); !beat.IsZero() {
			beats = append(beats, beat)
		}
	}
	if len(beats) == 0 {
		age := c.present.Sub(c.newest)
		if !c.started.IsZero() || c.hasEvents && age > eventLife || c.hasSilentNode && age > longestOutage {
			return c.newest.UTC(), len(c.ahead)
		}
		return time.Time{}, 0
	}
	slices.SortFunc(beats, time.Time.Compare)
	taken = c.newest
	for _, moment := range c.ahead {
		if moment.After(beats[(len(beats)-1)/2].Add(longestBeat)) {
			future++
		} else {
			taken = instant.Later(taken, moment)
		}
	}
	return taken.UTC(), future
}

// noteStart reads the timestamp file of oc adm inspect, whose first line is a time as Go prints it.
func (c *clock) noteStart(lines string) {
	line, _, _ := strings.Cut(lines, "\n")
	line, _, _ = strings.Cut(line, " m=")
	if start := text.Time(strings.TrimSpace(line)); !start.IsZero() {
		c.started = start
		c.saw(start)
	}
}

func (c *clock) noteHeartbeat(kind string, object document.Object) {
	c.hasEvents = c.hasEvents || kind == "Event"
	if kind == "Lease" && object.Namespace == "kube-node-lease" {
		c.renewed[object.Name] = newestOf(object.JSON, leaseMoments)
	}
	if kind != "Node" {
		return
	}
	var node struct {
		Status struct {
			Conditions []struct{ Type, Status, LastHeartbeatTime string }
		}
	}
	_ = json.Unmarshal(object.JSON, &node) // A field of the wrong type stays empty.
	delete(c.beats, object.Name)
	for _, condition := range node.Status.Conditions {
		switch {
		case condition.Type != "Ready":
		case condition.Status == "Unknown":
			c.hasSilentNode = true
		default: // A kubelet that says False is still there to say it.
			c.beats[object.Name] = text.Time(condition.LastHeartbeatTime)
		}
	}
}

// These fields record what has happened. Any other time may be a deadline.
var (
	leaseMoments = []string{"renewTime"}
	eventMoments = []string{
		"eventTime", "lastObservedTime", "firstTimestamp", "lastTimestamp", "deprecatedFirstTimestamp", "deprecatedLastTimestamp",
	}
	conditionMoments = []string{"lastTransitionTime", "lastUpdateTime", "lastHeartbeatTime", "lastProbeTime"}
	statusMoments    = slices.Concat(conditionMoments, []string{
		"startTime", "startedAt", "finishedAt", "completionTime", "time",
		"lastScheduleTime", "lastSuccessfulTime", "lastScaleTime", "lastPhaseTransitionTime",
	})
)

// lastMoment gives the newest past moment that an object records.
func lastMoment(kind string, object document.Object) time.Time {
	last := text.Time(object.Created)
	if grace, err := strconv.ParseUint(object.GraceSeconds, 10, 32); err == nil {
		last = instant.Later(last, text.Time(object.Deadline).Add(-time.Duration(grace)*time.Second))
	}
	switch kind {
	case "Event":
		return instant.Later(last, newestOf(object.JSON, eventMoments))
	case "Lease":
		return instant.Later(last, newestOf(object.JSON, leaseMoments))
	}
	_, status, _ := bytes.Cut(object.JSON, []byte(`"status":{`))
	if _, builtin := kinds.Builtin(kind); builtin {
		return instant.Later(last, newestOf(status, statusMoments))
	}
	return instant.Later(last, newestOf(status, conditionMoments))
}

// newestOf finds the newest time under any of the names in compact JSON. Searching is
// many times faster than decoding, and cannot match inside a string, where quotes are escaped.
func newestOf(compact []byte, names []string) (newest time.Time) {
	for {
		at := bytes.Index(compact, []byte(`":"2`))
		if at < 0 {
			return newest
		}
		before := compact[:at]
		compact = compact[at+len(`":"`):]
		name := before[bytes.LastIndexByte(before, '"')+1:]
		if slices.Contains(names, string(name)) {
			value, _, _ := bytes.Cut(compact, []byte(`"`))
			newest = instant.Later(newest, text.Time(string(value)))
		}
	}
}
