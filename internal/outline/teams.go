package outline

import (
	"strconv"

	"github.com/unstick-dev/unstick/internal/text"
	"github.com/unstick-dev/unstick/schemas"
)

// Teams says who owns an incident's cause and who else is affected, or gives "".
func Teams(incident schemas.Incident) string {
	const namedUnknown = 3
	if len(incident.Teams) == 0 {
		return ""
	}
	words := "Team: " + incident.Teams[0] + "."
	if others := incident.Teams[1:]; len(others) > 0 {
		words += " Also affected: " + text.Some(others, namedScopes) + "."
	}
	var unknown []string
	for _, name := range incident.UnknownTeams {
		unknown = append(unknown, strconv.Quote(name))
	}
	if len(unknown) > 0 {
		words += " Not in teams.settings, and so left to the fallback: " + text.Some(unknown, namedUnknown) + "."
	}
	return words
}
