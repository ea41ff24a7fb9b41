package engine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/unstick-dev/unstick/rules/internal/store"
	"github.com/unstick-dev/unstick/schemas"
)

// incident keeps its id while its members change.
type incident struct {
	id       string
	openedAt time.Time
	// group is that of the findings that it was last formed around, and its fingerprint.
	group   string
	members []*finding
	root    *finding
	// report is what was last said about it.
	report schemas.Incident
	// lostRule says that a member has just ended because its rule was removed, or its object is no longer watched.
	lostRule bool
}

func (i *incident) compare(other *incident) int {
	return cmp.Or(i.openedAt.Compare(other.openedAt), cmp.Compare(i.id, other.id))
}

// placement is where the findings fall before incidents are matched to them.
type placement struct {
	// groups are the findings that belong together by their anchor's group.
	groups map[string][]*finding
	// held are those whose anchor is clearing or lingering. They go wherever its incident goes.
	held map[*incident][]*finding
	// moved counts, for each incident, how many of its members fell into each group.
	moved   map[*incident]map[string]int
	groupOf map[*finding]string
}

func (g *grouping) place(now time.Time, mirror *store.Store) placement {
	findings := g.all()
	g.link(findings, now, mirror)
	p := placement{map[string][]*finding{}, map[*incident][]*finding{}, map[*incident]map[string]int{}, map[*finding]string{}}
	for _, f := range findings {
		anchor := g.anchor(f)
		if anchor.incident != nil && (anchor.clearing() || anchor.lingering()) {
			p.held[anchor.incident] = append(p.held[anchor.incident], f)
			continue
		}
		p.groups[anchor.group], p.groupOf[f] = append(p.groups[anchor.group], f), anchor.group
		if f.incident != nil {
			if p.moved[f.incident] == nil {
				p.moved[f.incident] = map[string]int{}
			}
			p.moved[f.incident][anchor.group]++
		}
	}
	return p
}

// destination is the group that carries an incident on: its own if that lives, else its root's, else most of its members'.
func (p placement) destination(i *incident) string {
	moved := p.moved[i]
	if len(moved) == 0 || p.groups[i.group] != nil || slices.ContainsFunc(p.held[i], (*finding).holding) {
		return i.group
	}
	if group, placed := p.groupOf[i.root]; placed {
		return group
	}
	return slices.MinFunc(slices.Collect(maps.Keys(moved)), func(a, b string) int { return cmp.Or(moved[b]-moved[a], cmp.Compare(a, b)) })
}

func (f *finding) holding() bool { return !f.clearing() }

// regroup matches incidents to the findings, and gives those that ended.
func (e *Engine) regroup() []schemas.Incident {
	g := &e.grouping
	p := g.place(e.now, e.store)
	oldestFirst := slices.SortedFunc(maps.Values(g.incidents), (*incident).compare)
	destinations := make([]string, len(oldestFirst))
	for n, i := range oldestFirst {
		destinations[n] = p.destination(i)
	}
	for n, i := range oldestFirst {
		if held := p.held[i]; held != nil {
			p.groups[destinations[n]] = append(p.groups[destinations[n]], held...)
		}
	}
	var ended []schemas.Incident
	keepers := map[string]*incident{}
	for n, i := range oldestFirst {
		switch group := destinations[n]; {
		case p.groups[group] == nil && i.lostRule:
			ended = append(ended, e.resolve(i, schemas.ResolvedRuleRemoved, ""))
		case p.groups[group] == nil:
			ended = append(ended, e.resolve(i, schemas.ResolvedRecovered, ""))
		case keepers[group] != nil:
			ended = append(ended, e.resolve(i, schemas.ResolvedMerged, keepers[group].id))
		default:
			keepers[group], i.lostRule = i, false
		}
	}
	for group, members := range p.groups {
		if keepers[group] == nil {
			keepers[group] = e.open(group, members)
		}
		g.seat(keepers[group], group, members)
	}
	return ended
}

func (e *Engine) open(group string, members []*finding) *incident {
	i := &incident{openedAt: e.now}
	// In a snapshot the id must not depend on when someone looked.
	moment := e.now
	if e.options.Snapshot {
		i.openedAt, moment = time.Time{}, slices.MinFunc(members, (*finding).compare).report.Since
	}
	for i.id = group; i.id == group || e.grouping.incidents[i.id] != nil; {
		i.id = digest(i.id, moment.Format(time.RFC3339Nano))[:12]
	}
	e.grouping.incidents[i.id] = i
	return i
}

func (g *grouping) seat(i *incident, group string, members []*finding) {
	changed := i.group != group || len(i.members) != len(members) || i.root == nil || i.root.clearing()
	for _, f := range members {
		changed = changed || f.incident != i
		f.incident = i
	}
	if i.group, i.members = group, members; changed {
		g.reworded.add(i)
	}
}

func (e *Engine) resolve(i *incident, reason schemas.Resolution, mergedInto string) schemas.Incident {
	delete(e.grouping.incidents, i.id)
	delete(e.grouping.reworded, i)
	final := i.report
	final.ResolvedAt, final.Reason, final.MergedInto = e.now, reason, mergedInto
	return final
}

func (e *Engine) updateIncidents() []schemas.Incident {
	g := &e.grouping
	var ended, changed []schemas.Incident
	if g.stale || !g.wake.IsZero() && !e.now.Before(g.wake) {
		ended, g.stale = e.regroup(), false
	}
	for i := range g.reworded {
		// While it only waits to resolve it keeps its last words, and is told again if a finding comes back.
		if slices.ContainsFunc(i.members, (*finding).holding) {
			e.render(i)
			changed = append(changed, i.report)
			delete(g.reworded, i)
		}
	}
	slices.SortFunc(changed, schemas.CompareIncidents)
	return append(changed, ended...)
}

// Incidents gives the open incidents, worst first.
func (e *Engine) Incidents() []schemas.Incident {
	open := make([]schemas.Incident, 0, len(e.grouping.incidents))
	for _, i := range e.grouping.incidents {
		open = append(open, i.report)
	}
	slices.SortFunc(open, schemas.CompareIncidents)
	return open
}
