package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/user"
	"time"

	"github.com/spf13/cobra"

	"github.com/unstick-dev/unstick/actions"
	"github.com/unstick-dev/unstick/cmd/internal/terminal"
	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/schedule"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

func silenceCommand() *cobra.Command {
	return group("silence", "Keep incidents from being announced for a time", silenceAddCommand(), silenceListCommand(), silenceEndCommand())
}

func silenceAddCommand() *cobra.Command {
	var silence schemas.Silence
	var length schemas.Duration
	var start string
	cmd := &cobra.Command{
		Use:   "add",
		Short: "Silence the incidents that meet all of the conditions given",
		Long:  "Silence the incidents that meet all of the conditions given. What is still open when the silence ends is announced.",
		Example: `  unstick silence add --object node/n7 --for 4h --reason "disk swap"
  unstick silence add --rule pod-crash-loop -n staging --for 2d --reason "load test"
  unstick silence add --when 'incident.severity == "info"' --reason upgrade
  unstick silence add --object node/n7 --start 2030-03-01T22:00:00+01:00 --for 4h --reason "disk swap"
  unstick silence add -n batch --hours "Sun 02:00-04:00 Europe/Berlin" --for 90d --reason reindexing`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().StringVar(&silence.Rule, "rule", "", "the rule of the incident's root")
	cmd.Flags().StringVarP(&silence.Namespace, "namespace", "n", "", "the namespace of its root")
	cmd.Flags().StringVar(&silence.Object, "object", "", "its root, or the root's workload, as `KIND/NAME`")
	cmd.Flags().StringVar(&silence.Incident, "incident", "", "its `id`")
	cmd.Flags().StringVar(&silence.Cluster, "cluster", "", "its cluster")
	cmd.Flags().StringVar(&silence.When, "when", "", "a `CEL` condition on incident")
	cmd.Flags().TextVar(&length, "for", schemas.Duration(time.Hour), "the silence's `duration`, like 30m, 4h or 2d")
	cmd.Flags().StringVar(&start, "start", "", "the RFC 3339 `time` at which it starts, and from which --for counts (default: now)")
	cmd.Flags().StringVar(&silence.Hours, "hours", "", "hold only in these weekly `hours`, like \"Mon-Fri 22:00-06:00 Europe/Berlin\"")
	cmd.Flags().StringVar(&silence.Reason, "reason", "", "why, for whoever finds it later (required)")
	cmd.Flags().StringVar(&silence.Author, "author", "", "whom to ask about it (default: your login name)")
	output := outputFlag(cmd)
	return onBus(cmd, func(ctx context.Context, b *bus.Bus, _ []string) error {
		now := time.Now().UTC()
		begins, err := timeFlag("start", start)
		switch {
		case err != nil:
			return err
		case silence.Hours != "" && !cmd.Flags().Changed("for"):
			return errors.New("--hours needs --for, such as 90d, to say how long the silence recurs; declare one that never ends in the configuration")
		case begins.After(now):
			silence.StartsAt = begins.UTC()
		}
		silence.Author, silence.ExpiresAt = cmp.Or(silence.Author, loginName()), cmp.Or(begins, now).UTC().Add(time.Duration(length))
		added, err := actions.AddSilence(ctx, b, silence, now)
		if err != nil {
			return err
		}
		// The silence stands all the same: its rule may be one that is about to be added.
		running, _ := actions.RunningRules(ctx, b)
		for _, doubt := range actions.SilenceDoubts([]schemas.Silence{added}, running) {
			terminal.New(cmd.ErrOrStderr()).Say("Warning: " + doubt)
		}
		covered, countErr := actions.Covered(ctx, b, added)
		return write(cmd, *output, added, func(p *terminal.Printer, s schemas.Silence) {
			from, until, _ := schedule.Stretch(s, now)
			holds, covers := "is in force", "covers"
			if from.After(now) {
				holds, covers = "will be in force from "+from.Format(time.RFC3339), "would cover"
			}
			if holds += " until " + until.Format(time.RFC3339); s.Hours != "" {
				holds += ", and recurs until " + s.ExpiresAt.Format(time.RFC3339)
			}
			p.Say("Silence " + s.ID + " " + holds + ". `unstick silence end " + s.ID + "` ends it sooner.")
			if countErr == nil {
				p.Say("It " + covers + " " + text.Count(covered, "open incident") + " now.")
			}
		})
	})
}

func loginName() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return os.Getenv("USER")
}

func silenceListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the silences that are in force or will be", Args: cobra.NoArgs}
	output := outputFlag(cmd)
	return onBus(cmd, func(ctx context.Context, b *bus.Bus, _ []string) error {
		now := time.Now()
		silences, err := actions.Silences(ctx, b, now)
		if err != nil {
			return err
		}
		return write(cmd, *output, silences, func(p *terminal.Printer, silences []schemas.Silence) { p.Silences(silences, now) })
	})
}

func silenceEndCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "end ID", Aliases: []string{"expire", "remove"}, Short: "End a silence now", Args: cobra.ExactArgs(1)}
	return onBus(cmd, func(ctx context.Context, b *bus.Bus, args []string) error {
		if err := actions.EndSilence(ctx, b, args[0]); err != nil {
			return err
		}
		terminal.New(cmd.OutOrStdout()).Say("Silence " + args[0] + " has ended. What it kept back and is still open is being announced.")
		return nil
	})
}
