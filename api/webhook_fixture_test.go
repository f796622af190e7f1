package api

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"example.com/reeve/api/webhooks/webhooktest"
	"example.com/reeve/api/wire"
)

// hook is a webhook with a receiver of its own.
type hook struct {
	*webhooktest.Receiver
	site         *site
	name, secret string
}

// hook gives the URL a path and a query with the word hush, which must show nowhere.
func (s *site) hook(name string, kinds ...string) *hook {
	h := &hook{Receiver: webhooktest.NewReceiver(s.t), site: s, name: name}
	h.secret = h.put(kinds...).Secret
	return h
}

func (h *hook) put(kinds ...string) wire.Webhook {
	fields := wire.WebhookFields{URL: h.URL + "/hush?key=hush", Kinds: kinds}
	return must(h.site.admin.PutWebhook(h.site.t.Context(), h.name, fields))(h.site.t)
}

func (h *hook) read() wire.Webhook {
	return must(h.site.admin.Webhook(h.site.t.Context(), h.name))(h.site.t)
}

func (h *hook) await(what string, condition func(wire.Webhook) bool) (shown wire.Webhook) {
	h.site.t.Helper()
	eventually(h.site.t, "webhook "+h.name+" "+what, func() bool {
		shown = h.read()
		return condition(shown)
	})
	return shown
}

func (h *hook) awaitState(state wire.WebhookState) wire.Webhook {
	h.site.t.Helper()
	return h.await("to be "+string(state), func(w wire.Webhook) bool { return w.State == state })
}

func (h *hook) awaitRequests(count int) {
	h.site.t.Helper()
	eventually(h.site.t, "requests to "+h.name, func() bool { return len(h.Requests()) >= count })
}

// caughtUp waits until nothing is left to send, and gives the messages, each verified.
func (h *hook) caughtUp() []webhooktest.Request {
	h.site.t.Helper()
	h.await("to catch up", func(w wire.Webhook) bool {
		return w.State == wire.WebhookActive && w.Pending == 0 && w.LagSeconds == 0 && (w.Gap == nil || w.GapToldAt != nil)
	})
	messages := h.Messages()
	for _, message := range messages {
		check(h.site.t, message.Verify(h.secret))
	}
	return messages
}

// expect takes an event's subject without its kind, or the type of another message.
func (h *hook) expect(want ...string) {
	h.site.t.Helper()
	got := each(h.caughtUp(), func(message webhooktest.Request) string {
		if _, name, isEvent := strings.Cut(message.Data.Subject, ":"); isEvent {
			return name
		}
		return message.Type
	})
	if !slices.Equal(got, orEmpty(want)) {
		h.site.t.Fatalf("webhook %s has got %v, want %v", h.name, got, want)
	}
}

// busy asks for an hour's pause.
func busy(header http.Header, _ *http.Request, _ *webhooktest.Request) int {
	header.Set("Retry-After", "3600")
	return http.StatusTooManyRequests
}

var taking = webhooktest.Status(http.StatusOK)

// storeImages makes an event of the kind image-stored for each name.
func (s *site) storeImages(names ...string) {
	for _, name := range names {
		must(s.admin.Images("").Put(s.t.Context(), name, someImage))(s.t)
	}
}

// addProgressEvents stands for a busy fleet.
func (s *site) addProgressEvents(count int) (last int64) {
	return int64(s.count(`
		WITH clock AS (UPDATE event_clock SET last_id = last_id + $1 RETURNING last_id),
		added AS (
			INSERT INTO events
			SELECT generate_series(last_id - $1 + 1, last_id), now(), 'h', 'progress', '', '', '', '', '', '', '', '', '', '', ''
			FROM clock)
		SELECT last_id FROM clock`, count))
}

// gauge gives -1 if there is no such series.
func (n *node) gauge(series string) float64 {
	_, rest, found := strings.Cut(n.send("", http.MethodGet, "/metrics", "").body, "\n"+series+" ")
	if !found {
		return -1
	}
	value, _, _ := strings.Cut(rest, "\n")
	return must(strconv.ParseFloat(value, 64))(n.t)
}
