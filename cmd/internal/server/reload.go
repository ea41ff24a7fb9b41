package server

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/unstick-dev/unstick/internal/bus/roster"
	"github.com/unstick-dev/unstick/internal/config"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/internal/yamlfile"
	"github.com/unstick-dev/unstick/rules"
)

const (
	reloadEvery = time.Second
	maxMistake  = 500
)

// liveSections are those of the configuration that can change without a restart.
var liveSections = []string{"rules", "teams", "receivers", "routes", "silences", "remediation", "console", "monitoring", "logs"}

// part is something in the process that can be set up anew while it runs.
type part struct {
	name string
	// inputs differs whenever something that the part is made from does.
	inputs func(rules.Sources) string
	// prepare checks all that can be wrong, and changes nothing but next. Its result puts the part in force.
	prepare func(next *process) (commit func(), err error)
	loaded  string
}

// reloader follows the configuration, the secret files that it names, and the rule files.
type reloader struct {
	parts []*part
	// current has what is in force, and latest is the last configuration that could be read.
	current         process
	started, latest *config.File

	inForce atomic.Pointer[config.File]
	// refused is nil until the first reload.
	refused atomic.Pointer[roster.Refusal]
}

// add sets a part up for the first time.
func (r *reloader) add(p *process, added *part) error {
	added.loaded = added.inputs(p.Sources)
	commit, err := added.prepare(p)
	if err == nil {
		commit()
		r.parts = append(r.parts, added)
	}
	return err
}

func (r *reloader) begin(p *process) {
	r.current, r.started, r.latest = *p, p.Sources.Config, p.Sources.Config
	r.inForce.Store(r.started)
}

func (r *reloader) run(ctx context.Context, hangup <-chan os.Signal) {
	var ticks <-chan time.Time
	if r.current.ConfigFile != "" || len(r.current.Sources.Paths) > 0 {
		ticker := r.current.clock.NewTicker(reloadEvery)
		defer ticker.Stop()
		ticks = ticker.C()
	}
	// The first reload finds nothing to do, unless a file changed during the start.
	for tried, seen := "", r.digest(); ; {
		select {
		case <-ctx.Done():
			return
		case <-hangup:
			tried = r.digest()
			r.current.Log.Info("reading the configuration again")
			r.reload()
		case <-ticks:
			// Only what has stayed the same for a tick: an editor that empties a file before writing it has removed nothing.
			previous := seen
			if seen = r.digest(); seen == previous && seen != tried {
				tried = seen
				r.reload()
			}
		}
	}
}

func (r *reloader) digest() string {
	sum := sha256.New()
	// Reading a pipe would empty it.
	if path := r.current.ConfigFile; regularFile(path) {
		if file, err := os.Open(path); err == nil {
			_, _ = io.CopyN(sum, file, 8<<20)
			file.Close()
		}
	}
	sources := r.current.Sources
	for _, sources.Config = range slices.Compact([]*config.File{sources.Config, r.latest}) {
		for _, p := range r.parts {
			fmt.Fprintf(sum, "%q", p.inputs(sources))
		}
	}
	return string(sum.Sum(nil))
}

// reload takes a new configuration whole or not at all.
func (r *reloader) reload() {
	file, err := r.read()
	if err == nil {
		r.latest = file
		err = r.apply(file, r.parts)
	}
	if err == nil {
		r.noteRestart(file)
		return
	}
	r.noteMistake(err)
	r.current.Log.Error("a file changed and has mistakes; the earlier settings and rules stay in force", "error", err)
	// One mistake must not hold up a rotated secret, or a mended rule, elsewhere.
	for _, p := range r.parts {
		_ = r.apply(r.current.Sources.Config, []*part{p})
	}
}

func (r *reloader) read() (*config.File, error) {
	path := r.current.ConfigFile
	if _, err := os.Stat(path); path == "" || err == nil && !regularFile(path) {
		return r.started, nil
	}
	file, err := config.Load(path, os.LookupEnv)
	if err != nil {
		return nil, err
	}
	if !file.Source.Exists() && r.current.Sources.Config.Source.Exists() {
		return nil, fmt.Errorf("%s is empty; write {} to remove every setting", path)
	}
	file.Cluster, file.ClusterLabels = r.started.Cluster, r.started.ClusterLabels
	return file, nil
}

func (r *reloader) apply(file *config.File, parts []*part) error {
	next := r.current
	next.Sources.Config = file
	var commits []func()
	var names []string
	for _, p := range parts {
		inputs := p.inputs(next.Sources)
		if inputs == p.loaded {
			continue
		}
		commit, err := p.prepare(&next)
		if err != nil {
			return err
		}
		commits, names = append(commits, commit, func() { p.loaded = inputs }), append(names, p.name)
	}
	for _, commit := range commits {
		commit()
	}
	r.current = next
	r.inForce.Store(file)
	if len(names) > 0 {
		next.Log.Info("reloaded", "parts", strings.Join(names, ","))
	}
	return nil
}

func (r *reloader) noteRestart(file *config.File) {
	var changed []string
	for _, side := range []*config.File{r.started, file} {
		for key := range side.Source.Fields() {
			if !slices.Contains(liveSections, key) && !slices.Contains(changed, key) && sectionsOf(r.started, key) != sectionsOf(file, key) {
				changed = append(changed, key)
			}
		}
	}
	slices.Sort(changed)
	if r.refused.Store(&roster.Refusal{AwaitRestart: changed}); len(changed) > 0 {
		r.current.Log.Warn("some settings changed that take effect only after a restart", "keys", strings.Join(changed, ","))
	}
}

// noteMistake leaves out the lines that an error quotes: the log may have them, but not all who see the console.
func (r *reloader) noteMistake(err error) {
	refusal := roster.Refusal{AwaitRestart: r.refusal().AwaitRestart}
	refusal.Mistake, _, _ = strings.Cut(err.Error(), "\n")
	if problems, placed := errors.AsType[yamlfile.Problems](err); placed {
		for _, problem := range problems {
			refusal.Files = append(refusal.Files, problem.File)
		}
		refusal.Files = slices.Compact(refusal.Files)
	}
	refusal.Mistake = text.Clip(refusal.Mistake, maxMistake)
	r.refused.Store(&refusal)
}

// refusal says how the files differ from what is in force.
func (r *reloader) refusal() roster.Refusal { return *cmp.Or(r.refused.Load(), &roster.Refusal{}) }
