package chaos

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/unstick-dev/unstick/internal/testkit/gitealab"
	"github.com/unstick-dev/unstick/internal/testkit/lab"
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
    pod-crash-loop: {for: 4s}
    pod-not-started: {disabled: true}
    pod-unschedulable: {disabled: true}
    workload-not-reconciled: {disabled: true} # no controller manager runs
    zone-lost: {disabled: true} # these two would rightly merge cases that only happen to overlap
    finalizer-stuck: {disabled: true}
receivers:
  WEBHOOK: {type: webhook, url: "${GATEWAY}/webhook", timeout: 5s}
  SLACK: {type: slack, url: "${GATEWAY}/slack/api", channel: CHANNEL, botToken: "BOT_TOKEN--by-${REPLICA}", appToken: "APP_TOKEN--by-${REPLICA}",
    timeout: 5s, settle: 1s, maxPerMinute: 450, storm: {limit: 0}}
  TICKETS: {type: gitea, url: "${GATEWAY}/tickets", repo: REPO, token: "GITEA_TOKEN--by-${REPLICA}",
    timeout: 5s, settle: 1s, maxPerMinute: 600, storm: {limit: 0}}
routes:
  - to: [WEBHOOK, SLACK, TICKETS]
remediation:
  gather: 1s
  limits: {unhealthyNodesPercent: 100}
  hooks:
    restart-kubelet: {url: "${GATEWAY}/remedy/--by-${REPLICA}", secret: the-secret-that-signs-each-hook-call}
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
	// listens is the address of its HTTP server.
	listens atomic.Pointer[string]
}

// startUnstick gives both accounts every right, so that only unstick's own guards keep it from writing.
func (r *run) startUnstick() {
	path := r.configure(func(s *settings) { s.names, s.repos = slices.Clone(receivers), []*gitealab.Repo{r.gitea.NewRepo(r.T)} })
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
		server, authority := strings.TrimPrefix(account.Config.Host, "https://"), account.Config.CAData
		if role == "collector" {
			server, authority = r.proxy.address, r.proxy.authority
		}
		rep.api = r.newLink(server)
		kubeconfig, err := clientcmd.LoadFromFile(account.Kubeconfig)
		r.must(err)
		for _, each := range kubeconfig.Clusters {
			each.Server, each.CertificateAuthorityData = "https://"+rep.api.address, authority
		}
		text, err := clientcmd.Write(*kubeconfig)
		r.must(err)
		args = append(args, "--kubeconfig", r.writeFile(name+".kubeconfig", string(text)))
	}
	rep.process = &process{name: name, started: rep.started, command: func() *exec.Cmd {
		command := exec.Command(r.program, args...)
		command.Env = r.environment("GATEWAY="+r.gateway.url, "REPLICA="+name)
		return command
	}}
	return rep
}

var startedOn = regexp.MustCompile(`msg=started .*listen=(\S+)`)

func (rep *replica) started(line string) bool {
	address := group(startedOn, line)
	if address != "" {
		rep.listens.Store(&address)
	}
	return address != ""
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
