// Package slack keeps one card and its thread for each incident.
package slack

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/websocket"
	"github.com/slack-go/slack"

	"github.com/unstick-dev/unstick/actions/internal/receiver"
)

// Type stays under Slack's 50 edits a minute, which is tighter than its one post a second.
func Type() receiver.Type {
	return receiver.Type{New: newReceiver, ShowsLinks: true, ShowsLogs: true, Converses: true, Recalls: true, Preview: preview, Pacing: receiver.ForPeople(45)}
}

type settings struct {
	// URL is the base of the API. Default: `https://slack.com/api`.
	URL string `json:"url,omitempty"`
	// Channel is the channel's ID, not its name. That of a direct message with the app starts with D, and needs the scope `im:history`.
	Channel string `json:"channel"`
	// BotToken is required, and starts with `xoxb-`.
	BotToken receiver.Secret `json:"botToken,omitempty"`
	// AppToken turns on buttons and `/unstick` over Socket Mode.
	AppToken receiver.Secret `json:"appToken,omitempty"`
	// SigningSecret turns them on over signed requests instead.
	SigningSecret receiver.Secret `json:"signingSecret,omitempty"`
}

var (
	channelID = regexp.MustCompile(`^[CGD][A-Z0-9]+$`)
	// credential matches the start of each kind of token, and of an incoming webhook's address.
	credential = regexp.MustCompile(`^(xox[a-z][-.]|xapp-|https?://)`)
	oneWord    = regexp.MustCompile(`^[!-~]*$`)
)

func (s settings) validate(setup *receiver.Setup) {
	// Slack would take a name for a post, but not for the look-up after a lost reply.
	if !channelID.MatchString(s.Channel) {
		setup.Problem("channel", "is not a channel's ID", "copy the ID, like C0123ABCD, from the bottom of the channel's details in Slack")
	}
	setup.Require("botToken", s.BotToken)
	setup.NotEmpty("appToken", s.AppToken)
	setup.NotEmpty("signingSecret", s.SigningSecret)
	checkKind(setup, "botToken", s.BotToken, "xoxb-", "use the Bot User OAuth Token, which starts with xoxb-")
	checkKind(setup, "appToken", s.AppToken, "xapp-", "use an app-level token, which starts with xapp-")
	checkKind(setup, "signingSecret", s.SigningSecret, "", "use the Signing Secret from the app's Basic Information")
	if s.AppToken != "" && s.SigningSecret != "" {
		setup.Problem("signingSecret", "cannot be given with appToken", "keep one of the two")
	}
}

// checkKind catches one of an app's several secrets pasted in the place of another.
func checkKind(setup *receiver.Setup, key string, secret receiver.Secret, prefix, cure string) {
	if found := credential.FindString(string(secret)); found != "" && found != prefix {
		setup.Problem(key, "is another kind of credential", cure)
	} else if !oneWord.MatchString(string(secret)) {
		setup.Problem(key, "holds a space or a character that Slack never puts in one", cure)
	}
}

type notifier struct {
	api     *slack.Client
	channel string
	teams   []string
	log     *slog.Logger
	redact  func(string) string
	// connection stands for the address and the token.
	connection string
	// console is for the cards that answer a command.
	console string

	appToken, signingSecret receiver.Secret
	dialer                  *websocket.Dialer
	// cleartext means that the API's own address is http.
	cleartext bool
}

// interactive reports whether a click can come back.
func (r *notifier) interactive() bool { return r.appToken != "" || r.signingSecret != "" }

func newReceiver(setup *receiver.Setup) receiver.Receiver {
	s := settings{URL: slack.APIURL}
	setup.Decode(&s)
	s.validate(setup)
	base := setup.URL("url", s.URL)
	setup.WritesTo(base, s.Channel)
	header := http.Header{}
	if oneWord.MatchString(string(s.BotToken)) {
		header.Set("Authorization", "Bearer "+string(s.BotToken))
	}
	client := setup.Client(receiver.API{Base: base, Header: header, Classify: notSlack, Cures: map[int]string{
		http.StatusUnauthorized: newToken,
		http.StatusNotFound:     checkURL,
	}})
	api := slack.New(string(s.BotToken), slack.OptionHTTPClient(client), slack.OptionAppLevelToken(string(s.AppToken)),
		slack.OptionAPIURL(strings.TrimSuffix(base.String(), "/")+"/"))
	transport := setup.Transport()
	dialer := &websocket.Dialer{Proxy: transport.Proxy, HandshakeTimeout: 10 * time.Second}
	if secure := transport.TLSClientConfig; secure != nil {
		// The rest of it offers HTTP/2, which a WebSocket cannot use.
		dialer.TLSClientConfig = &tls.Config{RootCAs: secure.RootCAs, MinVersion: tls.VersionTLS12}
	}
	return &notifier{
		api: api, channel: s.Channel, teams: setup.Teams(), log: setup.Log, redact: setup.Redact, console: setup.Console(), connection: receiver.Stamp([]string{s.URL, string(s.BotToken)}),
		appToken: s.AppToken, signingSecret: s.SigningSecret, dialer: dialer, cleartext: base.Scheme == "http",
	}
}

func (r *notifier) Deliver(ctx context.Context, d *receiver.Delivery) error {
	t := &thread{notifier: r, d: d, view: d.View()}
	if err := d.Memo(&t.memo); err != nil {
		return err
	}
	if err := t.deliver(ctx); !errors.Is(err, errCardGone) {
		return err
	}
	return nil
}

// Check tries the token, its scopes, and the look-up that follows a lost reply.
func (r *notifier) Check(ctx context.Context) error {
	bot, err := r.api.AuthTestContext(ctx)
	if err != nil {
		return explain(err, r.channel)
	}
	scopes := strings.ReplaceAll(bot.Header.Get("X-OAuth-Scopes"), " ", "")
	if scopes != "" && !slices.Contains(strings.Split(scopes, ","), "chat:write") {
		return missingScope("chat:write")
	}
	_, err = r.api.GetConversationHistoryContext(ctx, &slack.GetConversationHistoryParameters{ChannelID: r.channel, Limit: 1})
	if err == nil && r.appToken != "" {
		_, err = r.socketAddress(ctx)
	}
	return explain(err, r.channel)
}
