package route

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/unstick-dev/unstick/internal/instant"
	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/internal/schedule"
	"github.com/unstick-dev/unstick/schemas"
)

// CheckSilence says what is wrong with a silence's conditions and times.
func CheckSilence(s schemas.Silence) error {
	key, wrong := silenceMistake(s)
	if wrong == nil {
		return nil
	}
	if key == "when" {
		wrong.message = fmt.Sprintf("the condition is wrong at character %d: %s", wrong.offset+1, wrong.message)
	}
	return errors.New(strings.TrimSuffix(wrong.message+"; "+wrong.cure, "; "))
}

// silenceMistake gives the first that a silence has, and the key that it is in, or "".
func silenceMistake(s schemas.Silence) (key string, wrong *mistake) {
	if s.Cluster+s.Incident+s.Rule+s.Namespace+s.Object+s.When == "" {
		wanted := "rule, namespace, object, incident, cluster or condition"
		if s.Declared {
			wanted = "rule, namespace, object, cluster or when"
		}
		return "", &mistake{message: "a silence needs a " + wanted, cure: "to silence everything, use the condition true"}
	}
	if kind, name, _ := strings.Cut(s.Object, "/"); s.Object != "" && (kind == "" || name == "" || strings.Contains(name, "/")) {
		return "object", &mistake{message: fmt.Sprintf("%q does not name an object", s.Object), cure: "write KIND/NAME, such as Node/n1, and give its namespace separately"}
	}
	if _, wrong := compile(s.When); wrong != nil {
		return "when", wrong
	}
	if _, wrong := parseHours(s.Hours); wrong != nil {
		return "hours", wrong
	}
	if begins := instant.Later(s.CreatedAt, s.StartsAt); !begins.IsZero() {
		if _, _, ever := schedule.Stretch(s, begins); !ever {
			return "expiresAt", &mistake{message: "the silence would expire before it first holds", cure: "let it last longer"}
		}
	}
	return "", nil
}

// Silencer matches silences, and keeps their conditions compiled. The zero value is ready.
type Silencer struct {
	mu       sync.Mutex
	compiled map[string]condition
}

// Covering gives the silence that covers an incident for longest, or nil. Its ExpiresAt is when it next stops holding, or zero for never.
func (m *Silencer) Covering(silences []schemas.Silence, incident *schemas.Incident, now time.Time) *schemas.Silence {
	var longest *schemas.Silence
	var completed *schemas.Incident
	if len(silences) > 0 {
		completed = withStandIns(incident)
	}
	for _, s := range silences {
		if s.Over(now) || !covers(s, withoutAffected(cmp.Or(completed, incident))) {
			continue
		}
		from, until, ok := schedule.Stretch(s, now)
		longer := longest == nil || !longest.ExpiresAt.IsZero() && (until.IsZero() || until.After(longest.ExpiresAt))
		if ok && !from.After(now) && longer && m.holds(s.When, incident, completed) {
			longest = new(s)
			longest.ExpiresAt = until
		}
	}
	return longest
}

// holds is false for a condition that fails: a broken silence hides nothing.
func (m *Silencer) holds(source string, incident, completed *schemas.Incident) bool {
	const maxKept = 2000
	m.mu.Lock()
	defer m.mu.Unlock()
	when, known := m.compiled[source]
	if !known {
		var wrong *mistake
		if when, wrong = compile(source); wrong != nil {
			return false
		}
		if m.compiled == nil || len(m.compiled) > maxKept {
			m.compiled = map[string]condition{}
		}
		m.compiled[source] = when
	}
	return when.surelyHolds(incident, completed)
}

// objectOf takes a kind as kubectl does: deploy, pods, deployment.apps, certificate.cert-manager.io.
func objectOf(s schemas.Silence) (kind, name string) {
	kind, name, _ = strings.Cut(s.Object, "/")
	if builtin, known := kinds.FromKubectl(kind); known {
		return builtin.Name, name
	}
	kind, _, _ = strings.Cut(kind, ".")
	return kind, name
}

func covers(s schemas.Silence, incident *schemas.Incident) bool {
	given := func(wanted, actual string) bool { return wanted == "" || wanted == actual }
	wantedKind, wantedName := objectOf(s)
	named := func(kind, name string) bool {
		return s.Object == "" || strings.EqualFold(wantedKind, kind) && wantedName == name
	}
	onlyWorkload := len(incident.Workloads) == 1 && !mayBeCut(incident, "workloads") && named(incident.Workloads[0].Kind, incident.Workloads[0].Name)
	matches := func(f schemas.Finding) bool {
		namespace := f.Object.Namespace
		ofWorkload := onlyWorkload && namespace == incident.Workloads[0].Namespace
		if f.Object.Kind == "Namespace" {
			namespace = f.Object.Name
		}
		return given(s.Rule, f.Rule) && given(s.Namespace, namespace) && (ofWorkload || named(f.Object.Kind, f.Object.Name))
	}
	if !given(s.Cluster, incident.Cluster) || !given(s.Incident, incident.ID) {
		return false
	}
	for n, f := range incident.Findings {
		// Whoever silenced a crashing pod did not mean the outage that it has since caused.
		outgrown := f.Shared && f.Severity.Rank() > incident.Findings[0].Severity.Rank()
		if (n == 0 || f.Cause == nil || outgrown) && !matchesOrGathers(f, incident.Findings[n+1:], matches) {
			return false
		}
	}
	return true
}

// matchesOrGathers lets the troubles that a shared cause has gathered stand for it, or a silence would end once there were enough of them.
// A finding's symptoms are among those that follow it.
func matchesOrGathers(f schemas.Finding, following []schemas.Finding, matches func(schemas.Finding) bool) bool {
	if matched := matches(f); matched || !f.Shared {
		return matched
	}
	gathered := false
	for n, below := range following {
		if below.Cause != nil && *below.Cause == nameOf(f) {
			if gathered = matchesOrGathers(below, following[n+1:], matches); !gathered {
				break
			}
		}
	}
	return gathered
}
