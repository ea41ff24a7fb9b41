package actions_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unstick-dev/unstick/actions"
	"github.com/unstick-dev/unstick/actions/internal/receivertest"
	"github.com/unstick-dev/unstick/internal/testkit/await"
	"github.com/unstick-dev/unstick/schemas"
)

func TestADeliveryGoesOnWithoutItsLog(t *testing.T) {
	t.Parallel()
	r, cards := receivertest.New(t), make(chan string, 10)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		card, _ := io.ReadAll(request.Body)
		cards <- string(card)
		w.WriteHeader(http.StatusAccepted)
	}))
	t.Cleanup(service.Close)
	r.Start(fmt.Sprintf("receivers: {chat: {type: teams, url: %q, settle: 0s, maxPerMinute: 0}}\nlogs: {receivers: [chat]}", service.URL))
	deliver := func(id string, wantLog bool) {
		t.Helper()
		r.Publish(r.Crashing(id))
		if card := await.Next(t, "the card", cards); !strings.Contains(card, "node-"+id) || strings.Contains(card, "it broke") != wantLog {
			t.Fatalf("want incident %s, with a log: %v; got %s", id, wantLog, card)
		}
	}
	deliver("no-collector", false)

	var asked atomic.Int64
	r.ServeLogs(func(ctx context.Context, _ schemas.Log) *schemas.LogTail {
		if asked.Add(1) == 1 {
			<-ctx.Done()
		}
		return &schemas.LogTail{Lines: []string{"it broke"}}
	})
	deliver("hangs", false)
	if deliver("not-asked", false); asked.Load() != 1 {
		t.Errorf("a collector that hangs was asked %d times", asked.Load())
	}
	r.Clock.Step(time.Minute)
	deliver("answers", true)
}

func TestMistakesInTheLogSettings(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]string{
		"receivers: [hok]":     `logs.receivers[0]: there is no receiver "hok"`,
		"receivers: [hook]":    "never hold logs",
		"namespaces: [team-*]": "logs.namespaces[0] is not the name of a namespace",
	} {
		file, err := receivertest.Load(t, "receivers: {hook: {type: webhook, url: 'https://hook.example'}}\nlogs: {"+settings+"}")
		if err == nil {
			_, err = actions.New(actions.Options{Config: file})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", settings, err, want)
		}
	}
}

func TestATeamIsShownOnlyItsOwnLogs(t *testing.T) {
	t.Parallel()
	r, cards := receivertest.New(t), make(chan [2]string, 10)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		card, _ := io.ReadAll(request.Body)
		cards <- [2]string{path.Base(request.URL.Path), string(card)}
		w.WriteHeader(http.StatusAccepted)
	}))
	t.Cleanup(service.Close)
	r.ServeLogs(func(_ context.Context, log schemas.Log) *schemas.LogTail {
		return &schemas.LogTail{Lines: []string{"said by " + log.Pod.Name}}
	})
	r.Start(fmt.Sprintf(`teams: {keys: [team], fallback: ops, settings: {pay: {}, shop: {}}}
receivers: {chat: {type: teams, url: "%s/{{ team.name }}", settle: 0s, maxPerMinute: 0}}
logs: {receivers: [chat]}`, service.URL))
	incident := r.Crashing("a")
	incident.Teams = []string{"ops", "pay", "shop"}
	for n, team := range incident.Teams {
		incident.Findings[n].Team = team
	}
	r.Publish(incident)
	for range incident.Teams {
		card := await.Next(t, "a card", cards)
		for team, line := range map[string]string{"pay": "said by web-0", "shop": "said by web-1"} {
			if strings.Contains(card[1], line) != (team == card[0]) || !strings.Contains(card[1], "Team: ops.") {
				t.Errorf("%s got %s", card[0], card[1])
			}
		}
	}
}
