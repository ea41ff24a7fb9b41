package schemas

import (
	"cmp"
	"slices"
	"time"
)

// Silence keeps incidents from being announced for a time. All of the conditions that it gives must hold.
type Silence struct {
	ID string `json:"id"`
	// Cluster limits it to one cluster.
	Cluster string `json:"cluster,omitempty"`
	// Incident limits it to the incident with this id.
	Incident string `json:"incident,omitempty"`
	// Extent is how far that incident had gone. The silence ends when it gets worse, gets a new cause or absorbs another.
	Extent *Extent `json:"extent,omitempty"`
	// Rule, Namespace and Object are compared with the findings that nothing
	// else explains, so silencing a symptom never hides its cause.
	// A shared cause is also covered when all that it has gathered is.
	Rule      string `json:"rule,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	// Object is written KIND/NAME. It may also name the workload of the findings.
	Object string `json:"object,omitempty"`
	// When is a CEL condition on `incident`.
	When string `json:"when,omitempty"`

	Author string `json:"author"`
	Reason string `json:"reason"`
	// Declared marks one that stands in the configuration. It has no CreatedAt, and may have no ExpiresAt.
	Declared  bool      `json:"declared,omitempty"`
	CreatedAt time.Time `json:"createdAt,omitzero"`
	// StartsAt is set if it does not hold from the start.
	StartsAt  time.Time `json:"startsAt,omitzero"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	// Hours make it recur: it holds only in them. They are written as a route's are.
	Hours string `json:"hours,omitempty"`
	// Ended marks one that was ended early. It then holds for no worker, whatever its clock says.
	Ended bool `json:"ended,omitempty"`
}

// Over reports whether the silence has ended or expired by a time.
func (s Silence) Over(now time.Time) bool {
	endless := s.Declared && s.ExpiresAt.IsZero()
	return s.Ended || !endless && !s.ExpiresAt.After(now)
}

// Scheduled reports whether the silence starts later or recurs.
func (s Silence) Scheduled() bool { return !s.StartsAt.IsZero() || s.Hours != "" }

// Terms gives the name and the value of each condition that it has, and of its hours.
func (s Silence) Terms() [][2]string {
	return slices.DeleteFunc([][2]string{
		{"cluster", s.Cluster}, {"incident", s.Incident}, {"rule", s.Rule}, {"namespace", s.Namespace}, {"object", s.Object}, {"when", s.When}, {"hours", s.Hours},
	}, func(term [2]string) bool { return term[1] == "" })
}

// OutgrownBy reports whether the silence is of this one incident, which is no longer as its author saw it.
func (s Silence) OutgrownBy(incident Incident) bool {
	return s.Incident == incident.ID && (s.Cluster == "" || s.Cluster == incident.Cluster) && incident.Outgrew(s.Extent, s.CreatedAt)
}

// DeclaredSilence is a silence in the configuration. All of the conditions that it gives must hold.
type DeclaredSilence struct {
	// Name is its id in lists and messages.
	Name string `json:"name"`
	// Reason says why, for whoever finds it later.
	Reason string `json:"reason"`
	// Author says whom to ask about it.
	Author string `json:"author,omitempty"`
	// Cluster is the incident's.
	Cluster string `json:"cluster,omitempty"`
	// Rule is that of the incident's cause.
	Rule string `json:"rule,omitempty"`
	// Namespace is that of the incident's cause.
	Namespace string `json:"namespace,omitempty"`
	// Object is the incident's cause or its workload, written KIND/NAME.
	Object string `json:"object,omitempty"`
	// When is a CEL condition on `incident`.
	When string `json:"when,omitempty"`
	// StartsAt is an RFC 3339 time. Default: at once.
	StartsAt time.Time `json:"startsAt,omitzero"`
	// ExpiresAt is an RFC 3339 time. Default: never.
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	// Hours make it recur, as in `Sun 02:00-04:00 Europe/Berlin`. Default: always.
	Hours string `json:"hours,omitempty"`
}

// Silence gives it in the form that all silences have.
func (d DeclaredSilence) Silence() Silence {
	return Silence{
		ID: d.Name, Cluster: d.Cluster, Rule: d.Rule, Namespace: d.Namespace, Object: d.Object, When: d.When,
		Author: cmp.Or(d.Author, "the configuration"), Reason: d.Reason, Declared: true,
		StartsAt: d.StartsAt.UTC(), ExpiresAt: d.ExpiresAt.UTC(), Hours: d.Hours,
	}
}
