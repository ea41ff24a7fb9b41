package remedy

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/unstick-dev/unstick/internal/kube/kinds"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

// Request is an action's target and arguments.
type Request struct {
	Target schemas.ObjectRef
	With   map[string]string
	// Finalizers are the target's, since a patch removes one by its position.
	Finalizers []string
	// Abandons is what a pack says is lost with the finalizer that is to be removed.
	Abandons string
	// Rollback is known once the guards have read the target's revisions.
	Rollback *schemas.Rollback
}

// kubectl names the target as kind/name, which cannot be taken for a flag.
func kubectl(verb string, arguments ...string) func(Request) string {
	return func(r Request) string {
		words := []string{strings.ToLower(kinds.Name(r.Target.APIVersion, r.Target.Kind)) + "/" + r.Target.Name}
		if r.Target.Namespace != "" {
			words = append(words, "-n", r.Target.Namespace)
		}
		command := "kubectl " + verb
		for _, word := range append(words, arguments...) {
			command += " " + text.ShellWord(word)
		}
		return command
	}
}

// kubectlTaint names the node apart, since kubectl taint does not take kind/name. No real node's name looks like a flag.
func kubectlTaint(change string) func(Request) string {
	return func(r Request) string {
		if strings.HasPrefix(r.Target.Name, "-") {
			return ""
		}
		return "kubectl taint node " + text.ShellWord(r.Target.Name) + " " + change
	}
}

func jsonString(s string) []byte {
	quoted, _ := json.Marshal(s)
	return quoted
}

// Context is how kubectl reaches the cluster that was read. The zero value leaves that to kubectl.
type Context struct {
	Name string
	// Kubeconfig is empty unless a file was asked for.
	Kubeconfig string
}

var kubectlInProse = regexp.MustCompile(`\bkubectl `)

func (c Context) flags() (flags string) {
	if c.Kubeconfig != "" {
		flags += " --kubeconfig " + text.ShellWord(c.Kubeconfig)
	}
	if c.Name != "" {
		flags += " --context " + text.ShellWord(c.Name)
	}
	return flags
}

// Command makes a remedy's command act on this context, whichever is current when it is pasted.
func (c Context) Command(command string) string {
	if command == "" {
		return ""
	}
	return command + c.flags()
}

// Bind does the same to every command in a report.
func (c Context) Bind(report *schemas.Report) {
	for _, incident := range report.Incidents {
		for i := range incident.Findings {
			c.bind(&incident.Findings[i])
		}
	}
	for i := range report.Pending {
		c.bind(&report.Pending[i].Finding)
	}
}

func (c Context) bind(f *schemas.Finding) {
	// In advice, only the start of a command can be told.
	f.Advice = kubectlInProse.ReplaceAllLiteralString(f.Advice, "kubectl"+c.flags()+" ")
	f.Remediations = append([]schemas.Suggestion{}, f.Remediations...)
	for i, s := range f.Remediations {
		f.Remediations[i].Command = c.Command(s.Command)
	}
}
