package cli

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"fmt"

	"github.com/unstick-dev/unstick/cmd/internal/stdio"
	"github.com/unstick-dev/unstick/cmd/internal/terminal"
	"github.com/unstick-dev/unstick/internal/bus/incidents"
)

type format = stdio.Format

const formatText, formatJSON = stdio.Text, stdio.JSON

func outputFlag(cmd *cobra.Command) *format {
	output := formatText
	cmd.Flags().VarP(&output, "output", "o", "output format")
	return &output
}

// write gives a result as JSON, or as text through a printer.
func write[T any](cmd *cobra.Command, output format, result T, asText func(*terminal.Printer, T)) error {
	if output == formatText {
		asText(terminal.New(cmd.OutOrStdout()), result)
		return nil
	}
	buffered := bufio.NewWriter(cmd.OutOrStdout())
	encoder := json.NewEncoder(buffered)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return errors.Join(encoder.Encode(result), buffered.Flush())
}

// eventPrinter writes incident events as text, or as CloudEvents, one JSON line each.
func eventPrinter(out io.Writer, output format) func(incidents.Event) error {
	printer := terminal.New(out)
	return func(event incidents.Event) error {
		if output == formatText {
			printer.Change(event.Type, event.Incident, event.Time)
			return nil
		}
		data, err := json.Marshal(event.Incident)
		if err != nil {
			return err
		}
		line, err := incidents.Envelope(event).Encode(data)
		if err == nil {
			_, err = fmt.Fprintf(out, "%s\n", line)
		}
		return err
	}
}
