package schemas

// Verdict is how one object stands.
type Verdict string

// The verdicts.
const (
	VerdictWell        Verdict = "well"
	VerdictProgressing Verdict = "progressing"
	VerdictStuck       Verdict = "stuck"
)

// Answer is the result of `unstick why`: a report that has only what explains one object.
type Answer struct {
	Report
	Object ObjectRef `json:"object"`
	// Workload is what makes the replacement of a pod, if anything does.
	Workload *ObjectRef `json:"workload,omitempty"`
	// Verdict is absent when unstick cannot tell.
	Verdict Verdict `json:"verdict,omitempty" jsonschema:"enum=well,enum=progressing,enum=stuck"`
	// Status says how far the object itself has come.
	Status string `json:"status"`
	// Ready says that the object has become what its newest spec asks for, which is what `unstick wait` waits for.
	Ready bool `json:"ready"`
	// Failed says that it has ended in failure, as a Job can.
	Failed bool `json:"failed,omitempty"`
	// Deleting says that its deletion has been asked for.
	Deleting bool `json:"deleting,omitempty"`
	// Path leads from the object, through what it owns and waits for, to the cause. It is empty if there is no trouble.
	Path []Waypoint `json:"path"`
}

// Waypoint is one object on the way to a cause.
type Waypoint struct {
	Object ObjectRef `json:"object"`
	// Rule is set if the object has a finding, whose summary Says then is.
	Rule string `json:"rule,omitempty"`
	Says string `json:"says"`
}

// WaitEnd says how `unstick wait` ended.
type WaitEnd string

// The ways in which a wait ends.
const (
	WaitDone     WaitEnd = "done"
	WaitFailed   WaitEnd = "failed"
	WaitTimedOut WaitEnd = "timeout"
)

// Waited is the result of `unstick wait`.
type Waited struct {
	Result WaitEnd `json:"result" jsonschema:"enum=done,enum=failed,enum=timeout"`
	// Objects has an answer for each that failed or was not done.
	Objects  []Answer `json:"objects"`
	Warnings []string `json:"warnings"`
}
