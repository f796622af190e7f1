package peer

import (
	"context"

	"example.com/reeve/actors"
)

// BoundedClient is a [Client] that keeps within a number of connections to all nodes together.
type BoundedClient struct {
	*Client
	// A terminal keeps a connection busy while it waits for output, so terminals have places of their own.
	sending, terminals chan struct{}
}

// NewBoundedClient lets half of the connections carry envelopes, a quarter those of terminals, and a quarter be idle.
func NewBoundedClient(secretKey string, maxConnections int) *BoundedClient {
	quarter := max(maxConnections/4, 1)
	c := &BoundedClient{
		Client: NewClient(secretKey), sending: make(chan struct{}, maxConnections/2), terminals: make(chan struct{}, quarter),
	}
	c.transport.MaxIdleConns = quarter
	return c
}

// Forward waits for a connection, and is then [Client.Forward].
func (c *BoundedClient) Forward(ctx context.Context, nodeURL string, envelope *actors.Envelope) (actors.Reply, error) {
	places := c.sending
	if envelope.Kind == actors.KindConsole {
		places = c.terminals
	}
	select {
	case places <- struct{}{}:
		defer func() { <-places }()
		return c.Client.Forward(ctx, nodeURL, envelope)
	case <-ctx.Done():
		return actors.Reply{}, actors.ErrOverloaded
	}
}
