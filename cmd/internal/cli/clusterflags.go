package cli

import (
	"github.com/spf13/cobra"

	"github.com/unstick-dev/unstick/cmd/internal/kubeconfig"
)

// clusterFlags are kubectl's, and the name that the cluster goes by.
type clusterFlags struct {
	kubeconfig.Target
	// oneNamespace is for a command that names objects.
	oneNamespace bool
}

func (f *clusterFlags) add(cmd *cobra.Command) {
	f.UserAgent = "unstick/" + buildVersion()
	cmd.Flags().StringVar(&f.Path, "kubeconfig", "", "kubeconfig `file` (default: as kubectl)")
	cmd.Flags().StringVar(&f.Context, "context", "", "kubeconfig context (default: the current one)")
	if f.oneNamespace {
		cmd.Flags().StringVarP(&f.Namespace, "namespace", "n", "", "the namespace of the objects (default: the context's)")
	} else {
		cmd.Flags().StringVarP(&f.Namespace, "namespace", "n", "", "only this namespace (default: all)")
		cmd.Flags().BoolP("all-namespaces", "A", false, "all namespaces, which is the default")
		cmd.MarkFlagsMutuallyExclusive("namespace", "all-namespaces")
	}
	cmd.Flags().StringVar(&f.Name, "cluster", "", "the cluster's `name` in incidents (default: the configuration's, or the context's)")
}
