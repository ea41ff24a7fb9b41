package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick-dev/unstick/cmd/internal/inquiry"
	"github.com/unstick-dev/unstick/cmd/internal/terminal"
	"github.com/unstick-dev/unstick/collector"
	"github.com/unstick-dev/unstick/internal/kube/selection"
	"github.com/unstick-dev/unstick/internal/remedy"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/internal/yamlfile"
	"github.com/unstick-dev/unstick/schemas"
)

// labelledKinds are what -l chooses among when no kind is given.
const labelledKinds = "Deployment,StatefulSet,DaemonSet,Job,Pod"

type waitFlags struct {
	snapshotFlags
	inquiry.Wait
	state, selector, manifest string
}

func waitCommand() *cobra.Command {
	f := waitFlags{snapshotFlags: snapshotFlags{rules: ruleFlags{rulesOnly: true}, cluster: clusterFlags{oneNamespace: true}}}
	cmd := &cobra.Command{
		Use:   "wait KIND/NAME...",
		Short: "Wait until objects are ready or gone, and fail early with the cause",
		Long: `Wait until the newest generation of each object is ready, or until it is gone. It fails early on what waiting
will not cure, such as a bad image, a crash loop or a refused pod, and says why. It only reads.

Exit status: 0 done, 1 failed or timed out, 2 cannot tell.`,
		Example: `  unstick wait deploy/web statefulset/db -n shop --timeout 5m
  unstick wait -l app.kubernetes.io/instance=shop
  unstick wait namespace/old --for delete
  helm get manifest shop | unstick wait --manifest -`,
		ValidArgsFunction: f.completeObject,
	}
	f.rules.add(cmd)
	f.cluster.add(cmd)
	cmd.Flags().StringVar(&f.state, "for", "ready", "what to wait for: ready or delete")
	cmd.Flags().StringVarP(&f.selector, "selector", "l", "", "wait for the objects with these `labels`, of the kinds given or else workloads and pods")
	cmd.Flags().StringVar(&f.manifest, "manifest", "", "wait for the objects of this `file`, or of - for standard input")
	cmd.Flags().DurationVar(&f.Timeout, "timeout", 10*time.Minute, "how long to wait")
	cmd.Flags().DurationVar(&f.Grace, "grace", 15*time.Second, "how long a trouble that will not heal may last before the wait fails")
	output := outputFlag(cmd)
	var tails tailFlags
	tails.add(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		waited, err := f.wait(cmd, args)
		if err != nil {
			return err
		}
		for n := range waited.Objects[:min(len(waited.Objects), terminal.MostAnswers)] {
			tails.addTails(cmd, *output, &f.snapshotFlags, &waited.Objects[n].Report)
		}
		if err := write(cmd, *output, waited, (*terminal.Printer).Waited); err != nil || waited.Result == schemas.WaitDone {
			return err
		}
		if !f.Gone && len(waited.Warnings) == 0 && !slices.ContainsFunc(waited.Objects, func(a schemas.Answer) bool { return a.Verdict != "" }) {
			return untold(waited.Objects[0])
		}
		return errFound
	}
	return cmd
}

func (f *waitFlags) wait(cmd *cobra.Command, args []string) (waited schemas.Waited, err error) {
	if f.Gone = strings.EqualFold(f.state, "delete"); !f.Gone && !strings.EqualFold(f.state, "ready") {
		return waited, fmt.Errorf("--for %q is not known; use ready or delete", f.state)
	} else if f.Timeout < 0 || f.Grace < 0 {
		return waited, errors.New("--timeout and --grace cannot be negative; write them like 5m")
	}
	began := time.Now()
	f.Progress = func(line string) {
		fmt.Fprintf(cmd.ErrOrStderr(), "%5s  %s\n", time.Since(began).Truncate(time.Second), text.Line(line))
	}
	if f.For, err = f.written(cmd, args); err != nil {
		return waited, err
	}
	cluster, context, err := f.reach(cmd.Context(), began.Add(f.Timeout))
	if err != nil {
		return waited, err
	}
	f.Timeout -= time.Since(began)
	waited, err = cluster.Wait(cmd.Context(), f.Wait)
	for n := range waited.Objects {
		context.Bind(&waited.Objects[n].Report)
	}
	return waited, err
}

// reach gives a server that does not answer a short while. For longer, a wrong address would pass for an outage.
func (f *waitFlags) reach(ctx context.Context, deadline time.Time) (*inquiry.Cluster, remedy.Context, error) {
	const tries = 5
	for n := 1; ; n++ {
		cluster, context, err := f.inquire(ctx, f.cluster.HomeNamespace())
		if !errors.Is(err, collector.ErrUnreachable) || n == tries || time.Now().After(deadline) {
			return cluster, context, err
		}
		f.Progress("trying again: " + err.Error())
		select {
		case <-ctx.Done():
		case <-time.After(time.Duration(n) * time.Second):
		}
	}
}

// written gives the subjects with their kinds as they were written.
func (f *waitFlags) written(cmd *cobra.Command, args []string) (all []inquiry.Awaited, err error) {
	namespace := f.cluster.HomeNamespace()
	switch {
	case f.selector != "" && (f.manifest != "" || len(args) > 1 || len(args) == 1 && strings.Contains(args[0], "/")):
		return nil, errors.New("-l chooses the objects itself; give it only kinds, as in `unstick wait deploy,sts -l app=web`")
	case f.selector != "":
		if chosen, err := labels.Parse(f.selector); err != nil || chosen.Empty() {
			return nil, fmt.Errorf("-l %q is not a selector; write it like app=web", f.selector)
		}
		for kind := range strings.SplitSeq(append(args, labelledKinds)[0], ",") {
			all = append(all, inquiry.Awaited{Selection: selection.Selection{Kind: kind, Namespace: namespace, Labels: f.selector}})
		}
		return all, nil
	case f.manifest != "":
		if all, err = f.readManifest(cmd.InOrStdin(), namespace); err != nil {
			return nil, err
		}
	case len(args) == 0:
		return nil, errors.New("say what to wait for, as in `unstick wait deploy/web`, or with -l or --manifest")
	}
	for _, object := range objectsIn(args) {
		one, err := selection.Parse(object, namespace)
		if err != nil {
			return nil, err
		}
		all = append(all, inquiry.Awaited{Selection: one})
	}
	return all, nil
}

func (f *waitFlags) readManifest(from io.Reader, namespace string) ([]inquiry.Awaited, error) {
	name := "standard input"
	if f.manifest != "-" {
		file, err := os.Open(f.manifest)
		if err != nil {
			return nil, fmt.Errorf("cannot read the manifest: %w", err)
		}
		defer file.Close()
		from, name = file, f.manifest
	}
	data, err := io.ReadAll(io.LimitReader(from, yamlfile.MaxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the manifest: %w", err)
	}
	named, passedOver, err := inquiry.Manifest(name, data, namespace)
	if passedOver > 0 {
		f.Progress("passing over " + text.Count(passedOver, "object") + " with nothing to wait for, such as Secrets and roles")
	}
	return named, err
}
