package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/utils/clock"

	"github.com/unstick-dev/unstick/cmd/internal/assistant"
	"github.com/unstick-dev/unstick/internal/kube/selection"
	"github.com/unstick-dev/unstick/rules"
	"github.com/unstick-dev/unstick/schemas"
)

func mcpCommand() *cobra.Command {
	flags := snapshotFlags{rules: ruleFlags{rulesOnly: true}}
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve check, why and preflight to an assistant, as read-only tools",
		Long: `Serve the Model Context Protocol on standard input and output. The flags choose the cluster or dump, and the
assistant cannot choose another. With -n it is kept to that namespace. No tool can approve or change anything.`,
		Example: `  unstick mcp --context staging`,
		Args:    cobra.NoArgs,
	}
	flags.add(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if slices.Contains(flags.files, "-") {
			return errors.New("standard input carries the protocol; give -f the path of a dump")
		}
		return assistant.Serve(cmd.Context(), buildVersion(), assisted{flags}, cmd.InOrStdin(), cmd.OutOrStdout())
	}
	return cmd
}

// assisted runs each call as the command of that name would be run, on its own copy of the flags.
type assisted struct{ flags snapshotFlags }

func keptTo(namespace string) error {
	return fmt.Errorf("this server is kept to the namespace %s", namespace)
}

func (a *assisted) enter(ctx context.Context, namespace string) (*cobra.Command, error) {
	if kept := a.flags.cluster.Namespace; kept != "" && namespace != "" && namespace != kept {
		return nil, keptTo(kept)
	}
	a.flags.cluster.Namespace = cmp.Or(namespace, a.flags.cluster.Namespace)
	cmd := &cobra.Command{}
	cmd.SetContext(ctx)
	cmd.SetErr(io.Discard)
	return cmd, nil
}

func (a assisted) Check(ctx context.Context, namespace string) (schemas.Report, error) {
	cmd, err := a.enter(ctx, namespace)
	if err != nil {
		return schemas.Report{}, err
	}
	_, report, err := a.flags.judge(cmd, clock.RealClock{})
	return report, err
}

func (a assisted) Why(ctx context.Context, object, namespace string) (schemas.Answer, error) {
	written, err := selection.Parse(object, namespace)
	if err != nil {
		return schemas.Answer{}, err
	}
	kept := a.flags.cluster.Namespace
	cmd, err := a.enter(ctx, written.Namespace)
	if err != nil {
		return schemas.Answer{}, err
	}
	answer, err := a.flags.why(cmd, object)
	// Another Namespace, a node or a volume leads to the objects of any namespace.
	if ref := answer.Object; err == nil && kept != "" && ref.Namespace != kept && (ref.Kind != "Namespace" || ref.Name != kept) {
		return schemas.Answer{}, keptTo(kept)
	}
	return answer, err
}

func (a assisted) Preflight(ctx context.Context, drain rules.Drain) (schemas.Preflight, error) {
	cmd, err := a.enter(ctx, "")
	if err != nil {
		return schemas.Preflight{}, err
	}
	return a.flags.preflight(cmd, drain)
}
