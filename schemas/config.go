package schemas

import "encoding/json"

// Config is the file given with --config. Everything in it is optional.
type Config struct {
	// Cluster names the cluster in incidents and events. The flag `--cluster` takes precedence.
	Cluster string `json:"cluster,omitempty"`
	// ClusterLabels are read by rules as cluster.labels.
	ClusterLabels map[string]string `json:"clusterLabels,omitempty"`
	Rules         RulesConfig       `json:"rules,omitzero"`
	// Teams says who owns what. Default: there are no teams.
	Teams TeamsConfig `json:"teams,omitzero"`
	// Receivers are the places that incidents can be sent to, by name.
	Receivers map[string]Receiver `json:"receivers,omitempty"`
	// Routes say which incidents go where. Every route that matches applies.
	Routes []Route `json:"routes,omitempty"`
	// Silences hold for as long as they stand here, beside those that commands add.
	Silences   []DeclaredSilence `json:"silences,omitempty"`
	Console    ConsoleConfig     `json:"console,omitzero"`
	History    HistoryConfig     `json:"history,omitzero"`
	Monitoring MonitoringConfig  `json:"monitoring,omitzero"`
	// Logs says whose logs the pipeline may read, and who is shown them. Default: none.
	Logs LogsConfig `json:"logs,omitzero"`
	// Remediation says what unstick may change. Default: nothing.
	Remediation RemediationConfig `json:"remediation,omitzero"`
}

// RulesConfig adds rules and adjusts them.
type RulesConfig struct {
	// Paths are rule files or folders, relative to the configuration file.
	Paths []string `json:"paths,omitempty"`
	// Overrides are keyed by rule name, or "*" for all rules. A name beats "*".
	// Either may be followed by a slash and a kind, as in resource-not-ready/Certificate.cert-manager.io, which beats both.
	Overrides map[string]Override `json:"overrides,omitempty"`
	// DisabledPacks names packs to leave out, or is ["*"] for all. Their kinds are then judged by the conventions alone.
	DisabledPacks []string `json:"disabledPacks,omitempty"`
	// Annotations of workloads and namespaces go into incidents if they are named here, or by a rule or route.
	// A name that ends in * stands for all that begin so.
	Annotations []string `json:"annotations,omitempty"`
}

// Override changes a rule without copying it.
type Override struct {
	// For replaces how long the rule waits before it fires.
	For *Duration `json:"for,omitempty"`
	// ClearAfter replaces how long things must be well before its finding ends.
	ClearAfter *Duration `json:"clearAfter,omitempty"`
	// Severity replaces the rule's.
	Severity Severity `json:"severity,omitempty"`
	// Params replace the rule's parameters of the same names.
	Params map[string]json.RawMessage `json:"params,omitempty"`
	// Disabled turns the rule off.
	Disabled *bool `json:"disabled,omitempty"`
	// Scoped change the rule for some objects only. They beat what has no scope, and a later entry beats an earlier one.
	Scoped []ScopedOverride `json:"scoped,omitempty"`
}

// ScopedOverride changes a rule for the objects that it chooses.
type ScopedOverride struct {
	Selector
	// For replaces how long the rule waits before it fires.
	For *Duration `json:"for,omitempty"`
	// ClearAfter replaces how long things must be well before its finding ends.
	ClearAfter *Duration `json:"clearAfter,omitempty"`
	// Severity replaces the rule's.
	Severity Severity `json:"severity,omitempty"`
	// Disabled turns the rule off.
	Disabled *bool `json:"disabled,omitempty"`
}

// Receiver is a `type` and the settings of that type, which its own package reads.
type Receiver map[string]json.RawMessage

// Route sends the incidents that it matches to receivers.
type Route struct {
	// When is a CEL condition on `incident`. Default: every incident.
	When string `json:"when,omitempty"`
	// Otherwise limits the route to the incidents that no route without `otherwise` matches, or that those match only at other hours.
	Otherwise bool `json:"otherwise,omitempty"`
	// Hours hold announcements and reminders back until they begin, as in `Mon-Fri 09:00-17:00 Europe/Berlin`.
	// Put `outside` in front for all other times. Default: always.
	Hours string `json:"hours,omitempty"`
	// After holds the route back until the incident has been open this long.
	After Duration `json:"after,omitempty"`
	// Remind repeats the announcement this often while the incident is open, and is at least 1m. Default: never.
	Remind Duration `json:"remind,omitempty"`
	// To names receivers.
	To []string `json:"to" jsonschema:"minItems=1"`
}
