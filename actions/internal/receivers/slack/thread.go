package slack

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slack-go/slack"

	"github.com/unstick-dev/unstick/actions/internal/receiver"
	"github.com/unstick-dev/unstick/schemas"
)

// memo is what is stored of an incident's card.
type memo struct {
	// Channel and TS address the card. TS is "" while there is none.
	Channel string `json:"channel,omitempty"`
	TS      string `json:"ts,omitempty"`
	// Marker is the one that it was posted with, perhaps for an earlier incident. Seen is the connection over which it last showed it.
	Marker string `json:"marker,omitempty"`
	Seen   string `json:"seen,omitempty"`
	// Returned marks a card taken over from an earlier incident, until that has been said in its thread.
	Returned bool `json:"returned,omitempty"`
	// Lost counts the earlier cards, so that each has its own marker.
	Lost int `json:"lost,omitempty"`
	// Deleted means that a person removed the last card.
	Deleted bool `json:"deleted,omitempty"`
	// Proposals are the messages in the card's thread, by the id of the proposal that each shows.
	Proposals map[string]posted `json:"proposals,omitempty"`
	// Search is a look-up that Slack's rate limit has cut short.
	Search search `json:"search,omitzero"`
}

// errCardGone ends a delivery that has no thread left to write in.
var errCardGone = errors.New("the card is gone")

// thread is one delivery to an incident's card and replies.
type thread struct {
	*notifier
	d    *receiver.Delivery
	view receiver.View
	memo memo
	// frozen means that Slack would not let the card be edited.
	frozen bool
}

func (t *thread) deliver(ctx context.Context) error {
	if t.memo.TS == "" && t.memo.Lost == 0 && !t.d.Begun(t.cardKey()) {
		if err := t.inherit(); err != nil {
			return err
		}
	}
	if err := t.verify(ctx); err != nil {
		return err
	}
	// Editing comes first because it shows whether the card is still there: Slack puts a reply to a deleted one in the channel.
	// A remedy's progress alone leaves the card as it is, which spares Slack's allowance of edits.
	if !t.d.OnlyRemedies || len(t.d.Notes) > 0 || t.mayPost() {
		if err := t.edit(ctx); err != nil {
			return err
		}
	}
	if t.memo.TS == "" {
		if err := t.post(ctx); err != nil || t.memo.TS == "" {
			return err
		}
	}
	if err := t.showOffers(ctx); err != nil {
		return err
	}
	notes := t.d.Notes
	if t.memo.Returned && !t.d.Muted && !t.d.Incident.Resolved() {
		notes = append([]receiver.Note{t.d.Return()}, notes...)
	}
	for _, note := range notes {
		if note.Repeat && !t.frozen {
			continue
		}
		if err := t.reply(ctx, note); err != nil {
			return err
		}
	}
	t.memo.Returned = t.memo.Returned && t.d.Muted
	t.link(ctx)
	return nil
}

func (t *thread) cardKey() string { return fmt.Sprintf("card-%d", t.memo.Lost) }

// post makes the card, or finds the one that an earlier attempt made.
func (t *thread) post(ctx context.Context) error {
	var content slack.MsgOption
	// A card that a person deleted comes back only with news.
	if !t.d.Incident.Resolved() && !t.d.Muted && (!t.memo.Deleted || len(t.d.Notes) > 0) {
		content = t.card()
	}
	key, upToDate := t.cardKey(), false
	err := t.postOnce(ctx, key, t.channel, "", content, func(ts string, fresh bool) {
		t.memo = memo{Channel: t.channel, TS: ts, Marker: t.d.Marker(key), Seen: t.connection, Lost: t.memo.Lost}
		upToDate = fresh
	})
	if err != nil || upToDate {
		return err
	}
	return t.edit(ctx)
}

// postOnce posts in a parent's thread, or with "" in the channel. With no content it only settles an earlier attempt.
// It tells keep of the message, which is fresh unless it is an earlier attempt's.
func (t *thread) postOnce(ctx context.Context, key, channel, parent string, content slack.MsgOption, keep func(ts string, fresh bool)) error {
	marker := t.d.Marker(key)
	// A search for an earlier write of the same key says nothing of this one.
	if t.memo.Search.Marker == marker && !t.d.Begun(key) {
		t.memo.Search = search{}
	}
	write := receiver.Write{Key: key, Lag: lag, Find: func(since time.Time) (bool, error) {
		ts, err := t.lookUp(ctx, key, channel, parent, since)
		if ts != "" {
			keep(ts, false)
		}
		return ts != "", err
	}}
	if content == nil {
		return t.d.Once(write)
	}
	// Every new message has a marker to find it by, and no previews of links.
	metadata := slack.SlackMetadata{EventType: eventType, EventPayload: map[string]any{markerField: marker}}
	options := []slack.MsgOption{content, slack.MsgOptionMetadata(metadata), slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl()}
	if parent != "" {
		options = append(options, slack.MsgOptionTS(parent))
	}
	write.Do = func() error {
		_, ts, err := t.api.PostMessageContext(ctx, channel, options...)
		if err == nil {
			keep(ts, true)
		}
		return explain(err, channel)
	}
	return t.d.Once(write)
}

// edit brings the card up to date, if there is one, and forgets one that is gone.
func (t *thread) edit(ctx context.Context) error {
	// A late word on a remedy must not put this incident's ending on the card of its return.
	if t.memo.TS == "" || t.d.Superseded {
		return nil
	}
	_, _, _, err := t.api.UpdateMessageContext(ctx, t.memo.Channel, t.memo.TS, t.card())
	code := code(err)
	switch frozen := code == "edit_window_closed" || code == "cant_update_message"; {
	case code == "message_not_found":
		t.deleted()
	case t.shutOut(code), frozen && t.memo.Returned:
		t.abandon()
	case frozen:
		t.log.Warn("Slack does not let the card be edited; its replies are also sent to the channel", "incident", t.view.ID, "error", code)
		t.frozen = true
	default:
		return explain(err, t.memo.Channel)
	}
	return nil
}

func (t *thread) reply(ctx context.Context, note receiver.Note) error {
	words := escape(note.Text)
	if survivor := t.view.Survivor.URL; survivor != "" {
		words += " <" + escape(survivor) + "|Go to its card>"
	}
	options := []slack.MsgOption{slack.MsgOptionText(words, false), slack.MsgOptionParse(false)}
	// An edit notifies nobody, and the card may be far up the channel.
	if t.frozen || note.Kind == receiver.NoteReturned || note.Kind == receiver.NoteCause {
		options = append(options, slack.MsgOptionBroadcast())
	}
	return t.postOnce(ctx, note.Key, t.memo.Channel, t.memo.TS, slack.MsgOptionCompose(options...), func(string, bool) {})
}

// link notes the card's address. A failure is not worth holding up news for, and the next delivery asks again.
func (t *thread) link(ctx context.Context) {
	if t.d.Link.URL != "" {
		return
	}
	if address, err := t.api.GetPermalinkContext(ctx, &slack.PermalinkParameters{Channel: t.memo.Channel, Ts: t.memo.TS}); err == nil {
		t.d.Link = schemas.Link{Label: "Slack", URL: address}
	}
}

func (t *thread) card() slack.MsgOption {
	c := newCard(t.view, t.d.Incident.Reason)
	c.blocks = append(c.blocks, handling(t.d, t.interactive())...)
	return c.option()
}

func (c card) option() slack.MsgOption {
	// An edit would otherwise parse the text as a person's client does.
	return slack.MsgOptionCompose(slack.MsgOptionText(c.notification, false), slack.MsgOptionBlocks(c.blocks...), slack.MsgOptionParse(false))
}
