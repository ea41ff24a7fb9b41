package lang

import (
	"github.com/google/cel-go/cel"
)

const sharedVariable = "shared"

// Shared is what the rule of a shared cause reads as `shared`: the troubles that have one key.
type Shared struct {
	Key string `json:"key"`
	// Count is how many objects have it, and Owners how many top-level owners those have.
	Count  int `json:"count"`
	Owners int `json:"owners"`
	// Namespaces and Nodes are where the objects are, in order.
	Namespaces []string `json:"namespaces"`
	Nodes      []string `json:"nodes"`
}

// DeclareShared adds the variable `shared`. It comes before Define.
func (e *Env) DeclareShared() (err error) {
	e.cel, err = e.cel.Extend(cel.Variable(sharedVariable, api().shared.celType))
	e.variables = append(e.variables, sharedVariable)
	return err
}

// Share sets `shared` for the evaluation that has just begun.
func (s *Scope) Share(shared Shared) { s.shared = read(s.pack(shared), api().shared) }
