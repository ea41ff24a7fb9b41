package route

import (
	"fmt"
	"maps"
	"slices"

	"github.com/unstick-dev/unstick/internal/config"
	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/internal/yamlfile"
	"github.com/unstick-dev/unstick/schemas"
)

// Doubts lists what is valid in the routes, but likely a mistake. A rule may be unknown only because its Rule resource is yet to come.
func Doubts(file *config.File, rules []string) (doubts yamlfile.Problems) {
	for i, given := range file.Routes {
		place := file.Source.Get("routes").Index(i).Get("when")
		for _, name := range unknownRules(given.When, rules) {
			doubts = append(doubts, place.ProblemWithin(name.offset, place.Path()+" "+namesNoRule(name.text), ruleCure(name.text, rules)))
		}
		all := slices.IndexFunc(file.Routes, func(r schemas.Route) bool { return r.When == "" && r.Hours == "" && !r.Otherwise })
		if place := file.Source.Get("routes").Index(i).Get("otherwise"); given.Otherwise && all >= 0 {
			message := fmt.Sprintf("%s never applies, because routes[%d] matches every incident", place.Path(), all)
			doubts = append(doubts, place.KeyProblem(message, "give that route a when or hours"))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(file.Receivers)) {
		routed := slices.ContainsFunc(file.Routes, func(r schemas.Route) bool { return slices.Contains(r.To, name) })
		if place := file.Source.Get("receivers", name); len(file.Routes) > 0 && !routed {
			doubts = append(doubts, place.KeyProblem("no route leads to "+place.Path()+", so it hears of nothing", "add it to a route's to, or remove it"))
		}
	}
	return doubts
}

// SilenceDoubts has a line for each rule that a silence names and that is not among these.
func SilenceDoubts(s schemas.Silence, rules []string) (doubts []string) {
	unknown := unknownRules(s.When, rules)
	if s.Rule != "" && !slices.Contains(rules, s.Rule) {
		unknown = append(unknown, word{text: s.Rule})
	}
	for _, name := range unknown {
		doubts = append(doubts, fmt.Sprintf("silence %s %s; %s", s.ID, namesNoRule(name.text), ruleCure(name.text, rules)))
	}
	return doubts
}

func unknownRules(source string, rules []string) []word {
	when, _ := compile(source)
	return slices.DeleteFunc(when.rules, func(name word) bool { return slices.Contains(rules, name.text) })
}

func namesNoRule(name string) string {
	return fmt.Sprintf("names %q, and no such rule is known", text.Clip(name, 253))
}

func ruleCure(name string, rules []string) string {
	if closest := text.Closest(name, rules); closest != "" {
		return "did you mean " + closest + "?"
	}
	return "`unstick rules list` shows them"
}
