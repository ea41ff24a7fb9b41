// Package kubeconfig finds a cluster as kubectl does, and names it.
package kubeconfig

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/unstick-dev/unstick/internal/config"
	"github.com/unstick-dev/unstick/internal/remedy"
	"github.com/unstick-dev/unstick/schemas"
)

// DefaultCluster is the name of a cluster that has no other.
const DefaultCluster = "default"

// Target is a choice of cluster. What is empty has kubectl's default.
type Target struct {
	Path, Context, Namespace string
	// Name is what incidents call the cluster.
	Name      string
	UserAgent string
}

// Check refuses a namespace that cannot be one.
func (t Target) Check() error {
	if t.Namespace != "" && len(validation.IsDNS1123Label(t.Namespace)) > 0 {
		return fmt.Errorf("%q cannot be a namespace; give -n one name, or leave it out for all", t.Namespace)
	}
	return nil
}

func (t Target) loader() clientcmd.ClientConfig {
	search := clientcmd.NewDefaultClientConfigLoadingRules()
	search.ExplicitPath = t.Path
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(search, &clientcmd.ConfigOverrides{CurrentContext: t.Context})
}

// HomeNamespace is the one in which kubectl would look for a name.
func (t Target) HomeNamespace() string {
	if t.Namespace != "" {
		return t.Namespace
	}
	namespace, _, _ := t.loader().Namespace() // Connect reports a kubeconfig that cannot be used.
	return cmp.Or(namespace, "default")
}

// Connect finds the API server as kubectl does, or from inside a pod. It also gives the context's name.
func (t Target) Connect() (*rest.Config, string, error) {
	loader := t.loader()
	api, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New("there is no kubeconfig with a current context; give --kubeconfig or --context, or set KUBECONFIG. " +
			"With no cluster at hand, try `unstick demo`")
	} else if err != nil {
		return nil, "", fmt.Errorf("cannot use the kubeconfig: %w; check --kubeconfig and --context", err)
	}
	api.UserAgent = t.UserAgent
	raw, err := loader.RawConfig()
	return api, cmp.Or(t.Context, raw.CurrentContext), err
}

// ForKubectl says how a printed command reaches the context that Connect gave, from any folder.
func (t Target) ForKubectl(context string) remedy.Context {
	if path, err := filepath.Abs(t.Path); t.Path != "" && err == nil {
		return remedy.Context{Name: context, Kubeconfig: path}
	}
	return remedy.Context{Name: context, Kubeconfig: t.Path}
}

var notInClusterName = regexp.MustCompile(`[^A-Za-z0-9._:@/-]+`)

// ClusterName gives the name that the flag or the configuration sets, or else one made from the context's.
func (t Target) ClusterName(file *config.File, context string) (string, error) {
	if chosen := cmp.Or(t.Name, file.Cluster); chosen != "" {
		return chosen, schemas.CheckClusterName(chosen)
	}
	if derived := strings.TrimLeft(notInClusterName.ReplaceAllString(context, "-"), "._:@/-"); schemas.CheckClusterName(derived) == nil {
		return derived, nil
	}
	return DefaultCluster, nil
}

// Locate is Connect, but gives the cluster's name in place of the context's.
func (t Target) Locate(file *config.File) (*rest.Config, string, error) {
	api, context, err := t.Connect()
	if err != nil {
		return nil, "", err
	}
	name, err := t.ClusterName(file, context)
	return api, name, err
}
