package config

import (
	"regexp"
	"slices"
	"strings"

	"github.com/unstick-dev/unstick/internal/yamlfile"
)

var (
	placeholder = regexp.MustCompile(`\{\{\s*team\.([\w-]+)\s*\}\}`)
	// attempt also matches a placeholder that is misspelt.
	attempt = regexp.MustCompile(`(?i)\{\{\s*\.?team`)
)

// Copy is a receiver's settings as they are for some teams.
type Copy struct {
	// Name is the receiver's, followed by a slash and the first of the teams if there are any.
	Name string
	// Teams is empty for a receiver that reads no team's settings, and so serves all.
	Teams  []string
	Source yamlfile.Value
}

// Original gives the name in the configuration of a receiver or of its copy.
func Original(name string) string {
	name, _, _ = strings.Cut(name, "/")
	return name
}

// Copies fills a receiver's placeholders in for each team. Teams for which it comes out the same share a copy.
func (f *File) Copies(receiver string) []Copy {
	// Load has refused a file with problems.
	copies, _ := f.copies(receiver)
	return copies
}

func (f *File) copies(receiver string) (copies []Copy, _ yamlfile.Problems) {
	var m mistakes
	source, teams, perTeam := f.Source.Get("receivers", receiver), f.Owners().Names, false
	for _, scalar := range source.Scalars() {
		reads := placeholder.MatchString(scalar.Text())
		perTeam = perTeam || reads
		m.unless(!reads || f.Source.Get("teams").Exists(), scalar, "reads a team's setting, and there are no teams", "add teams: with keys, fallback and settings")
		m.unless(len(teams) == 0 || !attempt.MatchString(placeholder.ReplaceAllString(scalar.Text(), "")), scalar, "has a placeholder that cannot be read", "write it like {{ team.channel }}")
	}
	if !perTeam {
		return []Copy{{Name: receiver, Source: source}}, yamlfile.Problems(m)
	}
	var seen []string
	for _, team := range teams {
		filled := source.Replaced(func(scalar yamlfile.Value) yamlfile.Value { return f.fill(&m, scalar, team) })
		settings := string(filled.JSON())
		if n := slices.Index(seen, settings); n >= 0 {
			copies[n].Teams = append(copies[n].Teams, team)
		} else {
			seen, copies = append(seen, settings), append(copies, Copy{Name: receiver + "/" + team, Teams: []string{team}, Source: filled})
		}
	}
	return copies, yamlfile.Problems(m)
}

// fill gives the team's setting itself for a placeholder that stands alone. It may then be a list, and a mistake in it is shown where it was made.
func (f *File) fill(m *mistakes, scalar yamlfile.Value, team string) yamlfile.Value {
	read := func(key string) yamlfile.Value {
		if key == "name" {
			return scalar.WithText(team)
		}
		setting := f.Source.Get("teams", "settings", team, key)
		m.unless(setting.Exists(), setting, "is missing, and "+scalar.Path()+" reads it", "give every team this setting, the fallback too")
		return setting
	}
	parts := placeholder.FindStringSubmatch(scalar.Text())
	if parts == nil {
		return scalar
	} else if parts[0] == scalar.Text() {
		return read(parts[1])
	}
	return scalar.WithText(placeholder.ReplaceAllStringFunc(scalar.Text(), func(match string) string {
		setting := read(placeholder.FindStringSubmatch(match)[1])
		m.unless(!setting.Exists() || setting.Scalar(), setting, "must be a single value, because "+scalar.Path()+" puts it in a text", "")
		return setting.Text()
	}))
}
