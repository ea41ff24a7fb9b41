package receivers_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	testclock "k8s.io/utils/clock/testing"

	"github.com/unstick-dev/unstick/actions/internal/receiver"
	"github.com/unstick-dev/unstick/internal/testkit/slackfake"
	"github.com/unstick-dev/unstick/schemas"
)

func TestSlackAChangeIsASilentEdit(t *testing.T) {
	w := newWorkspace(t)
	incident := w.Incident("a", 170)
	w.deliver(incident)
	incident.Findings[0].Evidence = []string{"The lease has expired."}
	w.deliver(incident)
	card := w.messages("", 1)[0]
	shows(t, card.Shown, "The lease has expired.", "kubectl delete pod web-0")
	w.messages(card.TS, 0)

	w.resolve(incident)
	card = w.messages("", 1)[0]
	if shows(t, card.Shown, "Recovered after 20m", "shop/web-0"); strings.Contains(card.Shown, "kubectl") || card.Edits != 2 {
		t.Errorf("want 2 edits and no command left, got %d:\n%s", card.Edits, card.Shown)
	}
}

func TestSlackAMergedCardLeadsToTheSurvivor(t *testing.T) {
	w := newWorkspace(t)
	survivor, symptom := w.Incident("a", 0), w.Incident("b", 0)
	w.deliver(survivor)
	w.deliver(symptom)
	symptom.Reason, symptom.MergedInto, symptom.ResolvedAt = schemas.ResolvedMerged, "a", symptom.OpenedAt
	w.deliver(symptom)
	cards := w.messages("", 2)
	shows(t, cards[1].Live, cards[0].Permalink())
	shows(t, w.messages(cards[1].TS, 1)[0].Text, "<"+cards[0].Permalink()+"|")
}

func TestSlackADeletedCardReturnsOnlyWithNews(t *testing.T) {
	w := newWorkspace(t)
	incident := w.Incident("a", 1)
	w.deliver(incident)
	w.Delete(w.messages("", 1)[0].TS)
	w.deliver(incident)
	w.messages("", 0)

	incident.Severity = schemas.SeverityCritical
	w.deliver(incident)
	card := w.messages("", 1)[0]
	shows(t, card.Shown, "Critical")

	w.Delete(card.TS)
	w.resolve(incident)
	w.messages("", 0)
}

func TestSlackNewsOfACardThatCannotBeEditedReachesTheChannel(t *testing.T) {
	w := newWorkspace(t)
	w.Change(func(w *slackfake.Workspace) { w.EditWindow = time.Minute })
	incident := w.Incident("a", 1)
	w.deliver(incident)
	w.Advance(time.Hour)
	w.resolve(incident)
	if reply := w.messages(w.messages("", 1)[0].TS, 1)[0]; !reply.Broadcast || !strings.Contains(reply.Text, "Recovered") {
		t.Errorf("got %+v", reply)
	}
}

func TestSlackACardMovesFromAnArchivedChannel(t *testing.T) {
	w := newWorkspace(t)
	incident := w.Incident("a", 1)
	w.deliver(incident)
	w.Change(func(w *slackfake.Workspace) {
		w.Channels[slackfake.ChannelID].Archived, w.Channels["C0NEW"] = true, &slackfake.Channel{Member: true}
	})
	w.Publish(incident)
	shows(t, w.Reaches("ops", "a", schemas.DeliveryBlocked).Reason, "is_inactive", "set channel to another")
	w.postTo("C0NEW")
	w.Delivered("ops", incident)
	if card := w.messages("", 2)[1]; card.Channel != "C0NEW" {
		t.Errorf("the new card is in %s", card.Channel)
	}
}

func TestSlackAMessageInTheCardsPlaceWithoutItsMarkerIsLeftAlone(t *testing.T) {
	w := newWorkspace(t)
	incident := w.Incident("a", 1)
	w.deliver(incident)
	card := w.messages("", 1)[0]
	micros, err := strconv.ParseInt(strings.Replace(card.TS, ".", "", 1), 10, 64)
	w.Must(err)
	clock := testclock.NewFakeClock(time.UnixMicro(micros))
	w.Slack = slackfake.New(t, clock)
	w.Add(slackfake.Message{Channel: card.Channel, BotID: slackfake.BotID})
	clock.Step(time.Minute)
	w.postTo(slackfake.ChannelID)
	w.resolve(incident)
	if theirs := w.messages("", 1)[0]; theirs.TS != card.TS || theirs.Edits > 0 || len(w.Messages(theirs.TS)) > 0 {
		t.Errorf("got %+v with the replies %+v", theirs, w.Messages(theirs.TS))
	}
}

func TestSlackAnOlderCardCarriesOnWithoutTheHistoryScopes(t *testing.T) {
	w := newWorkspace(t)
	w.Change(func(w *slackfake.Workspace) { w.Scopes = []string{"chat:write"} })
	incident := w.Incident("a", 1)
	w.deliver(incident)
	w.worker.Stop()
	w.Strip("ops", "a", "destination", "memo.marker", "memo.seen")
	w.postTo(slackfake.ChannelID)
	w.resolve(incident)
	shows(t, w.messages("", 1)[0].Shown, "Recovered")
}

func TestSlackARelapseReachesTheChannelAndAMergeEndsASnoozeAloud(t *testing.T) {
	w := newWorkspace(t)
	first, second := w.Incident("a", 0), w.Incident("a", 0)
	w.deliver(first)
	w.resolve(first)
	second.ID = "again"
	w.deliver(second)
	card := w.messages("", 1)[0]
	if reply := w.messages(card.TS, 2)[1]; !reply.Broadcast || !strings.Contains(reply.Text, "is back") {
		t.Errorf("got %+v", reply)
	}
	_, err := w.AddSilence(schemas.Silence{Incident: "again", Author: "ops", Reason: "known", ExpiresAt: w.Clock.Now().Add(time.Hour)})
	w.Must(err)
	w.Reaches("ops", "again", schemas.DeliverySilenced)
	second.Record = new(second.Life())
	second.Record.Merges = 1
	w.deliver(second)
	shows(t, w.messages(card.TS, 3)[2].Text, "Another incident has joined")
}

func TestSlackARelapseUnderASilenceIsASilentEditUntilItEnds(t *testing.T) {
	w := newWorkspace(t)
	relapse := func(id string) *schemas.Incident {
		incident := w.Incident("a", 0)
		incident.ID = id
		w.Publish(incident)
		w.Reaches("ops", id, schemas.DeliverySilenced)
		shows(t, w.messages("", 1)[0].Shown, "Warning", "Incident "+id)
		return incident
	}
	first := w.Incident("a", 0)
	w.deliver(first)
	w.resolve(first)
	silence, err := w.AddSilence(schemas.Silence{When: "true", Author: "ops", Reason: "work", ExpiresAt: w.Clock.Now().Add(time.Hour)})
	w.Must(err)
	second := relapse("second")
	w.Clock.Step(time.Minute)
	w.Resolve(second)
	w.Rests("ops", "second", schemas.DeliveryDone)
	card := w.messages("", 1)[0]
	shows(t, card.Shown, "Recovered")
	third := relapse("third")
	w.messages(card.TS, 1)

	w.Must(w.EndSilence(silence.ID))
	w.Delivered("ops", third)
	if reply := w.messages(card.TS, 2)[1]; !reply.Broadcast || !strings.Contains(reply.Text, "is back, as incident third") {
		t.Errorf("got %+v", reply)
	}
}

func TestSlackARelapseThatNoRouteMatchesStillCorrectsTheCard(t *testing.T) {
	w := newWorkspace(t)
	w.worker.Stop()
	w.Start("receivers: {ops: {" + slackSettings(w.URL, slackfake.ChannelID) + `}}
routes: [{to: [ops], when: 'incident.severity == "critical"'}]`)
	first, second := w.Incident("a", 0), w.Incident("a", 0)
	first.Severity, second.ID = schemas.SeverityCritical, "again"
	w.deliver(first)
	w.resolve(first)
	w.Publish(second)
	w.Until("ops", "again", "decided", func(d schemas.Delivery) bool {
		return d.State == schemas.DeliveryDone || d.State == schemas.DeliveryUnrouted
	})
	shows(t, w.messages("", 1)[0].Shown, "Warning", "Incident again")

	// With no card to correct, the routes decide.
	w.Delete(w.messages("", 1)[0].TS)
	w.resolve(second)
	third := w.Incident("a", 0)
	third.ID = "third"
	w.Publish(third)
	if d := w.Until("ops", "third", "decided", func(d schemas.Delivery) bool {
		return d.State == schemas.DeliveryDone || d.State == schemas.DeliveryUnrouted
	}); d.State != schemas.DeliveryUnrouted {
		t.Errorf("got %+v", d)
	}
	w.messages("", 0)
}

// postUnanswered has Slack keep a card and answer with an error, as it then does to every call.
func (w *workspace) postUnanswered() (*schemas.Incident, slackfake.Message) {
	w.Change(func(w *slackfake.Workspace) { w.Answer = func(string) string { return "internal_error" } })
	incident := w.Incident("a", 1)
	w.Publish(incident)
	w.Reaches("ops", "a", schemas.DeliveryRetrying)
	return incident, w.messages("", 1)[0]
}

func TestSlackTheLookUpPagesPastChatterAndAnotherAppsMarker(t *testing.T) {
	w := newWorkspace(t)
	incident, card := w.postUnanswered()
	// These fill more pages than Slack gives in a row.
	for range 200 {
		w.Add(slackfake.Message{Channel: card.Channel, BotID: "B0OTHER", Metadata: card.Metadata})
	}
	w.Change(func(w *slackfake.Workspace) { w.Answer = nil })
	w.Delivered("ops", incident)
	if card = w.messages("", 201)[0]; card.Edits != 1 {
		t.Errorf("the card was edited %d times after it was found, want 1", card.Edits)
	}
}

func TestSlackALookUpThatHasToWaitEndsInOneCard(t *testing.T) {
	t.Parallel()
	for name, showsLate := range map[string]bool{"the post never arrived": false, "it shows on a page that has been read": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			incident, card := w.postUnanswered()
			w.Delete(card.TS)
			for range 200 {
				w.Add(slackfake.Message{Channel: card.Channel, BotID: "B0OTHER"})
			}
			var pages atomic.Int32
			w.Change(func(w *slackfake.Workspace) {
				w.Answer = func(method string) string {
					if method == "conversations.history" {
						pages.Add(1)
					}
					return ""
				}
			})
			if w.Until("ops", "a", "a page to be read", func(schemas.Delivery) bool { return pages.Load() > 0 }); showsLate {
				w.Add(slackfake.Message{Channel: card.Channel, BotID: card.BotID, Metadata: card.Metadata})
			}
			w.Delivered("ops", incident)
			shows(t, w.messages("", 201)[200].Shown, "Incident a")
		})
	}
}

func TestSlackEachBlockerHasItsCureAndLosesNothing(t *testing.T) {
	t.Parallel()
	channel := func(c *slackfake.Channel) func(*slackfake.Workspace) {
		return func(w *slackfake.Workspace) { w.Channels[slackfake.ChannelID] = c }
	}
	for code, test := range map[string]struct {
		cause func(*slackfake.Workspace)
		cure  string
	}{
		"channel_not_found": {channel(nil), "check the ID in channel"},
		"not_in_channel":    {channel(&slackfake.Channel{}), "/invite"},
		"is_archived":       {channel(&slackfake.Channel{Archived: true, Member: true}), "unarchive"},
		"missing_scope":     {func(w *slackfake.Workspace) { w.Scopes = w.Scopes[1:] }, "add chat:write"},
		"token_revoked":     {func(w *slackfake.Workspace) { w.Revoked = true }, "install the app again"},
	} {
		t.Run(code, func(t *testing.T) {
			w := newWorkspace(t)
			var scopes []string
			w.Change(func(w *slackfake.Workspace) { scopes = w.Scopes; test.cause(w) })
			incident := w.Incident("a", 1)
			w.Publish(incident)
			shows(t, w.Reaches("ops", "a", schemas.DeliveryBlocked).Reason, code, test.cure)
			if code != "is_archived" {
				shows(t, w.worker.Check(t.Context())[0].Problem, code, test.cure)
			}
			w.Change(func(w *slackfake.Workspace) {
				w.Channels[slackfake.ChannelID], w.Scopes, w.Revoked = &slackfake.Channel{Member: true}, scopes, false
			})
			w.Delivered("ops", incident)
			w.messages("", 1)
		})
	}
}

func TestSlackCheckFindsAMissingHistoryScope(t *testing.T) {
	w := newWorkspace(t)
	w.Change(func(w *slackfake.Workspace) { w.Scopes = []string{"chat:write"} })
	shows(t, w.worker.Check(t.Context())[0].Problem, "add channels:history")
}

func TestSlackAStormStaysWithinTheRates(t *testing.T) {
	w := newWorkspace(t)
	for i := range 40 {
		w.Publish(w.Incident(fmt.Sprint("n", i), 0))
	}
	var digest string
	for i := range 40 {
		d := w.Until("ops", fmt.Sprint("n", i), "announced or held", func(d schemas.Delivery) bool {
			return d.State == schemas.DeliveryDone || d.State == schemas.DeliveryHeld
		})
		digest = max(digest, d.Digest)
	}
	w.Until("ops", digest, "whole", func(d schemas.Delivery) bool {
		return d.State == schemas.DeliveryDone && strings.HasPrefix(d.Title, "30 more")
	})
	cards := w.messages("", 11)
	i := slices.IndexFunc(cards, func(m slackfake.Message) bool { return strings.Contains(m.Shown, receiver.DigestHelp) })
	if shows(t, cards[max(i, 0)].Shown, "30 more incidents", "5 more not shown"); w.Throttled() > 0 {
		t.Errorf("%d calls went past a rate limit", w.Throttled())
	}
}
