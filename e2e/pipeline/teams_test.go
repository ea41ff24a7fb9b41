package pipeline

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	"github.com/unstick-dev/unstick/internal/testkit/await"
	"github.com/unstick-dev/unstick/internal/testkit/lab"
	"github.com/unstick-dev/unstick/internal/testkit/slackfake"
)

func TestALostNodeTellsEachOfItsTeamsOnce(t *testing.T) {
	t.Parallel()
	l, slack, ctx := lab.New(t, lab.Options{}), slackfake.New(t, clock.RealClock{}), t.Context()
	settings := fmt.Sprintf(`
receivers:
  chat: {type: slack, url: %q, channel: "{{ team.channel }}", botToken: %s, appToken: %s, settle: 0s, maxPerMinute: 0}
routes: [{to: [chat]}]
rules: {overrides: {"*": {for: 0s, clearAfter: 0s}}}
remediation: {allow: [{action: force-delete-pod}], gather: 0s, limits: {unhealthyNodesPercent: 100}}
teams:
  keys: [team]
  fallback: t0
  settings:
`, slack.URL, slackfake.BotToken, slackfake.AppToken)
	for n := range 40 {
		slack.Change(func(w *slackfake.Workspace) { w.Channels[fmt.Sprint("C", n)] = &slackfake.Channel{Member: true} })
		settings += fmt.Sprintf("    t%d: {channel: C%[1]d, approvers: [U00%[1]d]}\n", n)
	}
	slack.Change(func(w *slackfake.Workspace) { w.Channels["CLATE"] = &slackfake.Channel{Member: true} })

	_, err := l.Client.CoreV1().Nodes().Create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "lost"}, Status: corev1.NodeStatus{
		Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, LastTransitionTime: metav1.NewTime(time.Now().Add(-time.Hour))}},
	}}, metav1.CreateOptions{})
	must(t, err)
	pods := l.Client.CoreV1().Pods("default")
	for _, team := range []string{"t1", "t2", "t3", "late"} {
		_, err := pods.Create(ctx, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "of-" + team, Labels: map[string]string{"team": team}},
			Spec:       corev1.PodSpec{NodeName: "lost", Containers: []corev1.Container{{Name: "c", Image: "i"}}},
		}, metav1.CreateOptions{})
		must(t, err)
		if team != "late" {
			must(t, pods.Delete(ctx, "of-"+team, metav1.DeleteOptions{GracePeriodSeconds: new(int64(1))}))
		}
	}
	file := writeFile(t, "unstick.yaml", settings)
	d := startDaemon(t, "--kubeconfig", l.Kubeconfig, "--config", file, "--data-dir", t.TempDir()).ready()

	awaitCards := func(words string, want ...string) {
		t.Helper()
		await.Until(t, fmt.Sprintf("one card with %q in each of %s", words, want), func() bool {
			var got []string
			for _, card := range slack.Messages("") {
				if got = append(got, card.Channel); !strings.Contains(card.Shown, words) {
					return false
				}
			}
			slices.Sort(got)
			return slices.Equal(got, want)
		})
	}
	awaitCards(`left to the fallback: "late"`, "C0", "C1", "C2", "C3")
	var offer slackfake.Message
	await.Until(t, "a proposal in the thread of t2", func() bool {
		return slices.ContainsFunc(slack.Messages(""), func(card slackfake.Message) bool {
			return card.Channel == "C2" && slices.ContainsFunc(slack.Messages(card.TS), func(m slackfake.Message) bool { offer = m; return len(m.Buttons) > 0 })
		})
	})
	if !strings.Contains(offer.Shown, "1 target: Pod default/of-t2") {
		t.Fatalf("t2 is offered:\n%s", offer.Shown)
	}
	stranger, owner := slack.User("U001", ""), slack.User("U002", "")
	await.Until(t, "another team to be refused", func() bool {
		_ = stranger.Click(offer, "Approve")
		return len(stranger.Private()) > 0
	})
	if answer := stranger.Private()[0].Shown; !strings.Contains(answer, "not among the approvers") {
		t.Errorf("another team's approver heard %q", answer)
	}
	await.Until(t, "only the pod of t2 to go", func() bool {
		_ = owner.Click(offer, "Approve")
		left, err := pods.List(ctx, metav1.ListOptions{})
		return err == nil && len(left.Items) == 3 && !slices.ContainsFunc(left.Items, func(p corev1.Pod) bool { return p.Name == "of-t2" })
	})

	must(t, os.WriteFile(file, []byte(settings+"    late: {channel: CLATE}\n"), 0o600))
	must(t, d.cmd.Process.Signal(syscall.SIGHUP))
	awaitCards("Also affected: late", "C0", "C1", "C2", "C3", "CLATE")

	must(t, pods.DeleteCollection(ctx, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}, metav1.ListOptions{}))
	must(t, l.Client.CoreV1().Nodes().Delete(ctx, "lost", metav1.DeleteOptions{}))
	awaitCards("Resolved", "C0", "C1", "C2", "C3", "CLATE")
}
