// Package logs reads the last lines of the containers that findings name: for a
// command with the person's own rights, and beside a collector for receivers.
// What leaves it is bounded, has no control characters, and is scrubbed of credentials.
package logs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"github.com/unstick-dev/unstick/collector/internal/kube"
	"github.com/unstick-dev/unstick/internal/kube/trim"
	"github.com/unstick-dev/unstick/schemas"
)

const (
	// More lines are read than shown, so that a key is recognised by a first line that is not shown.
	linesRead = 150
	bytesRead = 256 << 10
	// readTimeout is for a kubelet that hangs, as that of a node in trouble may.
	readTimeout = 3 * time.Second
)

// Reader reads the logs of one cluster.
type Reader struct{ client *kube.Client }

// NewReader makes no request.
func NewReader(api *rest.Config) (*Reader, error) {
	client, err := kube.NewClient(api, "", slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %s", kube.Brief(err))
	}
	return &Reader{client}, nil
}

// Close ends its connections.
func (r *Reader) Close() { r.client.Disconnect() }

// Refused gives those of some namespaces, or "*" for all, whose logs it may not read.
func (r *Reader) Refused(ctx context.Context, namespaces []string) (refused []string, err error) {
	for _, name := range namespaces {
		asked := name
		if name == schemas.AllNamespaces {
			asked = ""
		}
		if allowed, err := r.client.MayReadLogs(ctx, asked); err != nil {
			return nil, r.client.Explain(err)
		} else if !allowed {
			refused = append(refused, name)
		}
	}
	return refused, nil
}

// tail never fails: what went wrong is its problem.
func (r *Reader) tail(ctx context.Context, log schemas.Log) schemas.LogTail {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	tail, err := r.read(ctx, log)
	switch {
	case apierrors.IsForbidden(err):
		tail.Problem = "not allowed; it takes the rights to list pods and get pods/log in " + log.Pod.Namespace
	case err != nil:
		tail.Problem = trim.Text(kube.Brief(err))
	}
	return tail
}

func (r *Reader) read(ctx context.Context, log schemas.Log) (schemas.LogTail, error) {
	if len(validation.IsDNS1123Label(log.Pod.Namespace))+len(validation.IsDNS1123Subdomain(log.Pod.Name)) > 0 {
		return schemas.LogTail{}, errors.New("no pod can have that name")
	}
	// Which run has failed changes with every restart, so it is decided now and not when the finding was made.
	pod, err := r.client.Pod(ctx, log.Pod.Namespace, log.Pod.Name)
	if err != nil {
		return schemas.LogTail{}, err
	} else if pod == nil || string(pod.UID) != log.Pod.UID {
		return schemas.LogTail{}, errors.New("the pod is gone")
	}
	previous, ended, err := chooseRun(pod, log)
	if err != nil {
		return schemas.LogTail{}, err
	}
	request := kube.LogRequest{Namespace: pod.Namespace, Pod: pod.Name, Container: log.Container, Previous: previous, Bytes: bytesRead}
	for _, request.Lines = range []int{linesRead, maxLines} {
		printed, err := r.client.Log(ctx, request)
		if err != nil {
			return schemas.LogTail{}, err
		} else if isApology(printed) {
			return schemas.LogTail{}, errors.New("its node no longer has the log of that run")
		}
		if whole := wholeLines(printed, request.Lines); len(printed) < bytesRead && (len(whole) > 0 || len(printed) == 0) {
			return schemas.LogTail{Lines: lastLines(string(whole)), Ended: ended}, nil
		}
	}
	return schemas.LogTail{}, errors.New("its last lines are too long to read")
}

// wholeLines leaves out a first line that may lack its start, and with that the name that gives a credential away.
// A runtime stores a long line in pieces, and the kubelet counts each piece as one of the lines that were asked for.
func wholeLines(printed []byte, asked int) []byte {
	const smallestPiece = 8 << 10
	if bytes.Count(printed, []byte("\n"))+1+len(printed)/smallestPiece < asked {
		return printed
	}
	_, rest, _ := bytes.Cut(printed, []byte("\n"))
	return rest
}

func chooseRun(pod *core.Pod, log schemas.Log) (previous, ended bool, err error) {
	statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	n := slices.IndexFunc(statuses, func(s core.ContainerStatus) bool { return s.Name == log.Container })
	if n < 0 {
		return false, false, errors.New("the pod reports no such container")
	}
	switch state, last := statuses[n].State, statuses[n].LastTerminationState; {
	case state.Terminated != nil:
		return false, true, nil
	case state.Running != nil && (log.Running || last.Terminated == nil):
		return false, false, nil
	case last.Terminated != nil:
		return true, true, nil
	}
	return false, false, errors.New("it has not run yet")
}

// isApology recognises the errors that a kubelet sends in place of a log, once it has answered 200.
func isApology(printed []byte) bool {
	return !bytes.Contains(printed, []byte("\n")) && slices.ContainsFunc(
		[]string{"unable to retrieve container logs for ", "failed to try resolving symlinks in path ", "failed to open log file ", "failed to get parse function: "},
		func(start string) bool { return bytes.HasPrefix(printed, []byte(start)) })
}
