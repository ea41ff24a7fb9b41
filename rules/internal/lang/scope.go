package lang

import (
	"cmp"
	"encoding/json"
	"reflect"
	"time"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"

	"github.com/unstick-dev/unstick/internal/instant"
	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/packed"
)

// scopeVariable hands the scope to the global functions that need it. No rule can spell it.
const scopeVariable = "@scope"

// itemVariable is not reserved: a rule that has no use for it may give the name to something else.
const itemVariable = "item"

var scopeType = types.NewOpaqueType("scope")

// Cluster is what rules read as `cluster`.
type Cluster struct {
	Name    string            `json:"name"`
	Version string            `json:"version"`
	Labels  map[string]string `json:"labels"`
}

// Scope is one evaluation of one rule on one object. It can be reused for the next.
type Scope struct {
	Reader *mirror.Reader
	Now    time.Time
	// Wake is the earliest instant at which an answer given so far could change, or zero.
	Wake time.Time
	// Cost is what the evaluation has spent of costLimit.
	Cost uint64
	// Explaining takes no shortcuts, so that Lets has every name that the answer rests on.
	Explaining bool
	// SawReport is set once an agent's report has been read, OldReport once one was not fresh enough to be, and NoReport once a node had none.
	SawReport, OldReport, NoReport bool
	// LastReport is set once one has been read whatever its age.
	LastReport bool

	// packs may be nil, and guides remembers its answers.
	packs    Packs
	guides   map[string]*Guide
	cluster  ref.Val
	packer   packed.Packer
	rollouts rolloutMemory
	frame
}

// frame is the part of a scope that belongs to one rule.
type frame struct {
	env     *Env
	subject record
	// lets has the values of the named expressions by slot, as far as the last that was needed.
	lets      []ref.Val
	explained []*binding
	// focus is the value of `target`, `cause` or `item`.
	focus ref.Val
	// shared is set while a shared cause is judged.
	shared ref.Val
	// inPack is set while the expressions are a pack's.
	inPack bool
}

// NewScope makes a scope that reads through a reader.
func NewScope(reader *mirror.Reader, cluster Cluster) *Scope {
	s := &Scope{Reader: reader}
	s.SetCluster(cluster)
	return s
}

// SetCluster changes what rules read as `cluster`.
func (s *Scope) SetCluster(cluster Cluster) { s.cluster = read(s.pack(cluster), api().cluster) }

// Restart forgets what has been read and spent.
func (s *Scope) Restart(now time.Time) {
	s.Reader.Reset()
	s.Now, s.Wake, s.Cost = now, time.Time{}, 0
	s.SawReport, s.OldReport, s.NoReport, s.LastReport = false, false, false, false
}

// Begin starts an evaluation.
func (s *Scope) Begin(env *Env, object *mirror.Object, now time.Time) {
	s.Restart(now)
	s.frame = frame{env: env, subject: record{doc: object.Doc, shape: env.object, object: object, scope: s}, lets: s.lets[:0]}
}

// Borrow evaluates another rule's expressions on the same object, as part of this evaluation.
func (s *Scope) Borrow(env *Env, evaluate func()) {
	own := s.frame
	s.frame = frame{env: env, subject: own.subject}
	s.subject.shape = env.object
	evaluate()
	s.frame = own
}

// Focus sets the object behind the variable that Env.With declared.
func (s *Scope) Focus(env *Env, object *mirror.Object) { s.focus = s.object(object, env.focus()) }

// WakeAt notes an instant at which an answer could change.
func (s *Scope) WakeAt(moment time.Time) { s.Wake = instant.Earliest(s.Wake, moment) }

func (s *Scope) object(object *mirror.Object, as *shape) *record {
	return &record{doc: object.Doc, shape: as, object: object, scope: s}
}

// pack converts one of this package's own structs, which cannot fail.
func (s *Scope) pack(value any) packed.Value {
	data, _ := json.Marshal(value)
	doc, _ := s.packer.Pack(data)
	return doc
}

// ResolveName gives CEL the variables.
func (s *Scope) ResolveName(name string) (any, bool) {
	switch name {
	case "object":
		return &s.subject, true
	case scopeVariable:
		return scopeValue{s}, true
	case "params":
		return s.env.params, true
	case "cluster":
		return s.cluster, true
	}
	if let := s.env.lets.all()[name]; let != nil {
		return s.let(let), true
	}
	if name == sharedVariable {
		return cmp.Or(s.shared, types.NewErr("a key cannot depend on `shared`")), true
	}
	if cause, is := s.focus.(*record); is && name == "cause" && cause.object != nil {
		s.Reader.Examine(cause.object)
	}
	return s.focus, s.focus != nil && (name == "target" || name == "cause" || name == itemVariable)
}

// has reports whether a named expression has been evaluated.
func (s *Scope) has(let *binding) bool { return let.slot < len(s.lets) && s.lets[let.slot] != nil }

// let evaluates a named expression once.
func (s *Scope) let(let *binding) ref.Val {
	if missing := let.slot + 1 - len(s.lets); missing > 0 {
		s.lets = append(s.lets, make([]ref.Val, missing)...)
	}
	if s.lets[let.slot] == nil {
		value, err := let.expr.eval(s)
		if err != nil {
			value = types.WrapErr(err)
		}
		if s.lets[let.slot] = value; s.Explaining {
			s.explained = append(s.explained, let)
		}
	}
	return s.lets[let.slot]
}

// Parent completes CEL's interface.
func (*Scope) Parent() interpreter.Activation { return nil }

type scopeValue struct{ scope *Scope }

func (scopeValue) Type() ref.Type                      { return scopeType }
func (scopeValue) Equal(ref.Val) ref.Val               { return types.False }
func (v scopeValue) Value() any                        { return v.scope }
func (v scopeValue) ConvertToType(to ref.Type) ref.Val { return convertToType(v, to) }

func (v scopeValue) ConvertToNative(to reflect.Type) (any, error) { return convertToNative(v, to) }
