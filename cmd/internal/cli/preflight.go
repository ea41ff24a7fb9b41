package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/utils/clock"

	"github.com/unstick-dev/unstick/cmd/internal/terminal"
	"github.com/unstick-dev/unstick/rules"
	"github.com/unstick-dev/unstick/schemas"
)

func preflightCommand() *cobra.Command {
	flags := snapshotFlags{rules: ruleFlags{rulesOnly: true}}
	cmd := &cobra.Command{
		Use:   "preflight [NODE...]",
		Short: "Say what would block a drain, before anyone starts one",
		Long: `Say what would block a drain, what would only slow it, and which flags kubectl drain would ask for. It only reads.

The nodes that you name, or that -l selects, are drained together, so their pods must fit on the others.
With neither, each node is judged as if it alone were drained.

Exit status: 0 nothing would block, 1 something would, 2 cannot tell.`,
		Example: `  unstick preflight
  unstick preflight worker-3 worker-4
  unstick preflight -l topology.kubernetes.io/zone=eu-west-1a -o json
  unstick preflight -f dump.json`,
		ValidArgsFunction: flags.completeNode,
	}
	flags.add(cmd)
	output := outputFlag(cmd)
	var drain rules.Drain
	cmd.Flags().StringVarP(&drain.Selector, "selector", "l", "", "judge the nodes that match this label `selector`")
	cmd.Flags().BoolVar(&drain.Force, "force", false, "judge a drain with this flag, which may delete pods that have no controller")
	cmd.Flags().BoolVar(&drain.DeleteEmptyDirData, "delete-emptydir-data", false, "judge a drain with this flag, which may lose what is in an emptyDir")
	all := cmd.Flags().Bool("all", false, "print every obstacle, however many there are")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		drain.Nodes = args
		result, err := flags.preflight(cmd, drain)
		if err != nil {
			return err
		}
		switch err := write(cmd, *output, result, func(p *terminal.Printer, result schemas.Preflight) { p.Preflight(result, *all) }); {
		case err != nil || result.Verdict == schemas.DrainClear:
			return err
		case result.Verdict == schemas.DrainBlocked:
			return errFound
		}
		return errors.New("cannot tell whether a drain would be blocked: " + result.Unseen[0])
	}
	return cmd
}

func (f *snapshotFlags) preflight(cmd *cobra.Command, drain rules.Drain) (schemas.Preflight, error) {
	if err := drain.Check(); err != nil {
		return schemas.Preflight{}, err
	}
	check, report, err := f.judge(cmd, clock.RealClock{})
	if err != nil {
		return schemas.Preflight{}, err
	}
	return check.Preflight(report, drain)
}

// completeNode offers the cluster's nodes that have not been named yet.
func (f *snapshotFlags) completeNode(cmd *cobra.Command, named []string, begun string) ([]string, cobra.ShellCompDirective) {
	offers, directive := f.completeObject(cmd, []string{"node"}, begun)
	return slices.DeleteFunc(offers, func(offer string) bool { return slices.Contains(named, offer) }), directive
}
