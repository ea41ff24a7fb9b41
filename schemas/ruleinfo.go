package schemas

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// OriginBuiltin is the origin of a rule that ships with unstick.
const OriginBuiltin = "built-in"

// RuleInfo is an entry of `unstick rules list`, with the configuration's overrides applied.
type RuleInfo struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Details     string `json:"details,omitempty"`
	// Origin is the rule's file, or "built-in".
	Origin     string                     `json:"origin"`
	Kinds      []string                   `json:"kinds"`
	For        Duration                   `json:"for"`
	ClearAfter Duration                   `json:"clearAfter"`
	Severity   Severity                   `json:"severity"`
	Params     map[string]json.RawMessage `json:"params,omitempty"`
	// Gathers names the rules whose findings come under this one's shared cause.
	Gathers []string `json:"gathers,omitempty"`
	// Actions are the remedies that it can suggest, best first.
	Actions  []string `json:"actions,omitempty"`
	Disabled bool     `json:"disabled"`
}

// Paragraphs say what the rule means. The terminal, the console and the manual show these and the Facts.
func (r RuleInfo) Paragraphs() []string {
	paragraphs := append([]string{r.Description}, strings.Split(r.Details, "\n\n")...)
	for i, paragraph := range paragraphs {
		paragraphs[i] = strings.Join(strings.Fields(paragraph), " ")
	}
	return slices.DeleteFunc(paragraphs, func(paragraph string) bool { return paragraph == "" })
}

// Facts are the rule's settings, a line for each.
func (r RuleInfo) Facts() []string {
	trigger := "Fires after: " + r.For.String()
	if r.Gathers != nil {
		trigger = "Gathers the findings of: " + strings.Join(r.Gathers, ", ")
	}
	facts := []string{"Kinds: " + strings.Join(r.Kinds, ", "), trigger, "Severity: " + string(r.Severity)}
	for _, name := range slices.Sorted(maps.Keys(r.Params)) {
		facts = append(facts, fmt.Sprintf("Parameter %s: %s", name, r.Params[name]))
	}
	if len(r.Actions) > 0 {
		facts = append(facts, "Can suggest: "+strings.Join(r.Actions, ", "))
	}
	if r.Disabled {
		facts = append(facts, "Disabled by the configuration")
	}
	return facts
}
