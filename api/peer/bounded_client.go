package peer

import (
	"context"

	"example.com/reeve/actors"
)

// BoundedClient is a [Client] that keeps within a number of connections to all nodes together.
type BoundedClient struct {
	*Client
	sending chan struct{}
}

// NewBoundedClient lets half of the connections carry envelopes, and half be idle.
func NewBoundedClient(secretKey string, maxConnections int) *BoundedClient {
	c := &BoundedClient{Client: NewClient(secretKey), sending: make(chan struct{}, maxConnections/2)}
	c.transport.MaxIdleConns = maxConnections / 2
	return c
}

// Forward waits for a connection, and is then [Client.Forward].
func (c *BoundedClient) Forward(ctx context.Context, nodeURL string, envelope *actors.Envelope) (actors.Reply, error) {
	select {
	case c.sending <- struct{}{}:
		defer func() { <-c.sending }()
		return c.Client.Forward(ctx, nodeURL, envelope)
	case <-ctx.Done():
		return actors.Reply{}, actors.ErrOverloaded
	}
}
