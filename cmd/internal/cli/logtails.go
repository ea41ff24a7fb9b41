package cli

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/unstick-dev/unstick/cmd/internal/terminal"
	"github.com/unstick-dev/unstick/collector/logs"
	"github.com/unstick-dev/unstick/schemas"
)

// tailFlags switch the last lines of failed containers on and off.
type tailFlags struct{ on, off bool }

func (f *tailFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.on, "logs", false, "show the last lines of containers that fail (default: only as text on a terminal)")
	cmd.Flags().BoolVar(&f.off, "no-logs", false, "read no container's log")
	cmd.MarkFlagsMutuallyExclusive("logs", "no-logs")
}

// wanted keeps logs out of files and CI systems, which have other readers, unless they are asked for.
func (f *tailFlags) wanted(cmd *cobra.Command, output format) bool {
	if cmd.Flags().Changed("logs") {
		return f.on
	}
	// Several CI systems give a job a terminal, and publish all that it prints.
	inCI := !slices.Contains([]string{"", "0", "false"}, os.Getenv("CI"))
	return !f.off && !inCI && output == formatText && terminal.Attended(cmd.OutOrStdout())
}

// addTails reads the logs that a report names, if they are wanted. Whatever goes wrong is a note in the report.
func (f *tailFlags) addTails(cmd *cobra.Command, output format, source *snapshotFlags, report *schemas.Report) {
	if !f.wanted(cmd, output) || len(logs.Wanted(*report)) == 0 {
		return
	}
	if len(source.files) > 0 {
		if f.on {
			report.Warnings = append(report.Warnings, "no logs are shown, since they are read only from a live cluster")
		}
		return
	}
	api, _, err := source.cluster.Connect()
	var reader *logs.Reader
	if err == nil {
		reader, err = logs.NewReader(api)
	}
	if err != nil {
		report.Warnings = append(report.Warnings, "no logs are shown: "+err.Error())
		return
	}
	defer reader.Close()
	reader.AddTo(cmd.Context(), report)
}
