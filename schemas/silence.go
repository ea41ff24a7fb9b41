package schemas

import "time"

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

	Author    string    `json:"author"`
	Reason    string    `json:"reason"`
	CreatedAt time.Time `json:"createdAt"`
	ExpiresAt time.Time `json:"expiresAt"`
	// Ended marks one that was ended early. It then holds for no worker, whatever its clock says.
	Ended bool `json:"ended,omitempty"`
}

// InForce reports whether the silence applies at a time.
func (s Silence) InForce(now time.Time) bool { return !s.Ended && s.ExpiresAt.After(now) }

// OutgrownBy reports whether the silence is of this one incident, which is no longer as its author saw it.
func (s Silence) OutgrownBy(incident Incident) bool {
	return s.Incident == incident.ID && (s.Cluster == "" || s.Cluster == incident.Cluster) && incident.Outgrew(s.Extent, s.CreatedAt)
}
