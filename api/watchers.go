package api

import (
	"context"

	"example.com/reeve/api/auth"
	"example.com/reeve/api/eventfeed"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
)

// watchers is what the long-lived requests share: the event streams, the waits for an instance, and the terminals.
type watchers struct {
	feed   *eventfeed.Feed
	tokens *auth.Authenticator
	// closing ends when the node shuts down.
	closing context.Context
}

// watchToken gives a context that ends when the caller's token does. The token stays watched until the request ends.
func (w *watchers) watchToken(ctx context.Context, c *call) (token context.Context, err error) {
	token, unwatch := w.tokens.Watch(&c.Caller)
	c.OnRelease(unwatch, w.feed.Watch())
	// The token may have ended since the gate saw it, and before it was watched.
	return token, w.tokens.Recheck(ctx, &c.Caller)
}

func shuttingDown() *problem.Error {
	return problem.New(wire.CodeUnavailable, "this node is shutting down; ask again")
}
