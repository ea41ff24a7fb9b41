package schemas

import "cmp"

// Impact says which workloads lack pods because of an incident.
type Impact struct {
	// Workloads are the worst first. The list is bounded, and the counts are not.
	Workloads []Availability `json:"workloads"`
	// Down counts the workloads that have no pod available, and Short those that have some but too few.
	Down  int `json:"down"`
	Short int `json:"short"`
}

// Availability is how many of the pods that a workload should have can serve.
type Availability struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Available counts its pods that are Ready, are not being deleted, and are not on a node that has stopped reporting.
	Available int `json:"available"`
	Desired   int `json:"desired"`
}

// CompareImpacts orders the worst first.
func CompareImpacts(a, b Impact) int { return cmp.Or(b.Down-a.Down, b.Short-a.Short) }
