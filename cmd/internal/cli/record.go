package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/unstick-dev/unstick/cmd/internal/stdio"
	"github.com/unstick-dev/unstick/collector"
	"github.com/unstick-dev/unstick/internal/config"
	"github.com/unstick-dev/unstick/internal/history"
	"github.com/unstick-dev/unstick/rules"
)

type recordFlags struct {
	rules    ruleFlags
	cluster  clusterFlags
	log      stdio.LogFlags
	file     string
	duration durationFlag
}

func recordCommand(ownsProcess bool) *cobra.Command {
	var flags recordFlags
	cmd := &cobra.Command{
		Use:   "record -f FILE",
		Short: "Save a cluster's state and changes, to replay later",
		Long: `Save a cluster's state and changes as CloudEvents JSON lines, until Ctrl-C. It only reads, and needs no NATS.

It records the cluster's Rule resources, and the kinds that they and the other rules need, trimmed and projected as by the collector.`,
		Example: `  unstick record -f prod.jsonl.gz --duration 24h
  unstick record -f - --rules ./rules >> prod.jsonl`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return flags.record(cmd) },
	}
	cmd.Flags().StringVarP(&flags.file, "filename", "f", "", "the new `file`, compressed if it ends in .gz, or -")
	cmd.Flags().Var(&flags.duration, "duration", "stop after this long; 0s is at Ctrl-C")
	flags.rules.add(cmd)
	flags.cluster.add(cmd)
	flags.log.Add(cmd.Flags(), ownsProcess)
	return cmd
}

func (f *recordFlags) record(cmd *cobra.Command) (err error) {
	if f.file == "" {
		return errors.New("say where to record with -f FILE, or -f - for standard output")
	}
	set, sources, err := f.rules.load()
	if err != nil {
		return err
	}
	options, err := f.cluster.collectorOptions(set, sources.Config)
	if err != nil {
		return err
	}
	options.Log = f.log.Logger(cmd.ErrOrStderr())
	ctx := cmd.Context()
	source, err := collector.New(ctx, options)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	if f.file != "-" {
		file, failure := createRecording(f.file)
		if failure != nil {
			return failure
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		out = file
	}
	writer, err := history.NewWriter(out, strings.HasSuffix(f.file, ".gz"), options.Cluster, time.Now())
	if err != nil {
		return err
	}
	if f.duration > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(f.duration))
		defer cancel()
	}
	options.Log.Info("recording until Ctrl-C or --duration", "cluster", options.Cluster, "file", f.file)
	failure := source.Record(ctx, writer, set.NeedsWith)
	events, err := writer.Close()
	if options.Log.Info("stopped", "events", events); failure != nil {
		return failure
	}
	return err
}

func (f *clusterFlags) collectorOptions(set *rules.Set, file *config.File) (options collector.Options, err error) {
	if err := f.Check(); err != nil {
		return options, err
	}
	api, context, err := f.Connect()
	if err != nil {
		return options, err
	}
	name, err := f.ClusterName(file, context)
	return collector.Options{
		Kubernetes: api, Cluster: name, Labels: file.ClusterLabels, Namespace: f.Namespace, Needs: set.Needs(), BuiltinFields: rules.BuiltinFields,
	}, err
}

func createRecording(path string) (io.WriteCloser, error) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		return nil, fmt.Errorf("%s is already there; choose another name, or remove it", path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, fmt.Errorf("cannot record: %w; choose another file with -f", err)
	}
	return file, nil
}
