package receivertest

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/unstick-dev/unstick/schemas"
)

func contentTests() []test {
	return []test{
		{name: "lifecycle", run: func(s *suite) { s.lifecycle(170, func() {}) }},
		{name: "impact", run: impact},
		{name: "hostile text", run: hostile},
		{name: "log tails", run: logTails},
		{name: "log refused", run: logRefused(http.StatusBadRequest)},
		{name: "log breaks the service", run: logRefused(http.StatusInternalServerError)},
		{name: "100 KB of text", run: huge},
		{name: "links to the console", run: linked},
		{name: "left the stream", run: forgotten},
		{name: "merged", run: merged},
		{name: "storm", run: storm, settings: "storm: {limit: 1, window: 1h}"},
	}
}

// fill puts a text everywhere that the cluster can.
func fill(incident *schemas.Incident, text string) {
	incident.Title = text
	short := strings.ToValidUTF8(text[:min(len(text), 300)], "")
	incident.Impact = schemas.Impact{Down: 300, Workloads: slices.Repeat([]schemas.Availability{{Kind: short, Namespace: short, Name: short, Desired: 1}}, 20)}
	for i := range incident.Findings {
		f := &incident.Findings[i]
		f.Object.Name, f.Summary, f.Advice, f.Evidence = text, text, text, []string{text}
		f.Remediations = []schemas.Suggestion{{Action: "delete-pod", Risk: "It is deleted.", Command: text}}
	}
}

// linksTo checks that an item has an address whole.
func (s *suite) linksTo(item Item, path string) {
	s.T.Helper()
	whole := regexp.MustCompile(regexp.QuoteMeta(console+path) + `([\s>\]"]|$)`)
	if item.Page != console+path && !whole.MatchString(item.Text+"\n"+item.Live) {
		s.T.Errorf("want a link to %s in %.2000v", console+path, fmt.Sprint(item))
	}
}

// impact is that of a shared cause, which has no object of its own to show.
func impact(s *suite) {
	incident := s.Incident("a", 1)
	InLostZone(incident)
	incident.Impact = schemas.Impact{Down: 1, Short: 40, Workloads: []schemas.Availability{
		{Kind: "Deployment", Namespace: "shop", Name: "cart", Desired: 3}, {Kind: "StatefulSet", Namespace: "shop", Name: "db", Available: 2, Desired: 3},
	}}
	s.deliver(incident)
	for _, want := range []string{"1 workload down, 40 short", "Deployment shop/cart (0 of 3 available)", "StatefulSet shop/db (2 of 3 available)", "and 39 more", "node-a"} {
		s.only(true, want)
	}
	incident.Impact.Workloads[1].Available = 1
	s.deliver(incident)
	if notes := s.only(true, "").Notes; len(notes) > 0 {
		s.T.Errorf("a number that changes is no news, yet people were told %q", notes)
	}
	s.resolve(incident)
	if item := s.only(false, ""); s.Notes && strings.Contains(item.Text, "available)") {
		s.T.Errorf("the incident is over, yet people read %q", item.Text)
	}
}

func linked(s *suite) {
	incident := s.Incident("a", 1)
	incident.ID = "../a> |b) ]?#@"
	s.deliver(incident)
	s.linksTo(s.only(true, "node-a"), "/incidents/prod/..%2Fa%3E%20%7Cb%29%20%5D%3F%23%40")
}

func forgotten(s *suite) {
	incident := s.begin()
	s.Forget(incident)
	s.Advance(time.Minute)
	s.Finished(name, incident.ID)
	item := s.only(false, "")
	if said := strings.ToLower(item.Text + strings.Join(item.Notes, " ")); strings.Contains(said, "recovered") || strings.Contains(said, "✅") {
		s.T.Errorf("nobody knows that it recovered, yet people read %q", said)
	}
	if s.Notes && (len(item.Notes) != 1 || !strings.Contains(item.Notes[0], "may still be stuck")) {
		s.T.Errorf("want a note that it may still be stuck, got %q", item.Notes)
	}
	if s.Person != nil {
		s.deliver(s.relapse(incident))
		s.only(true, "")
	}
}

var markup = []string{
	"<!channel>", "<@U0123>", "@all", "#1", "/close", "[click](https://evil.example)", "<https://evil.example|click>",
	"<img src=x>", "[~admin]", "[code]", "https://evil.example",
}

const escapes = "\n```\n{noformat}\r/close\r\n\n/close\n\" OR project != \"x ^NQ \x1b[2J\x00\u202e\xff "

func hostile(s *suite) {
	incident := s.Incident("a", 2)
	fill(incident, "begin "+strings.Join(markup, " ")+escapes+strings.Join(markup, "\n"))
	s.deliver(incident)
	s.inert(s.only(true, "begin"))
	s.resolve(incident)
	s.only(false, "")
}

func (s *suite) inert(item Item) {
	s.T.Helper()
	for _, active := range markup {
		if active == "/close" {
			active = "\n/close"
		}
		if strings.Contains("\n"+item.Live, active) {
			s.T.Errorf("%q is live in %q", active, item.Live)
		}
	}
	if strings.ContainsAny(item.Text, "\x1b\x00\u202e") {
		s.T.Errorf("a control character arrived in %q", item.Text)
	}
}

// huge relies on the service to enforce its limits.
func huge(s *suite) {
	long := s.Incident("a", 0)
	fill(long, "begin "+strings.Repeat("é&<and some plain words. ", 4000))
	wide := s.Incident("b", 10)
	fill(wide, "begin "+strings.Repeat("<&é", 250))
	for i := range wide.Findings {
		f := &wide.Findings[i]
		f.Rule, f.Evidence = fmt.Sprint("rule-", i), slices.Repeat(f.Evidence, 5)
	}
	s.deliver(long)
	s.deliver(wide)
	items := s.Items()
	if len(items) != 2 {
		s.T.Fatalf("the service has %d items, want 2", len(items))
	}
	s.linksTo(items[1], "/incidents/prod/b")
	for _, item := range items {
		if !strings.Contains(item.Text, "begin") || !utf8.ValidString(item.Text) || strings.ContainsRune(item.Text, utf8.RuneError) {
			s.T.Errorf("the text is missing, or cut inside a character: %.300q", item.Text)
		}
	}
}

func (s *suite) open() (open []Item) {
	return slices.DeleteFunc(s.Items(), func(item Item) bool { return !item.Open })
}

func merged(s *suite) {
	survivor, symptom := s.Incident("a", 1), s.Incident("b", 1)
	s.deliver(survivor)
	s.deliver(symptom)
	symptom.Reason, symptom.MergedInto, symptom.ResolvedAt = schemas.ResolvedMerged, survivor.ID, symptom.OpenedAt
	s.deliver(symptom)
	items := s.Items()
	if last := items[len(items)-1]; last.Open || !items[0].Open || s.Notes && (len(last.Notes) != 1 || !strings.Contains(last.Notes[0], "Merged into incident a")) {
		s.T.Errorf("want the first open and the second closed as merged, got %+v", items)
	}
}

func storm(s *suite) {
	s.deliver(s.Incident("a", 0))
	held := []*schemas.Incident{s.Incident("b", 0), s.Incident("c", 0)}
	var digest string
	for _, incident := range held {
		s.Publish(incident)
	}
	for _, incident := range held {
		digest = s.Reaches(name, incident.ID, schemas.DeliveryHeld).Digest
	}
	s.Until(name, digest, "a digest of two", func(d schemas.Delivery) bool {
		return d.State == schemas.DeliveryDone && strings.HasPrefix(d.Title, "2 more incidents")
	})
	open := s.open()
	if last := open[len(open)-1]; len(open) != 2 && !s.Posts || !strings.Contains(last.Text, "node-b") || !strings.Contains(last.Text, "node-c") {
		s.T.Fatalf("want one incident and a digest of the rest, got %+v", open)
	}
	s.linksTo(open[len(open)-1], "/?cluster=prod")
	for _, incident := range held {
		s.Resolve(incident)
		s.Reaches(name, incident.ID, schemas.DeliverySkipped)
	}
	s.Finished(name, digest)
	if items := s.Items(); items[len(items)-1].Open {
		s.T.Errorf("the digest is still open: %+v", items)
	}
}
