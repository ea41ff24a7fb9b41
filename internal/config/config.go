// Package config reads the file given with --config. The file may hold
// secrets, so no problem found in it repeats a line or a secret value.
package config

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/unstick-dev/unstick/internal/yamlfile"
	"github.com/unstick-dev/unstick/schemas"
)

// File is the configuration, with the environment filled in and rule paths resolved.
type File struct {
	schemas.Config
	// Source places a mistake that is found later, such as in a receiver's settings.
	Source yamlfile.Value
	// Unset lists the variables that receivers need and the environment lacks.
	// They only matter to a command that sets receivers up.
	Unset yamlfile.Problems
	// Unbraced lists values that seem to mean a variable, as in $NAME, and are taken as they are written.
	Unbraced yamlfile.Problems

	dir string
	// fromEnvironment maps each expanded value to the way it was written.
	fromEnvironment map[string]string
}

// Load reads a file. The path "" gives the empty configuration. An error is a yamlfile.Problems.
func Load(path string, lookupEnv func(string) (string, bool)) (*File, error) {
	return load(path, lookupEnv, func(key string) bool { return !forReceivers(key) })
}

// LoadForRules is Load for a command that only judges objects, and so needs none of the secrets.
func LoadForRules(path string, lookupEnv func(string) (string, bool)) (*File, error) {
	return load(path, lookupEnv, func(key string) bool {
		return strings.HasPrefix(key, "rules.") || strings.HasPrefix(key, "cluster") || strings.HasPrefix(key, "teams.keys") || key == "teams.fallback"
	})
}

func load(path string, lookupEnv func(string) (string, bool), needed func(key string) bool) (*File, error) {
	f := &File{dir: filepath.Dir(path), fromEnvironment: map[string]string{}}
	if path == "" {
		return f, nil
	}
	documents, problems := yamlfile.Read(path)
	for _, document := range documents {
		document.HideExcerpts()
	}
	if len(documents) > 1 {
		problems = append(problems, documents[1].Problem("the configuration has a second document", "remove the --- line"))
	}
	if len(documents) > 0 {
		f.Source = documents[0]
		unset := f.expand(lookupEnv, needed)
		problems = append(problems, Besides(unset, append(f.Source.Decode(&f.Config), f.check()...))...)
	}
	if err := f.Err(problems); err != nil {
		return nil, err
	}
	for i, rules := range f.Rules.Paths {
		f.Rules.Paths[i] = f.Path(rules)
	}
	return f, nil
}

func (f *File) check() (problems yamlfile.Problems) {
	if f.Cluster != "" && schemas.CheckClusterName(f.Cluster) != nil {
		problems = append(problems, f.Source.Get("cluster").Problem("cluster is not a usable name", "use up to 253 letters, digits and . _ : @ / -"))
	}
	if f.History.MaxMiB < 0 {
		problems = append(problems, f.Source.Get("history", "maxMiB").Problem("history.maxMiB is negative", "give a size, or set history.disabled"))
	}
	for i, rules := range f.Rules.Paths {
		if place := f.Source.Get("rules", "paths").Index(i); rules == "" {
			problems = append(problems, place.Problem(place.Path()+" is not a path", "name a rule file or a folder"))
		}
	}
	return slices.Concat(problems, f.checkConsole(), f.checkLogs(), f.checkTeams())
}

// Path resolves a path that the file gives.
func (f *File) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(f.dir, path)
}

// Besides gives the causes, and those of the other problems that are not in the same place as one.
func Besides(causes, others yamlfile.Problems) yamlfile.Problems {
	return slices.Concat(causes, slices.DeleteFunc(others, func(other yamlfile.Problem) bool {
		return slices.ContainsFunc(causes, func(cause yamlfile.Problem) bool {
			return cause.Line == other.Line && cause.Column == other.Column
		})
	}))
}

// A slip in the syntax can turn a secret into a key, as in {token:abc}, or into an alias, as in token: *abc.
var (
	keyWithValue = regexp.MustCompile(`^(unknown key "[^":= ]*[:= ]).*(" in )`)
	longKey      = regexp.MustCompile(`^(unknown key "[^"]{4})[^"]{24,}(" in )`)
	aliasName    = regexp.MustCompile(`anchor '.*'`)
)

// Err is problems.Err, without any value that came from the environment or that may be a mistyped secret.
func (f *File) Err(problems yamlfile.Problems) error {
	problems = slices.Clone(problems)
	for i := range problems {
		message := keyWithValue.ReplaceAllString(problems[i].Message, "$1…$2")
		message = longKey.ReplaceAllString(message, "$1…$2")
		message = aliasName.ReplaceAllString(message, "anchor")
		for value, written := range f.fromEnvironment {
			message = strings.ReplaceAll(message, fmt.Sprintf("%q", value), "the value of "+written)
		}
		problems[i].Message, problems[i].Excerpt = message, ""
	}
	return problems.Err()
}
