package peer

import (
	"context"
	"net/http/httptest"
	"testing"

	"example.com/reeve/actors"
	"example.com/reeve/actors/console"
)

// connections is more than any test needs.
const connections = 64

// silentConsoles keeps each terminal's request until its sender gives up, and answers any other.
type silentConsoles struct{ waiting chan struct{} }

func (s silentConsoles) Deliver(ctx context.Context, envelope *actors.Envelope) actors.Reply {
	if envelope.Kind == actors.KindConsole {
		s.waiting <- struct{}{}
		<-ctx.Done()
	}
	return actors.Reply{}
}

func TestAWaitingTerminalHoldsUpNoOtherEnvelope(t *testing.T) {
	const secret, fewestConnections = "the site's key", 3
	fleet := silentConsoles{waiting: make(chan struct{})}
	server := httptest.NewServer(NewHandler(fleet, secret))
	t.Cleanup(server.Close)
	client := NewClient(secret, fewestConnections)
	t.Cleanup(client.Close)
	go func() {
		read := &actors.Envelope{Kind: actors.KindConsole, Console: &console.Request{Operation: console.Read}}
		_, _ = client.Forward(t.Context(), server.URL, read) // It ends with the test.
	}()
	<-fleet.waiting
	if _, err := client.Forward(t.Context(), server.URL, &actors.Envelope{Kind: actors.KindTakeUp}); err != nil {
		t.Fatal(err)
	}
}
