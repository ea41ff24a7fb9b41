package cli

import (
	"github.com/spf13/cobra"

	"github.com/unstick-dev/unstick/cmd/internal/server"
	"github.com/unstick-dev/unstick/cmd/internal/stdio"
)

const defaultListen = "127.0.0.1:8080"

type runFlags struct {
	server.Options
	rules   ruleFlags
	cluster clusterFlags
	bus     busFlags
	log     stdio.LogFlags
	output  *format
}

func runCommand(ownsProcess bool) *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Watch a cluster, and tell receivers what gets stuck",
		Long: `Watch a cluster, and tell the configuration's receivers what gets stuck. With no receivers, print it.

By default one process has every role and an embedded NATS server. With --role and --nats-url
the same roles run as separate processes, any number of each.`,
		Example: `  unstick run
  unstick run --config unstick.yaml --data-dir /var/lib/unstick
  unstick run --role collector --cluster prod --nats-url nats://nats:4222`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := run(cmd, flags, ownsProcess)
			if cmd.Context().Err() != nil {
				// Being told to stop is no failure, even while starting.
				return nil
			}
			return err
		},
	}
	cmd.Flags().StringSliceVar(&flags.Roles, "role", server.RoleNames, "the `roles` of this process")
	cmd.Flags().StringVar(&flags.Listen, "listen", defaultListen, "`address` for the console, the API, /healthz, /readyz and /metrics")
	cmd.Flags().BoolVar(&flags.OnDemand, "on-demand", false, "the actions role is scaled to none while it has no work, so miss it only when work is overdue")
	flags.rules.add(cmd)
	flags.cluster.add(cmd)
	flags.bus.add(cmd)
	flags.bus.access.storage.add(cmd, "nats-storage", "disk `size` that all streams share, such as 20Gi; 7Gi at first")
	flags.log.Add(cmd.Flags(), ownsProcess)
	flags.output = outputFlag(cmd)
	return cmd
}

func run(cmd *cobra.Command, flags runFlags, ownsProcess bool) (err error) {
	options := flags.Options
	options.Version, options.Cluster, options.ConfigFile = buildVersion(), flags.cluster.Target, flags.rules.config
	options.Log, options.Print = flags.log.Logger(cmd.ErrOrStderr()), eventPrinter(cmd.OutOrStdout(), *flags.output)
	if options.OpenBus = flags.bus.open; flags.bus.external() == "" {
		options.DataDir = flags.bus.dataDir
	}
	if ownsProcess {
		options.Reload = takeProcess(cmd.Context(), options.Log)
	}
	if options.Sources, err = flags.rules.sources(); err != nil {
		return err
	}
	return server.Run(cmd.Context(), options)
}
