package receivers_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/cloudevents/sdk-go/v2/event"
	"k8s.io/utils/clock"

	"github.com/unstick-dev/unstick/actions/internal/receivertest"
	"github.com/unstick-dev/unstick/internal/outline"
	"github.com/unstick-dev/unstick/schemas"
)

const (
	signingKey = "the-signing-key"
	bearer     = "the-bearer-token"
	secretPath = "/hooks/the-secret-path"
)

// consumer does what the docs ask of one: it checks the signature, and drops an event whose id it has seen.
type consumer struct {
	t   *testing.T
	now clock.PassiveClock

	mu        sync.Mutex
	seen      map[string]bool
	incidents []string
	items     []receivertest.Item
}

func (c *consumer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	body, _ := io.ReadAll(r.Body)
	mac := hmac.New(sha256.New, []byte(signingKey))
	fmt.Fprintf(mac, "%s.%s", r.Header.Get("Unstick-Timestamp"), body)
	sent, _ := strconv.ParseInt(r.Header.Get("Unstick-Timestamp"), 10, 64)
	if r.Header.Get("Unstick-Signature") != fmt.Sprintf("sha256=%x", mac.Sum(nil)) || c.now.Now().Unix()-sent > 300 {
		c.t.Error("the signature is wrong or stale")
	}
	if r.URL.Path != secretPath || r.Header.Get("Authorization") != "Bearer "+bearer || r.Header.Get("X-Team") != "ops" || r.Header.Get("Content-Type") != event.ApplicationCloudEventsJSON {
		c.t.Errorf("the request is to %s with %v", r.URL, r.Header)
	}
	var e event.Event
	var incident schemas.Incident
	if e.UnmarshalJSON(body) != nil || e.Validate() != nil || e.DataAs(&incident) != nil || e.Source() != "/clusters/prod" {
		c.t.Errorf("not an incident's CloudEvent: %s", body)
	}
	c.take(e, incident)
}

func (c *consumer) take(e event.Event, incident schemas.Incident) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.seen[e.ID()] {
		return
	}
	c.seen[e.ID()] = true
	// Text is data here, which JSON escapes.
	item := receivertest.Item{Text: fmt.Sprintf("%+q", fmt.Sprint(incident, outline.ImpactLine(incident.Impact, 2))), Open: e.Type() != schemas.EventIncidentResolved}
	item.Page, _ = e.Extensions()["consoleurl"].(string)
	if e.Type() == schemas.EventIncidentOpened {
		c.incidents, c.items = append(c.incidents, incident.ID), append(c.items, item)
	} else if i := slices.Index(c.incidents, incident.ID); i >= 0 {
		c.items[i] = item
	} else {
		c.t.Errorf("%s came before opened", e.Type())
	}
}

func TestWebhookConformance(t *testing.T) {
	receivertest.Run(t, func(t *testing.T, now clock.PassiveClock) receivertest.Service {
		c := &consumer{t: t, now: now, seen: map[string]bool{}}
		server := httptest.NewServer(c)
		t.Cleanup(server.Close)
		return receivertest.Service{
			URL: server.URL + secretPath, Secrets: []string{signingKey, bearer, secretPath},
			Settings: func(url string) string {
				return fmt.Sprintf("type: webhook, url: %q, secret: %s, bearerToken: %s, headers: {x-team: ops}", url, signingKey, bearer)
			},
			Items: func() []receivertest.Item {
				c.mu.Lock()
				defer c.mu.Unlock()
				return slices.Clone(c.items)
			},
		}
	})
}
