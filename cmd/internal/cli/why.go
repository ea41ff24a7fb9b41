package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/utils/clock"

	"github.com/unstick-dev/unstick/cmd/internal/inquiry"
	"github.com/unstick-dev/unstick/cmd/internal/terminal"
	"github.com/unstick-dev/unstick/collector"
	"github.com/unstick-dev/unstick/internal/kube/selection"
	"github.com/unstick-dev/unstick/internal/remedy"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/rules"
	"github.com/unstick-dev/unstick/schemas"
)

func whyCommand() *cobra.Command {
	flags := snapshotFlags{rules: ruleFlags{rulesOnly: true}, cluster: clusterFlags{oneNamespace: true}}
	cmd := &cobra.Command{
		Use:   "why KIND/NAME",
		Short: "Say how one object stands right now, and what holds it up",
		Long: `Follow one object through what it owns and waits for, down to the cause. It only reads, and no more than it needs.

Exit status: 0 it is well, 1 it is still progressing or stuck, 2 cannot tell.`,
		Example: `  unstick why deploy/web -n shop
  unstick why namespace/old
  unstick why certificate/shop-tls -f must-gather.tar.gz -o json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(objectsIn(args)) != 1 {
				return errors.New("name one object, as in `unstick why deploy/web`")
			}
			return nil
		},
		ValidArgsFunction: flags.completeObject,
	}
	flags.add(cmd)
	output := outputFlag(cmd)
	var tails tailFlags
	tails.add(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		answer, err := flags.why(cmd, objectsIn(args)[0])
		if err != nil {
			return err
		}
		tails.addTails(cmd, *output, &flags, &answer.Report)
		switch err := write(cmd, *output, answer, (*terminal.Printer).Answer); {
		case err != nil, answer.Verdict == schemas.VerdictWell:
			return err
		case answer.Verdict == "":
			return untold(answer)
		}
		return errFound
	}
	return cmd
}

func untold(answer schemas.Answer) error {
	return fmt.Errorf("cannot tell how %s is: %s", text.Line(answer.Object.String()), answer.Status)
}

// objectsIn also takes a kind followed by names, as kubectl does.
func objectsIn(args []string) (objects []string) {
	if len(args) < 2 || strings.Contains(args[0], "/") {
		return args
	}
	for _, name := range args[1:] {
		objects = append(objects, args[0]+"/"+name)
	}
	return objects
}

func (f *snapshotFlags) why(cmd *cobra.Command, object string) (schemas.Answer, error) {
	if len(f.files) > 0 {
		return f.whyInDump(cmd, object)
	} else if f.at != "" {
		return schemas.Answer{}, errors.New("--at needs a dump, since a cluster can only be seen as it is now; give one with -f")
	}
	written, err := selection.Parse(object, f.cluster.HomeNamespace())
	if err != nil {
		return schemas.Answer{}, err
	}
	cluster, context, err := f.inquire(cmd.Context(), written.Namespace)
	if err != nil {
		return schemas.Answer{}, err
	}
	answer, err := cluster.Why(cmd.Context(), written)
	context.Bind(&answer.Report)
	return answer, err
}

func (f *snapshotFlags) whyInDump(cmd *cobra.Command, object string) (answer schemas.Answer, err error) {
	err = f.withSnapshot(cmd, clock.RealClock{}, func(taken snapshot, at time.Time, source string) error {
		subject, err := taken.check.Locate(object)
		if err != nil {
			return err
		}
		answers, _, err := taken.check.Why(taken.View, at, rules.Question{Subjects: []selection.Selection{subject}})
		if err != nil {
			return err
		}
		answer = answers[0]
		answer.Clock, answer.Warnings = source, slices.Concat(answer.Warnings, taken.Warnings)
		return nil
	})
	return answer, err
}

// inquire reaches the cluster, and reads none of its objects yet.
func (f *snapshotFlags) inquire(ctx context.Context, home string) (*inquiry.Cluster, remedy.Context, error) {
	if err := f.cluster.Check(); err != nil {
		return nil, remedy.Context{}, err
	}
	set, sources, err := f.rules.load()
	if err != nil {
		return nil, remedy.Context{}, err
	}
	api, context, err := f.cluster.Connect()
	if err != nil {
		return nil, remedy.Context{}, err
	}
	options := collector.Options{Kubernetes: api, Labels: sources.Config.ClusterLabels, Clock: clock.RealClock{}, Log: slog.New(slog.DiscardHandler)}
	if options.Cluster, err = f.cluster.ClusterName(sources.Config, context); err != nil {
		return nil, remedy.Context{}, err
	}
	cluster, err := inquiry.Open(ctx, options, set, home)
	return cluster, f.cluster.ForKubectl(context), err
}

// completeObject offers kinds, and after the slash names.
func (f *snapshotFlags) completeObject(cmd *cobra.Command, args []string, begun string) (offers []string, _ cobra.ShellCompDirective) {
	const patience = 5 * time.Second
	ctx, cancel := context.WithTimeout(cmd.Context(), patience)
	defer cancel()
	if len(f.files) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	cluster, _, err := f.inquire(ctx, "")
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	kind, _, slashed := strings.Cut(begun, "/")
	prefix, directive := kind+"/", cobra.ShellCompDirectiveNoFileComp
	if len(args) > 0 && !strings.Contains(args[0], "/") {
		kind, prefix, slashed = args[0], "", true
	}
	if !slashed {
		for _, word := range cluster.Kinds() {
			offers = append(offers, word+"/")
		}
		directive |= cobra.ShellCompDirectiveNoSpace
	} else if subject, err := cluster.Subject(selection.Selection{Kind: kind, Namespace: f.cluster.HomeNamespace()}); err == nil {
		for _, name := range cluster.Names(ctx, subject) {
			offers = append(offers, prefix+name)
		}
	}
	// Some kinds allow almost any name, and a shell would print it.
	return slices.DeleteFunc(offers, func(offer string) bool { return !strings.HasPrefix(offer, begun) || text.ShellWord(offer) != offer }), directive
}
