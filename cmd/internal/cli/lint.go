package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/unstick-dev/unstick/cmd/internal/kubeconfig"
	"github.com/unstick-dev/unstick/cmd/internal/terminal"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/internal/yamlfile"
	"github.com/unstick-dev/unstick/rules"
	"github.com/unstick-dev/unstick/schemas"
)

// lintResult is the JSON of `rules lint`.
type lintResult struct {
	// Rules counts those in the files, once they load.
	Rules    int               `json:"rules"`
	Packs    int               `json:"packs,omitempty"`
	Problems yamlfile.Problems `json:"problems"`
	// Unchecked are the custom kinds that there was no CRD for.
	Unchecked []string `json:"unchecked,omitempty"`
}

type lintFlags struct {
	rules   ruleFlags
	cluster kubeconfig.Target
	crds    []string
}

func rulesLintCommand() *cobra.Command {
	flags := lintFlags{rules: ruleFlags{rulesOnly: true}, cluster: kubeconfig.Target{UserAgent: "unstick/" + buildVersion()}}
	cmd := &cobra.Command{
		Use:   "lint [PATH...]",
		Short: "Check rule files, and report every mistake with its place",
		Long: `Check rule files or folders, and report every mistake with its place. With no path, check the rules in force.
Some mistakes, like a comparison that is never true, do not keep a rule from running: other commands only warn of them.

The fields of custom kinds are checked against the CRDs of --crds, --context or --kubeconfig. Only the last two contact a cluster.

Exit status: 0 no mistakes, 1 some, 2 could not check.`,
		Example: `  unstick rules lint ./rules --context prod
  unstick rules lint ./rules --crds ./crds`,
	}
	flags.rules.add(cmd)
	cmd.Flags().StringArrayVar(&flags.crds, "crds", nil, "`path` of a file or folder of CustomResourceDefinitions, or - (repeatable)")
	cmd.Flags().StringVar(&flags.cluster.Path, "kubeconfig", "", "read the CRDs of the cluster in this kubeconfig `file`")
	cmd.Flags().StringVar(&flags.cluster.Context, "context", "", "read the CRDs of this kubeconfig context")
	output := outputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		flags.rules.paths = append(flags.rules.paths, paths...)
		result, err := flags.lint(cmd)
		if err != nil {
			return err
		}
		if err := write(cmd, *output, result, func(p *terminal.Printer, result lintResult) {
			switch {
			case len(result.Problems) == 0 && result.Packs > 0:
				p.Say("No mistakes in " + text.Count(result.Rules, "rule") + " and " + text.Count(result.Packs, "pack") + ".")
			case len(result.Problems) == 0:
				p.Say("No mistakes in " + text.Count(result.Rules, "rule") + ".")
			default:
				fmt.Fprintln(cmd.OutOrStdout(), result.Problems)
				p.Say(text.Count(len(result.Problems), "mistake") + ".")
			}
			if len(result.Unchecked) > 0 {
				p.Say("The fields of these kinds were not checked, as no CRD has them: " + strings.Join(result.Unchecked, ", ") +
					". Check their spelling, or give their CRDs with --crds or --context.")
			}
		}); err != nil || len(result.Problems) == 0 {
			return err
		}
		return errFound
	}
	return cmd
}

func (f *lintFlags) lint(cmd *cobra.Command) (result lintResult, err error) {
	sources, err := f.rules.sources()
	if err != nil {
		return result, err
	}
	set, err := rules.Load(sources)
	if problems, found := errors.AsType[yamlfile.Problems](err); found {
		return lintResult{Problems: problems}, nil
	} else if err != nil {
		return result, err
	}
	list := set.List()
	result.Packs = len(slices.DeleteFunc(set.Packs(), func(pack schemas.PackInfo) bool { return pack.Origin == schemas.OriginBuiltin }))
	if len(f.rules.paths) > 0 {
		list = slices.DeleteFunc(list, func(rule schemas.RuleInfo) bool { return rule.Origin == schemas.OriginBuiltin })
		if len(list)+result.Packs == 0 {
			return result, fmt.Errorf("there are no rules in %s; a rule is a .yaml file with kind: Rule", strings.Join(f.rules.paths, ", "))
		}
	}
	definitions, err := rules.ReadDefinitions(f.crds, cmd.InOrStdin())
	if err != nil {
		return result, fmt.Errorf("%w; check --crds", err)
	} else if len(f.crds) > 0 && len(definitions) == 0 {
		return result, fmt.Errorf("there is no CustomResourceDefinition in %s; check --crds", strings.Join(f.crds, ", "))
	}
	if f.cluster.Path != "" || f.cluster.Context != "" {
		if err := f.readCluster(cmd, definitions); err != nil {
			return result, err
		}
	}
	result.Rules = len(list)
	result.Problems, result.Unchecked, err = set.Lint(definitions)
	return result, err
}

// readCluster goes round the collector, which would trim the schemas of fields named like env or password.
func (f *lintFlags) readCluster(cmd *cobra.Command, into rules.Definitions) error {
	api, _, err := f.cluster.Connect()
	if err != nil {
		return err
	}
	api.Timeout = time.Minute
	client, err := rest.UnversionedRESTClientFor(dynamic.ConfigFor(api))
	if err != nil {
		return err
	}
	list, err := client.Get().AbsPath("/apis/apiextensions.k8s.io/v1/customresourcedefinitions").Stream(cmd.Context())
	if err != nil {
		return fmt.Errorf("cannot list the cluster's CRDs: %w; give their files with --crds instead", err)
	}
	defer list.Close()
	return into.Read(list)
}
