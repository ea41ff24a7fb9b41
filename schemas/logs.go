package schemas

// Log names the container whose output shows a finding's trouble.
type Log struct {
	Pod       ObjectRef `json:"pod"`
	Container string    `json:"container"`
	// Running asks for the run that is under way, if there is one. Otherwise it is the last that ended.
	Running bool `json:"running,omitempty"`
	// Tail is present only in the output of a command that was to show logs. No event or stored record has it.
	Tail *LogTail `json:"tail,omitempty"`
}

// LogTail is the end of a log, without the credentials that can be recognised.
type LogTail struct {
	Lines []string `json:"lines,omitempty"`
	// Ended says that the lines are those of a run that is over.
	Ended bool `json:"ended,omitempty"`
	// Problem says why the log could not be read.
	Problem string `json:"problem,omitempty"`
}

// RuleLogs says whose log to show with a rule's findings.
type RuleLogs struct {
	// Pod is a CEL expression giving a pod, or a list of which the first counts. Default: the object.
	Pod string `json:"pod,omitempty"`
	// Container is a CEL expression giving the name of one of its containers, or "" for no log.
	Container string `json:"container"`
	// Running shows the run that is under way, if there is one. Default: the last run that ended.
	Running bool `json:"running,omitempty"`
}

// AllNamespaces stands for every namespace in LogsConfig.
const AllNamespaces = "*"

// LogsConfig lets the pipeline show the last lines of failed containers.
type LogsConfig struct {
	// Namespaces are those whose logs the collector may read, or ["*"] for all. Default: none.
	Namespaces []string `json:"namespaces,omitempty"`
	// Receivers names those that show them, each Slack, Teams or a ticket system. Default: none.
	Receivers []string `json:"receivers,omitempty"`
}
