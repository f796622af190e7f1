package api

import (
	"context"

	"example.com/reeve/api/auth"
	"example.com/reeve/api/eventfeed"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
)

// watchers is what the long-lived requests share: the event streams, and the waits for an instance.
type watchers struct {
	feed   *eventfeed.Feed
	budget *budget
	// tokens rechecks a token that may have ended while its request ran.
	tokens *auth.Authenticator
	// closing ends when the node shuts down.
	closing context.Context
}

// begin trades the call's share of the work budget for a share of the watchers' own, which is larger.
func (w *watchers) begin(c *call) error {
	c.releaseShares()
	c.watching = true
	return c.occupy(w.budget, 1)
}

func shuttingDown() *problem.Error {
	return problem.New(wire.CodeUnavailable, "this node is shutting down; ask again")
}
