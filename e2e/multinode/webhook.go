//go:build e2e

package multinode

import (
	"context"
	"reflect"

	"example.com/reeve/api/webhooks/webhooktest"
	"example.com/reeve/api/wire"
)

// Webhook is one for all kinds of event, with its receiver.
type Webhook struct {
	*webhooktest.Receiver
	site  *Site
	added wire.Webhook
}

// AddWebhook adds a webhook whose receiver verifies every request, and takes it until it is told otherwise.
func (s *Site) AddWebhook(name string) *Webhook {
	w := &Webhook{Receiver: webhooktest.NewReceiver(s.t), site: s}
	var err error
	w.added, err = Insist(s, "webhook "+name, func(ctx context.Context) (wire.Webhook, error) {
		return s.API.PutWebhook(ctx, name, wire.WebhookFields{URL: w.URL})
	})
	s.Must(err)
	w.Require(w.added.Secret)
	return w
}

// Audit waits for the events so far. Each must have been taken under one webhook-id, in order and as the stream has it.
func (w *Webhook) Audit() {
	s := w.site
	events := s.follow()()[w.added.Position:]
	if len(events) == 0 {
		s.t.Fatal("there has been no event to deliver")
	}
	if !s.Await("the webhook to catch up", func() bool {
		shown, err := s.API.Webhook(s.t.Context(), w.added.Name)
		return err == nil && shown.Position >= events[len(events)-1].ID
	}) {
		return
	}
	requests, messages := w.Requests(), w.Messages()
	if len(messages) < len(events) {
		s.t.Fatalf("the receiver has taken %d of %d events", len(messages), len(events))
	}
	for i, event := range events {
		if message := messages[i]; !reflect.DeepEqual(message.Data, event) {
			s.t.Fatalf("the receiver has taken %s in place of %+v", message.Body, event)
		} else if event.Kind == "failed" && (message.Failure == nil || len(message.Failure.WaysOut) == 0) {
			s.t.Errorf("a failure has no way out: %s", message.Body)
		}
	}
	s.t.Logf("the webhook has had %d events in %d requests", len(messages), len(requests))
}
