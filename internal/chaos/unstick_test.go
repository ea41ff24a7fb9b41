package chaos

import (
	"fmt"
	"os"
	"os/exec"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/unstick-dev/unstick/internal/lab"
	"github.com/unstick-dev/unstick/internal/lab/slackfake"
)

const (
	cluster   = "chaos"
	namespace = "default"
	approver  = "U0ANA"
	stranger  = "U0EVE"
)

var roles = []string{"actions", "collector", "rules", "remediator"}

// Waits are short, and nothing is held back as a storm. Slack's clock runs fast, so its rate is raised to match.
const config = `
cluster: chaos
rules:
  overrides:
    "*": {for: 2s, clearAfter: 1s}
    pod-not-started: {disabled: true}
    pod-unschedulable: {disabled: true}
receivers:
  webhook: {type: webhook, url: "${GATEWAY}/webhook", timeout: 5s}
  slack: {type: slack, url: "${GATEWAY}/slack/api", channel: %s, botToken: %s, appToken: %s,
    timeout: 5s, settle: 1s, maxPerMinute: 450, storm: {limit: 0}}
  tickets: {type: gitea, url: "${GATEWAY}/tickets", repo: %s, token: %s,
    timeout: 5s, settle: 1s, maxPerMinute: 600, storm: {limit: 0}}
routes:
  - to: [webhook, slack, tickets]
remediation:
  gather: 1s
  limits: {unhealthyNodesPercent: 100}
  hooks:
    restart-kubelet: {url: "${GATEWAY}/remedy", secret: the-secret-that-signs-each-hook-call}
  allow:
    - {action: remove-finalizer, kinds: [Pod], approvers: [U0ANA]}
    - {action: call-hook, rules: [pod-terminating-kubelet], approvers: [U0ANA]}
    - {action: force-delete-pod, approvers: [U0ANA]}
`

// replica is one `unstick run`, with connections of its own.
type replica struct {
	*process
	nats []*link
	api  *link
}

// startUnstick gives both accounts every right, so that only unstick's own guards keep it from writing.
func (r *run) startUnstick() {
	path := r.writeFile("unstick.yaml", fmt.Sprintf(config, slackfake.ChannelID, slackfake.BotToken, slackfake.AppToken, r.repo.Name, r.gitea.Token))
	everything := lab.Grant{Rules: []rbacv1.PolicyRule{{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"*"}}}}
	for _, role := range roles {
		var account *lab.Account
		if role == "collector" || role == "remediator" {
			var err error
			account, err = r.lab.ServiceAccount(r.ctx, namespace, role, everything)
			r.must(err)
		}
		for i := range 2 {
			r.replicas[role] = append(r.replicas[role], r.newReplica(fmt.Sprint(role, "-", i+1), role, path, account))
		}
	}
	for _, role := range roles {
		for _, each := range r.replicas[role] {
			r.supervise(each.process)
		}
	}
}

func (r *run) newReplica(name, role, config string, account *lab.Account) *replica {
	rep := &replica{}
	for _, node := range r.nats {
		rep.nats = append(rep.nats, r.newLink(node.clients.address))
	}
	args := []string{"run", "--role", role, "--config", config, "--listen", "127.0.0.1:0", "--nats-url", natsURL(rep.nats), "--nats-replicas", "3"}
	if account != nil {
		rep.api = r.newLink(strings.TrimPrefix(account.Config.Host, "https://"))
		kubeconfig, err := os.ReadFile(account.Kubeconfig)
		r.must(err)
		args = append(args, "--kubeconfig", r.writeFile(name+".kubeconfig", strings.ReplaceAll(string(kubeconfig), account.Config.Host, "https://"+rep.api.address)))
	}
	rep.process = &process{name: name, started: func(line string) bool { return strings.Contains(line, "msg=started") }, command: func() *exec.Cmd {
		command := exec.Command(r.program, args...)
		command.Env = r.environment("GATEWAY=" + r.gateway.url + "/" + name)
		return command
	}}
	return rep
}

// environment keeps the caller's own kubeconfig, NATS and proxies out of reach.
func (r *run) environment(more ...string) []string {
	return append(more, "HOME="+r.dir, "GORACE=atexit_sleep_ms=0")
}

// cli runs a command as an operator would.
func (r *run) cli(args ...string) ([]byte, error) {
	command := exec.CommandContext(r.ctx, r.program, append(args, "--nats-url", natsURL(r.natsClients()))...)
	command.Env = r.environment()
	return command.Output()
}

func (r *run) replica(name string) *replica {
	role, _, _ := strings.Cut(name, "-")
	for _, each := range r.replicas[role] {
		if each.name == name {
			return each
		}
	}
	return nil
}
