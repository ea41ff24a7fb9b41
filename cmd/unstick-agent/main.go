// Command unstick-agent is `unstick agent` for a pod, without the other commands. The image has it for the DaemonSet,
// since the whole program takes 40 MiB of memory just to start.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"

	"github.com/unstick-dev/unstick/cmd/internal/onnode"
	"github.com/unstick-dev/unstick/cmd/internal/stdio"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "unstick:", err)
		os.Exit(2)
	}
}

func run() (err error) {
	options := onnode.Options(pflag.CommandLine)
	var log stdio.LogFlags
	log.Add(pflag.CommandLine, true)
	if pflag.Parse(); !slices.Equal(pflag.Args(), []string{"agent"}) || options.Node == "" {
		return errors.New("this program only runs as: agent --node NAME")
	}
	options.Log = log.Logger(os.Stderr)
	if options.Kubernetes, err = rest.InClusterConfig(); err != nil {
		return err
	}
	options.Kubernetes.UserAgent = "unstick-agent"
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return onnode.Run(ctx, *options, true)
}
