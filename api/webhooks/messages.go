package webhooks

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"time"

	"example.com/reeve/api/wire"
	stored "example.com/reeve/persistence/webhooks"
)

// Message is one request's webhook-id and body. The scheme allows no full stop in an id.
type Message struct {
	ID   string
	Body []byte
}

func newMessage[Data wire.Event | wire.WebhookGap | wire.WebhookTest](
	id string, body wire.WebhookMessage[Data],
) Message {
	encoded, _ := json.Marshal(body) // These types hold nothing without a JSON form.
	return Message{ID: id, Body: encoded}
}

// EventMessage has the event's time in its id, because a restored database gives the same numbers to other events. An
// event from before the backup keeps its id, so a receiver still knows it for a repeat. The failure may be nil.
func EventMessage(event wire.Event, failure *wire.WebhookFailure) Message {
	return newMessage(fmt.Sprintf("evt_%d_%d", event.ID, event.Time.UnixMicro()),
		wire.WebhookMessage[wire.Event]{Type: event.Kind, Timestamp: event.Time, Data: event, Failure: failure})
}

// TestMessage says who has asked for it.
func TestMessage(webhook, by string) Message {
	return newMessage("test_"+rand.Text(), wire.WebhookMessage[wire.WebhookTest]{
		Type: wire.WebhookTestType, Timestamp: time.Now().UTC(),
		Data: wire.WebhookTest{Webhook: webhook, By: by, Message: "this is a test, and nothing has happened"},
	})
}

func gapMessage(gap *stored.Gap, timeline int64) Message {
	return newMessage(fmt.Sprintf("gap_%d_%d_%d", timeline, gap.After, gap.Until), wire.WebhookMessage[wire.WebhookGap]{
		Type: wire.WebhookGapType, Timestamp: time.Now().UTC(), Data: ShowGap(gap),
	})
}

// ShowGap puts a gap into words.
func ShowGap(gap *stored.Gap) wire.WebhookGap {
	const advice = "; read the hosts and instances again"
	if gap.HistoryLost {
		return wire.WebhookGap{Reason: wire.GapHistoryLost, After: gap.After, Message: fmt.Sprintf(
			"the database was restored or has lost changes, so what was sent after event %d may no longer hold%s",
			gap.After, advice)}
	}
	return wire.WebhookGap{Reason: wire.GapRetention, After: gap.After, Until: gap.Until, Message: fmt.Sprintf(
		"events after %d and up to %d passed event_retention before they were delivered%s", gap.After, gap.Until, advice)}
}
