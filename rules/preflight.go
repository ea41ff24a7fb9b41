package rules

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick-dev/unstick/rules/internal/preflight"
	"github.com/unstick-dev/unstick/schemas"
)

// Drain chooses nodes that are drained together, by name or by a label selector. With neither, each node is drained in turn.
type Drain struct {
	Nodes    []string
	Selector string
	// Force and DeleteEmptyDirData accept the losses that those flags of kubectl drain accept.
	Force, DeleteEmptyDirData bool
}

// Check finds the mistakes that show without a cluster.
func (d Drain) Check() error {
	_, err := d.selector()
	return err
}

func (d Drain) selector() (labels.Selector, error) {
	switch {
	case slices.Contains(d.Nodes, ""):
		return nil, errors.New("the name of a node is empty")
	case d.Selector == "":
		return nil, nil
	case len(d.Nodes) > 0:
		return nil, errors.New("give the names of nodes or a selector, not both")
	}
	selector, err := labels.Parse(d.Selector)
	if err != nil {
		return nil, fmt.Errorf("%q is not a label selector; write it like pool=blue: %w", d.Selector, err)
	}
	return selector, nil
}

// Preflight says what a drain would meet. It takes what Report gave, whose findings tell what is stuck already.
func (c *Check) Preflight(report schemas.Report, drain Drain) (schemas.Preflight, error) {
	selector, err := drain.selector()
	if err != nil {
		return schemas.Preflight{}, err
	}
	return preflight.Run(c.engine, report, preflight.Options{
		Names: drain.Nodes, Selector: selector, Namespace: c.namespace, Force: drain.Force, DeleteEmptyDirData: drain.DeleteEmptyDirData,
	})
}
