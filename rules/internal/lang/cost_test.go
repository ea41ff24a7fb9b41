package lang

import (
	"errors"
	"fmt"
	"testing"

	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/packed"
)

func TestEachUseOfALargeNameIsPaidFor(t *testing.T) {
	env := podEnv(t)
	env.Define(&Library{Lets: map[string]string{"long": `lists.range(5000).map(i, "0123456789").join("")`, "many": "lists.range(5000)"}})
	write := func(x *Expr, s *Scope) error { _, err := x.Text(s); return err }
	each := func(x *Expr, s *Scope) error { _, err := x.Each(s, 1, func() {}); return err }
	scope, objects := newScope(t)
	for source, use := range map[string]func(*Expr, *Scope) error{"long": write, "many": each, "scaledUp(long, 1) == 0 || true": write} {
		expr, issues := env.Compile(source, Anything)
		if expr == nil {
			t.Fatal(source, issues)
		}
		scope.Begin(env, objects.Get(mirror.Key{Kind: "Pod", Namespace: "shop", Name: "web-1"}), now)
		uses := 0
		for uses < 300 && !errors.Is(use(expr, scope), ErrCostLimit) {
			uses++
		}
		if uses < 100 || uses > 201 {
			t.Errorf("%s, of weight 5000, was used %d times within the limit", source, uses)
		}
	}
}

func TestTheLimitAllowsAFewPassesOverALongListButNotOneForEachItem(t *testing.T) {
	env := podEnv(t)
	scope, objects := newScope(t)
	var packer packed.Packer
	for i := range 20_000 {
		doc, err := packer.Pack(fmt.Appendf(nil, `{"kind":"Pod","metadata":{"namespace":"large","name":"pod-%d"}}`, i))
		if err := errors.Join(err, objects.Put(doc)); err != nil {
			t.Fatal(err)
		}
	}
	for body, want := range map[string]error{
		`p in all && lists.range(50).size() > 0`: nil,
		`lists.range(all.size()).size() > 0`:     ErrCostLimit,
	} {
		expr, issues := env.Compile(`cel.bind(all, objects("Pod", "large"), all.distinct().all(p, `+body+`))`, Bool)
		if expr == nil {
			t.Fatal(issues)
		}
		scope.Begin(env, objects.Get(mirror.Key{Kind: "Pod", Namespace: "shop", Name: "web-1"}), now)
		if _, err := expr.Bool(scope); !errors.Is(err, want) || scope.Cost <= costLimit {
			t.Errorf("%s costs %d, and gives %v", body, scope.Cost, err)
		}
	}
}
