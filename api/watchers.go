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
	feed *eventfeed.Feed
	// tokens rechecks a token that may have ended while its request ran.
	tokens *auth.Authenticator
	// closing ends when the node shuts down.
	closing context.Context
}

func shuttingDown() *problem.Error {
	return problem.New(wire.CodeUnavailable, "this node is shutting down; ask again")
}
