package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/unstick-dev/unstick/actions/internal/receiver"
	"github.com/unstick-dev/unstick/schemas"
)

func (r *notifier) Inherits(previous *receiver.Previous, _ time.Time) bool {
	_, inherits := r.inheritance(previous)
	return inherits
}

func (r *notifier) inheritance(previous *receiver.Previous) (earlier memo, ok bool) {
	if previous == nil || json.Unmarshal(previous.Memo, &earlier) != nil {
		return earlier, false
	}
	return earlier, earlier.Marker != "" && earlier.Channel == r.channel
}

// inherit takes over the card of a trouble that has soon come back. That is stored first, or after a crash nothing would end the card.
func (t *thread) inherit() error {
	earlier, ok := t.inheritance(t.d.Previous)
	if !ok || t.d.Flap.Count == 0 {
		return nil
	}
	t.memo = memo{Channel: earlier.Channel, TS: earlier.TS, Marker: earlier.Marker, Seen: earlier.Seen, Returned: true}
	t.d.Link = t.d.Previous.Link
	return t.d.Save()
}

// verify forgets a card that does not have its marker. Nobody can change a message's
// metadata, and a workspace never reuses a ts, so one look holds until the address or the token changes.
func (t *thread) verify(ctx context.Context) error {
	if t.memo.TS == "" || t.memo.Seen == t.connection {
		return nil
	}
	marker := cmp.Or(t.memo.Marker, t.d.Marker(t.cardKey()))
	messages, _, _, err := t.api.GetConversationRepliesContext(ctx, &slack.GetConversationRepliesParameters{
		ChannelID: t.memo.Channel, Timestamp: t.memo.TS, Limit: 1, IncludeAllMetadata: true,
	})
	// A deleted message that had replies leaves a tombstone.
	at := slices.IndexFunc(messages, func(m slack.Message) bool { return m.Timestamp == t.memo.TS && m.SubType != "tombstone" })
	switch code := code(err); {
	case at >= 0 && hasMarker(messages[at], marker), code == "missing_scope" && t.sameAddress(ctx):
		t.memo.Marker, t.memo.Seen = marker, t.connection
	case at >= 0, code == "thread_not_found" && t.d.Moved, t.shutOut(code):
		t.abandon()
	case err == nil, code == "thread_not_found":
		t.deleted()
	default:
		return explain(err, t.memo.Channel)
	}
	return nil
}

// sameAddress stands in for the marker where the bot may not read. A permalink names the workspace, the channel and the message.
func (t *thread) sameAddress(ctx context.Context) bool {
	address, err := t.api.GetPermalinkContext(ctx, &slack.PermalinkParameters{Channel: t.memo.Channel, Ts: t.memo.TS})
	// The query changes once the message has replies.
	return err == nil && withoutQuery(address) == withoutQuery(t.d.Link.URL)
}

func withoutQuery(address string) string {
	address, _, _ = strings.Cut(address, "?")
	return address
}

// shutOut reports whether the card's channel cannot be used, and the settings name another, which is the cure for that.
func (t *thread) shutOut(code string) bool {
	return channelCure(code) != "" && t.memo.Channel != t.channel
}

func (t *thread) abandon() {
	if !t.memo.Returned {
		t.d.Abandon(receiver.Redirected)
	}
	t.forget(false)
}

func (t *thread) deleted() {
	t.log.Info("the card was deleted; it is posted again with the incident's next news", "incident", t.view.ID)
	t.forget(!t.memo.Returned)
}

func (t *thread) forget(deleted bool) {
	t.memo, t.d.Link = memo{Lost: t.memo.Lost + 1, Deleted: deleted}, schemas.Link{}
}

const (
	// eventType has no dot: Slack would post the message and drop its metadata.
	eventType   = "unstick_message_v1"
	markerField = "marker"
	// lag is how long a post that got no answer may take to show in the history.
	lag = 30 * time.Second
	// Slack may give far fewer than a page asks for.
	pageSize, maxPages = 999, 20
)

// search is how far a look-up has come.
type search struct {
	Marker string `json:"marker"`
	Cursor string `json:"cursor"`
	Pages  int    `json:"pages"`
}

// lookUp keeps its place when Slack says to wait, or one that takes more calls than Slack allows in a row would start again for ever.
func (t *thread) lookUp(ctx context.Context, key, channel, parent string, since time.Time) (string, error) {
	at := search{Marker: t.d.Marker(key)}
	if t.memo.Search.Marker == at.Marker {
		at = t.memo.Search
	}
	ts, err := t.find(ctx, channel, parent, since, &at)
	// Until the lag is over, the message may still turn up on a page that has been read.
	settled := t.d.Now.Sub(t.d.Journal.Writes[key].Last) >= lag
	if t.memo.Search = (search{}); err != nil && receiver.AsFailure(err).Kind == receiver.Throttle && settled {
		t.memo.Search = at
	}
	return ts, err
}

// find gives the ts of the bot's message with a marker, or "". It looks in the parent's thread, or else in the channel.
func (r *notifier) find(ctx context.Context, channel, parent string, since time.Time, at *search) (string, error) {
	// Any app in the channel can read a marker, and post it.
	bot, err := r.api.AuthTestContext(ctx)
	if err != nil {
		return "", explain(err, channel)
	}
	for ; at.Pages < maxPages; at.Pages++ {
		messages, next, err := r.page(ctx, channel, parent, strconv.FormatInt(since.Unix(), 10), at.Cursor)
		if err != nil && code(err) != "thread_not_found" {
			return "", explain(err, channel)
		}
		for _, m := range messages {
			if m.BotID == bot.BotID && hasMarker(m, at.Marker) {
				return m.Timestamp, nil
			}
		}
		if at.Cursor = next; next == "" {
			return "", nil
		}
	}
	r.log.Warn("the channel is too busy to search for a message that may have arrived; it may be posted twice", "channel", channel)
	return "", nil
}

func hasMarker(m slack.Message, marker string) bool {
	return m.Metadata.EventType == eventType && m.Metadata.EventPayload[markerField] == marker
}

func (r *notifier) page(ctx context.Context, channel, parent, oldest, cursor string) (messages []slack.Message, next string, err error) {
	if parent != "" {
		messages, _, next, err = r.api.GetConversationRepliesContext(ctx, &slack.GetConversationRepliesParameters{
			ChannelID: channel, Timestamp: parent, Oldest: oldest, Cursor: cursor, Limit: pageSize, IncludeAllMetadata: true,
		})
		return messages, next, err
	}
	history, err := r.api.GetConversationHistoryContext(ctx, &slack.GetConversationHistoryParameters{
		ChannelID: channel, Oldest: oldest, Cursor: cursor, Limit: pageSize, IncludeAllMetadata: true,
	})
	if err != nil {
		return nil, "", err
	}
	return history.Messages, history.ResponseMetaData.NextCursor, nil
}
