package ruleset

import "github.com/unstick-dev/unstick/rules/internal/lang"

// UsingLibrary compiles expressions as a built-in rule that uses one of the built-in libraries would.
func UsingLibrary(name string) (*lang.Env, error) {
	shipped, err := builtinSet()
	if err != nil {
		return nil, err
	}
	l := shipped.libraries[name]
	env, err := lang.NewEnv(l.kinds, nil, nil)
	if err == nil {
		env.Define(&lang.Library{Uses: map[string]*lang.Library{name: &l.Library}})
	}
	return env, err
}
