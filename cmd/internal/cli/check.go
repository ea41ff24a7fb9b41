package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/utils/clock"

	"github.com/unstick-dev/unstick/cmd/internal/terminal"
)

func checkCommand() *cobra.Command {
	flags := snapshotFlags{rules: ruleFlags{rulesOnly: true}}
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Say what is stuck right now, in a cluster or a dump",
		Long: `Say what is stuck right now, in the current context or in a dump. It only reads.

Of a very long report it prints the worst incidents and a summary. --all and -o json give the whole.

Exit status: 0 nothing is stuck, 1 something is, 2 could not check.`,
		Example: `  unstick check
  unstick check --context prod -n shop -o json
  unstick check -f must-gather.tar.gz
  kubectl get nodes,pods,events -A -o json | unstick check -f -`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("check takes no arguments; to read a dump, put -f before each path, as in -f %s", args[0])
			}
			return nil
		},
	}
	flags.add(cmd)
	output := outputFlag(cmd)
	var tails tailFlags
	tails.add(cmd)
	all := cmd.Flags().Bool("all", false, "print every incident in full, however many there are")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		_, report, err := flags.judge(cmd, clock.RealClock{})
		if err != nil {
			return err
		}
		tails.addTails(cmd, *output, &flags, &report)
		asText := (*terminal.Printer).Summary
		if *all {
			asText = (*terminal.Printer).Report
		}
		if err := write(cmd, *output, report, asText); err != nil || len(report.Incidents) == 0 {
			return err
		}
		return errFound
	}
	return cmd
}
