package deploy

import (
	"strings"
	"testing"
)

func TestEachRoleKnowsTheTeamsAndOnlyActionsTheirSecrets(t *testing.T) {
	t.Parallel()
	const values = `
shape: split
nats: {url: 'nats://nats:4222'}
config:
  teams: {keys: [team], fallback: ops, settings: {ops: {key: /secrets/pager/ops}, pay: {key: /secrets/pager/pay, approvers: [U0ANA]}}}
  receivers: {pager: {type: pagerduty, routingKeyFile: "{{ team.key }}"}}
  remediation: {allow: [{action: delete-pod, teams: [pay]}]}
  rules: {overrides: {pod-crash-loop: {scoped: [{teams: [pay], for: 1m}]}}}
`
	objects := render(t, values)
	for _, role := range []string{"rules", "remediator", "console"} {
		config := objects.text(t, "ConfigMap/unstick-"+role)
		if !strings.Contains(config, "fallback: ops") || !strings.Contains(config, "U0ANA") || strings.Contains(config+objects.text(t, "Deployment/unstick-"+role), "pager/") {
			t.Errorf("%s has %s", role, config)
		}
	}
	if pod := objects.text(t, "Deployment/unstick-actions"); !strings.Contains(pod, "pager/pay") {
		t.Errorf("the action workers lack a team's key: %s", pod)
	}
	inline := strings.NewReplacer("routingKeyFile", "routingKey", "/secrets/pager/", "plain-").Replace(values)
	if out, err := helm(t, inline, "template", "unstick", "chart"); err == nil || !strings.Contains(out, "for the team ops, config.receivers.pager.routingKey is a secret") {
		t.Errorf("a secret in a team's settings gave %.300s", out)
	}
}
