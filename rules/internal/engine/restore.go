package engine

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/ruleset"
	"github.com/unstick-dev/unstick/schemas"
)

// restorer takes over from stored events.
type restorer struct {
	*Engine
	at time.Time
	// gone stands in for the objects that have been deleted since.
	gone map[FirstSeenKey]*mirror.Object
}

// Restore takes over from an earlier evaluator, once the objects are in and before the first Advance.
// The incidents come oldest first. Their findings stand until they are shown to be over; any
// that a sample left out find their way back through their causes and siblings, or through first-seen records.
func (e *Engine) Restore(open []schemas.Incident, firstSeen []FirstSeen, now time.Time) {
	r := restorer{e, now.UTC(), map[FirstSeenKey]*mirror.Object{}}
	cleared := map[string]time.Time{}
	for _, s := range firstSeen {
		name, onReport := strings.CutSuffix(s.Rule, reportSuffix)
		rule := e.ruleFor(name, s.Kind)
		switch {
		case rule != nil && !rule.Shared():
			w := e.ensureWatch(rule, r.find(mirror.Key{Kind: s.Kind, Namespace: s.Namespace, Name: s.Name}, s.UID))
			if onReport {
				w.pendedOnReport, w.awaitedOnReport = true, true
			} else {
				w.since, w.firstSeen = s.At, s.At
			}
		case s.Rule == "" && s.Kind == "":
			cleared[s.Name] = s.At
		default:
			e.dropFirstSeen(s.FirstSeenKey)
		}
	}
	// After a crash in the middle of a merge or a split, two incidents list the same findings. The newer has them.
	for _, report := range slices.Backward(open) {
		r.incident(report, cleared[report.ID])
		delete(cleared, report.ID)
	}
	for id := range cleared {
		e.dropFirstSeen(FirstSeenKey{Name: id})
	}
	for _, s := range firstSeen {
		r.leftOut(s)
	}
	e.grouping.stale = true
	e.sweep()
}

func (r restorer) find(key mirror.Key, uid string) *mirror.Object {
	if object := r.store.Get(key); object != nil && object.UID == uid {
		return object
	}
	name := FirstSeenKey{Kind: key.Kind, Namespace: key.Namespace, Name: key.Name, UID: uid}
	if r.gone[name] == nil {
		r.gone[name] = &mirror.Object{Key: key, UID: uid}
	}
	return r.gone[name]
}

func (r restorer) findRef(ref schemas.ObjectRef) *mirror.Object {
	return r.find(mirror.KeyOf(ref), ref.UID)
}

func (r restorer) incident(report schemas.Incident, clearedAt time.Time) {
	g := &r.grouping
	i := &incident{
		id: report.ID, openedAt: report.OpenedAt, group: report.Fingerprint, report: report, record: report.Record,
		clearedAt: clearedAt, unwatched: report.Unwatched, unsampled: report.Unsampled(),
	}
	if g.incidents[i.id] = i; i.record == nil {
		i.record = grow(nil, report, report.Fingerprint, r.at)
	}
	for _, told := range report.Findings {
		f := g.byRule[told.Rule][r.findRef(told.Object)]
		if f == nil {
			if f = r.finding(told, i); f == nil {
				i.unwatched = true
				continue
			}
			i.members = append(i.members, f)
		}
		if told.Cause == nil && told.OrphanedAt.IsZero() {
			i.roots, f.wasRoot = append(i.roots, f), f.wasRoot || !f.lingering()
		}
	}
}

// leftOut brings back what an incident's sample lacks: a finding that rests on a report, or a waiting one of a family that it has none of.
func (r restorer) leftOut(s FirstSeen) {
	i, told := r.grouping.incidents[s.Incident], s.Waiting
	if i == nil || told == nil {
		return
	}
	family, ofFamily := mirror.Key{Kind: s.Kind, Namespace: s.Namespace, Name: s.Name}, s.UID == ""
	f := r.grouping.byRule[told.Rule][r.findRef(told.Object)]
	if f == nil && i.unsampled[told.Rule] > 0 && (!ofFamily || r.heirs.byFamily[family] == nil) {
		if f = r.finding(*told, i); f != nil {
			if i.members, i.unsampled[told.Rule] = append(i.members, f), i.unsampled[told.Rule]-1; f.cause == nil && !f.lingering() {
				i.roots, f.wasRoot = append(i.roots, f), true
			}
		}
	}
	if kept := r.heirs.byFamily[family]; ofFamily && kept != nil {
		kept.stored.incident = i
		delete(r.firstSeen, s.FirstSeenKey)
	} else if !ofFamily && f != nil && f.onReport {
		f.storedIn = i
		delete(r.firstSeen, s.FirstSeenKey)
	}
}

// finding gives nil for one whose rule is gone.
func (r restorer) finding(told schemas.Finding, i *incident) *finding {
	f := &finding{object: r.findRef(told.Object), incident: i, state: told.State, orphanedAt: told.OrphanedAt, wasRoot: told.WasRoot}
	if i.report.Record == nil {
		told.Owner = r.ownerOf(f.object, i.report)
	}
	described := description{report: plain(told), group: i.group}
	described.namespace, described.workload = r.scopesOf(f.object, told.Owner)
	if cause := told.Cause; cause != nil {
		object := r.findRef(cause.Object)
		if f.cause = r.grouping.byRule[cause.Rule][object]; !f.sharing() && !told.Shared {
			described.causes = []candidates{{rules: []string{cause.Rule}, objects: []*mirror.Object{object}}}
		}
	}
	// An event with no record does not say which findings linger. For one that does not, this changes nothing.
	if f.cause == nil && (told.Cause != nil || i.report.Record == nil) {
		f.orphanedAt = r.at
	}
	// Until it is described again, only a root is known to be of the incident's group.
	if told.Cause != nil || !told.OrphanedAt.IsZero() {
		described.group = digest(told.Rule, told.Object.String(), told.Object.UID)
	}
	if told.Shared {
		return r.shared(f, described, told)
	}
	rule := r.ruleFor(told.Rule, f.object.Kind)
	if (rule == nil || rule.Shared()) && told.Rule != ruleset.SilentCollector {
		return nil
	}
	if r.grouping.add(f, described); rule == nil {
		r.collector.finding = f
		return f
	}
	r.revise(f)
	w := r.ensureWatch(rule, f.object)
	w.finding, f.linger, f.frozen = f, rule.For(), told.State == schemas.FindingUnknown
	// The last words of an incident that has cleared are from before it did.
	f.affectsUnasked, f.onReport = len(rule.Affects) > 0, told.OnReport && i.clearedAt.IsZero()
	if stoppedAt := cmp.Or(told.StoppedAt, i.clearedAt); !stoppedAt.IsZero() {
		r.beginEnding(w, stoppedAt)
		f.frozen, f.ending.waitsFor, f.ending.held = false, told.WaitsFor, i.clearedAt.IsZero()
		if heir := told.WaitsFor; heir != nil {
			f.ending.holder, f.ending.holdingSince = &watch{object: r.findRef(heir.Object)}, stoppedAt
			if heir.Rule == orphanedRule && f.ending.held && f.object.Kind == "Pod" {
				f.ending.runsOn = f.ending.holder.object
			}
		}
		if by := told.ReplacedBy; !by.IsZero() {
			past := !by.After(r.at)
			f.ending.heirList = heirList{fixAt: by, sawGone: true, fixed: past, byCreation: past, lastHeir: r.store.Arrivals()}
		}
	}
	return f
}

// shared brings back a shared cause even if its rule is gone: its end then hands the incident on.
func (r restorer) shared(f *finding, described description, told schemas.Finding) *finding {
	f.share = r.shareOf(told.Rule, told.Object.Name)
	f.share.finding, f.share.outdated, described.group = f, true, sharedGroup(f.share.name, r.options.Cluster)
	described.namespace, described.workload = scope{}, scope{}
	if !told.StoppedAt.IsZero() {
		f.ending = &ending{stoppedAt: told.StoppedAt, waitsFor: told.WaitsFor}
	}
	if told.WaitsFor != nil {
		f.share.awaited = r.findRef(told.WaitsFor.Object)
	}
	r.grouping.add(f, described)
	return f
}

// ownerOf makes up for an event that has no record, and so names no owners.
func (r restorer) ownerOf(object *mirror.Object, report schemas.Incident) *schemas.ObjectRef {
	if !object.Gone() {
		return mirror.TopOwner(r.store.Reader().Lineage(object))
	}
	if len(report.Workloads) != 1 || report.Workloads[0].Namespace != object.Namespace || report.Workloads[0].Kind == object.Kind {
		return nil
	}
	if only := r.store.Get(mirror.Key{Kind: report.Workloads[0].Kind, Namespace: object.Namespace, Name: report.Workloads[0].Name}); only != nil {
		return new(only.Ref())
	}
	return nil
}

// scopesOf gives the namespace and workload of a finding that may never be described again.
func (r restorer) scopesOf(object *mirror.Object, owner *schemas.ObjectRef) (namespace, workload scope) {
	home, lineage := mirror.Key{Kind: "Namespace", Name: object.Home()}, r.store.Reader().Lineage(object)
	if object.Gone() && owner != nil {
		lineage = nil
		if top := r.store.Get(mirror.KeyOf(*owner)); top != nil && top.Namespace != "" {
			lineage = append(lineage, top)
		}
	}
	return r.scopes.of(home, r.store.Get(home)), r.scopes.ofWorkload(lineage)
}
