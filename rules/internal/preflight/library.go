package preflight

import (
	"fmt"
	"slices"

	"github.com/unstick-dev/unstick/rules/internal/lang"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/ruleset"
)

// The lists of the drain library, which says what each is.
const (
	unfinished = iota
	leaving
	overdue
	longOverdue
	slowToStop
	pinned
	unsafeToEvict
	unmanaged
	replaced
	withEmptyDir
	withHostPath
	daemons
	protected
	rationed
	failedBudgets
	staleBudgets
	exhaustedBudgets
	lists
)

var listNames = [lists]string{
	unfinished: "unfinished", leaving: "leaving", overdue: "overdue", longOverdue: "longOverdue", slowToStop: "slowToStop",
	pinned: "pinned", unsafeToEvict: "unsafeToEvict", unmanaged: "unmanaged", replaced: "replaced", withEmptyDir: "withEmptyDir",
	withHostPath: "withHostPath", daemons: "daemons", protected: "protected", rationed: "rationed", failedBudgets: "failedBudgets",
	staleBudgets: "staleBudgets", exhaustedBudgets: "exhaustedBudgets",
}

type library struct {
	env   *lang.Env
	lists [lists]*lang.Expr
}

func compileLibrary() (l library, err error) {
	if l.env, err = ruleset.UsingLibrary("drain"); err != nil {
		return l, err
	}
	for i, name := range listNames {
		if l.lists[i], _ = l.env.Compile("drain."+name, lang.Objects); l.lists[i] == nil {
			return l, fmt.Errorf("the drain library gives no objects for %s", name)
		}
	}
	return l, nil
}

// facts are the library's lists for some nodes.
type facts [lists]objects

func (f *facts) add(more facts) {
	for i := range f {
		f[i] = append(f[i], more[i]...)
	}
}

// ask leaves a list empty if it has no answer, and notes that.
func (s *survey) ask(node *mirror.Object) (found facts) {
	s.scope.Begin(s.library.env, node, s.report.At)
	var failure error
	for i, list := range s.library.lists {
		// Each may cost as much as one rule.
		s.scope.Cost = 0
		members, err := list.Objects(s.scope)
		if failure == nil {
			failure = err
		}
		found[i] = slices.DeleteFunc(members, func(o *mirror.Object) bool { return s.Namespace != "" && o.Namespace != s.Namespace })
	}
	if failure != nil {
		s.cannotJudge(node, failure)
	}
	return found
}
