package kube

import (
	"context"
	"encoding/json"
	"io"
	"strconv"

	authorization "k8s.io/api/authorization/v1"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
)

// Pod gives nil for one that does not exist. It lists, since a collector has no right to get.
func (c *Client) Pod(ctx context.Context, namespace, name string) (*core.Pod, error) {
	result := c.plain.Get().AbsPath("/api/v1").Namespace(namespace).Resource("pods").
		Param("fieldSelector", fields.OneTermEqualSelector("metadata.name", name).String()).Do(c.quiet(ctx))
	if err := result.Error(); err != nil {
		return nil, err
	}
	var list core.PodList
	if body, _ := result.Raw(); json.Unmarshal(body, &list) != nil {
		return nil, errNotKubernetes
	} else if len(list.Items) == 0 {
		return nil, nil
	}
	return &list.Items[0], nil
}

// LogRequest asks for the end of a container's log.
type LogRequest struct {
	Namespace, Pod, Container string
	Previous                  bool
	// The kubelet goes back Lines lines, and then stops after Bytes, so a log that has that many lacks its end.
	Lines, Bytes int
}

// Log gives what a container printed, as it is.
func (c *Client) Log(ctx context.Context, r LogRequest) ([]byte, error) {
	body, err := c.plain.Get().AbsPath("/api/v1").Namespace(r.Namespace).Resource("pods").Name(r.Pod).SubResource("log").
		Param("container", r.Container).Param("previous", strconv.FormatBool(r.Previous)).
		Param("tailLines", strconv.Itoa(r.Lines)).Param("limitBytes", strconv.Itoa(r.Bytes)).Stream(c.quiet(ctx))
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(io.LimitReader(body, int64(r.Bytes)))
}

// MayReadLogs asks about one namespace, or with "" about all.
func (c *Client) MayReadLogs(ctx context.Context, namespace string) (bool, error) {
	var review authorization.SelfSubjectAccessReview
	review.Spec.ResourceAttributes = &authorization.ResourceAttributes{Namespace: namespace, Verb: "get", Resource: "pods", Subresource: "log"}
	question, err := json.Marshal(review)
	if err != nil {
		return false, err
	}
	answer, err := c.plain.Post().AbsPath("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews").
		SetHeader("Content-Type", runtime.ContentTypeJSON).Body(question).DoRaw(c.quiet(ctx))
	if err == nil && json.Unmarshal(answer, &review) != nil {
		err = errNotKubernetes
	}
	return review.Status.Allowed, err
}
