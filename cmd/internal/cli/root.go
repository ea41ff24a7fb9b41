// Package cli is the command line: flags, help, output and exit statuses.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/unstick-dev/unstick/cmd/internal/heap"
	"github.com/unstick-dev/unstick/internal/bus"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/internal/yamlfile"
)

// version is set by the linker.
var version string

// Exit statuses besides 0.
const (
	exitFound = 1
	exitError = 2
)

// errFound ends a command that did its job and has already said what it found.
var errFound = errors.New("found something")

// Run runs a command line, whose first word is the program's name, and gives the exit status.
// It leaves the process as it is, so several can run at once.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return execute(ctx, rootCommand(false), args, stdin, stdout, stderr)
}

func execute(ctx context.Context, root *cobra.Command, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	if strings.HasPrefix(filepath.Base(args[0]), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl unstick"}
	}
	root.SetArgs(args[1:])
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	switch problems, inFiles := errors.AsType[yamlfile.Problems](err); {
	case err == nil:
		return 0
	case errors.Is(err, errFound):
		return exitFound
	case inFiles:
		fmt.Fprintln(stderr, problems)
	case ctx.Err() != nil:
		fmt.Fprintln(stderr, "unstick: interrupted")
	default:
		prefix := "unstick: "
		for line := range strings.Lines(bus.WithCure(err).Error()) {
			fmt.Fprintln(stderr, strings.TrimRight(prefix+text.Line(line), " "))
			prefix = "  "
		}
	}
	return exitError
}

// rootCommand is told whether its commands may take signals, and set up the garbage collector and client-go's log.
func rootCommand(ownsProcess bool) *cobra.Command {
	root := &cobra.Command{
		Use:   "unstick",
		Short: "Find what is stuck in a Kubernetes cluster, and why",
		Long: `unstick finds what is stuck in a Kubernetes cluster, says why, and tells people once.

Start with "unstick demo", which needs no cluster, then "unstick check" on your own.`,
		Version: buildVersion(), SilenceErrors: true, SilenceUsage: true,
	}
	root.PersistentPreRun = func(cmd *cobra.Command, _ []string) {
		if endless := cmd.Name() == "run" || cmd.Name() == "agent" || cmd.Name() == "record" || cmd.Name() == "wait" || cmd.Name() == "mcp"; ownsProcess && !endless {
			heap.Hurry()
		}
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(checkCommand(), whyCommand(), waitCommand(), preflightCommand(), mcpCommand())
	root.AddCommand(dumpCommand(), demoCommand(), rulesCommand(), runCommand(ownsProcess), agentCommand(ownsProcess))
	root.AddCommand(incidentsCommand(), ackCommand(), snoozeCommand(), reportCommand(), routesCommand(), silenceCommand(), deliveriesCommand(), clustersCommand(), rolesCommand(), doctorCommand(), repairCommand())
	root.AddCommand(fixCommand(), proposalsCommand(), approveCommand(), denyCommand(), auditCommand(), pauseCommand(), resumeCommand())
	root.AddCommand(loginCommand(), logoutCommand())
	root.AddCommand(recordCommand(ownsProcess), replayCommand(), extractCommand())
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// group is a command that only holds others. A misspelt one is an error, not a help page with status 0.
func group(use, short string, members ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, RunE: func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		var names []string
		for _, member := range members {
			names = append(names, member.Name())
		}
		return fmt.Errorf("%s has no command %q; %s", cmd.Name(), args[0], text.Hint(args[0], names))
	}}
	cmd.AddCommand(members...)
	return cmd
}

// Main is Run for a program that has its process to itself.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	return execute(ctx, rootCommand(true), os.Args, os.Stdin, os.Stdout, os.Stderr)
}

// takeProcess fits the process to `unstick run`. Only that command does so, since a hangup must end the others.
func takeProcess(ctx context.Context, log *slog.Logger) <-chan os.Signal {
	go heap.Pace(ctx, log)
	go heap.Tidy(ctx)
	hangup := make(chan os.Signal, 1)
	signal.Notify(hangup, syscall.SIGHUP)
	return hangup
}
