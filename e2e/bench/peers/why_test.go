//go:build linux

package peers

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick-dev/unstick/internal/testkit/testprog"
)

// BenchmarkWhy times `unstick why` from its start to its end, on a Deployment that is well and on one with a bad image.
func BenchmarkWhy(b *testing.B) {
	program, c := testprog.Unstick(b), newCluster(b)
	namespace, name := podName(0)
	ask := func(verdict string) func(*testing.B) {
		return func(b *testing.B) {
			var seconds []float64
			for range 11 {
				began := time.Now()
				said, _ := exec.Command(program, "why", "deploy/app-0", "-n", namespace, "--kubeconfig", c.Kubeconfig).CombinedOutput()
				if seconds = append(seconds, time.Since(began).Seconds()); !strings.Contains(string(said), "app-0 is "+verdict) {
					b.Fatalf("it should be %s:\n%s", verdict, said)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(seconds), "median-s")
		}
	}
	b.Run("well", ask("well"))
	pods := c.Client.CoreV1().Pods(namespace)
	pod := must(pods.Get(b.Context(), name, meta.GetOptions{}))(b)
	pod.Status.Phase, pod.Status.Conditions = core.PodPending, nil
	pod.Status.ContainerStatuses[0].State = core.ContainerState{Waiting: &core.ContainerStateWaiting{Reason: "ErrImagePull", Message: "manifest unknown"}}
	must(pods.UpdateStatus(b.Context(), pod, meta.UpdateOptions{}))(b)
	b.Run("stuck", ask("stuck"))
}
