package schemas

import "time"

// The actions that an agent can carry out.
const (
	RestartKubelet = "restart-kubelet"
	RestartRuntime = "restart-runtime"
	KillContainer  = "kill-container"
)

// NodeAction is an order to the agent of one node. It is carried out at most once.
type NodeAction struct {
	APIVersion string           `json:"apiVersion"`
	Kind       string           `json:"kind"`
	Metadata   NodeOwned        `json:"metadata"`
	Spec       NodeActionSpec   `json:"spec"`
	Status     NodeActionStatus `json:"status,omitzero"`
}

// NodeActionSpec cannot be changed.
type NodeActionSpec struct {
	Action   string `json:"action" jsonschema:"enum=restart-kubelet,enum=restart-runtime,enum=kill-container"`
	NodeName string `json:"nodeName" jsonschema:"minLength=1,maxLength=253"`
	// NodeUID keeps it from another node of that name.
	NodeUID string `json:"nodeUID" jsonschema:"minLength=1,maxLength=64"`
	// BootID keeps it from a machine that has been restarted since.
	BootID string `json:"bootID" jsonschema:"minLength=1,maxLength=64"`
	// ExpiresAt is when it can no longer be begun, at most 15 minutes after its creation.
	ExpiresAt time.Time `json:"expiresAt"`
	// Pods are those whose containers kill-container ends. Each must be past its deletion deadline, or gone.
	Pods []PodName `json:"pods,omitempty" jsonschema:"maxItems=30"`
	// NodesRestarting has the agent refuse a restart while so many other nodes have begun one and not come back. Without it there is no limit.
	NodesRestarting int `json:"nodesRestarting,omitempty"`
	// Proposal is the id of the one that it carries out.
	Proposal string `json:"proposal,omitempty" jsonschema:"maxLength=64"`
}

// NodeActionStatus is written by the agent.
type NodeActionStatus struct {
	// Phase is absent until the agent has seen the order. Then it is started, done, failed or refused.
	Phase   OrderPhase `json:"phase,omitempty" jsonschema:"maxLength=16"`
	Message string     `json:"message,omitempty" jsonschema:"maxLength=500"`
	// Saved is the folder on the node that has what was saved beforehand.
	Saved string `json:"saved,omitempty" jsonschema:"maxLength=300"`
	// Recovered says that after a restart the kubelet and the runtime were seen to work, and the node to be Ready.
	Recovered bool `json:"recovered,omitempty"`
}

// OrderPhase is how far an order has come.
type OrderPhase string

// The phases. All but the first are final.
const (
	OrderStarted OrderPhase = "started"
	OrderDone    OrderPhase = "done"
	OrderFailed  OrderPhase = "failed"
	// OrderRefused means that nothing was done.
	OrderRefused OrderPhase = "refused"
)

// Lapsed reports whether the order can no longer be begun, and never was. It allows for clocks that differ a little.
func (o NodeAction) Lapsed(now time.Time) bool {
	return o.Status.Phase == "" && now.After(o.Spec.ExpiresAt.Add(30*time.Second))
}

// AwaitsNode reports whether it is a restart that has been or may yet be made, and after which the node has not come back.
func (o NodeAction) AwaitsNode(now time.Time) bool {
	return o.Spec.Action != KillContainer && o.Status.Phase != OrderRefused && !o.Status.Recovered && !o.Lapsed(now)
}
