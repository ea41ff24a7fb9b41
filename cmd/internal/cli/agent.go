package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/unstick-dev/unstick/cmd/internal/kubeconfig"
	"github.com/unstick-dev/unstick/cmd/internal/onnode"
	"github.com/unstick-dev/unstick/cmd/internal/stdio"
	"github.com/unstick-dev/unstick/collector/agent"
)

func agentCommand(ownsProcess bool) *cobra.Command {
	var options *agent.Options
	cluster := kubeconfig.Target{UserAgent: "unstick-agent/" + buildVersion()}
	var log stdio.LogFlags
	cmd := &cobra.Command{
		Use:   "agent --node NAME",
		Short: "Report what only a node knows, and carry out its orders",
		Long: `Run on a Linux node, in its process and network namespaces, and keep its NodeReport up to date. It says whether the kubelet
and the container runtime answer, and what is left of each pod that is overdue. The chart runs it if agent.enabled is set.

It carries out the node's NodeActions only for the actions under --allow. It runs no command and opens no port.`,
		Example: `  unstick agent --node worker-1
  unstick agent --node worker-1 --allow restart-kubelet,kill-container`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if options.Node == "" {
				return errors.New("say which node this is with --node NAME")
			}
			if options.Kubernetes, _, err = cluster.Connect(); err != nil {
				return err
			}
			options.Log = log.Logger(cmd.ErrOrStderr())
			return onnode.Run(cmd.Context(), *options, ownsProcess)
		},
	}
	options = onnode.Options(cmd.Flags())
	cmd.Flags().StringVar(&cluster.Path, "kubeconfig", "", "kubeconfig `file` (default: as kubectl, or the pod's service account)")
	log.Add(cmd.Flags(), ownsProcess)
	return cmd
}
