package api

import (
	"context"
	"fmt"
	"runtime/debug"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/auth"
	"example.com/reeve/api/webhooks"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/eventlog"
)

// webhookMessage has an event as an operator is shown it.
func (s *service) webhookMessage(ctx context.Context, event *eventlog.Event) (webhooks.Message, error) {
	shown := showEvent(&auth.Caller{}, event)
	if event.Kind != lifecycle.EventFailed || event.Data == nil {
		return webhooks.EventMessage(shown, nil), nil
	}
	failure, err := s.explainFailure(ctx, lifecycle.PastFailure{
		Host: event.Host, Cause: event.Data.Cause, Reason: event.Data.Reason, InstanceID: event.InstanceID,
	})
	return webhooks.EventMessage(shown, failure), err
}

// explainFailure reads the host from the database, because its actor may be on a node that does not answer.
func (s *service) explainFailure(ctx context.Context, past lifecycle.PastFailure) (*wire.WebhookFailure, error) {
	record, err := s.store.Host(ctx, past.Host)
	// A host that is gone, or whose row cannot be read, must not hold up the events behind its own.
	if err != nil && (ctx.Err() != nil || persistence.IsOutage(err)) {
		return nil, err
	}
	failure := &wire.WebhookFailure{
		Host: past.Host, Cause: string(past.Cause), Reason: string(past.Reason),
		StillFailed: err == nil && past.StandsOn(&record.Host),
	}
	host, env := record.Host, s.fleet.Env()
	if !failure.StillFailed {
		host, env.Paused = past.TypicalHost(), false
	}
	failure.WaysOut = showWaysOut(&host, s.waysOut(host, env))
	return failure, nil
}

// waysOut runs the rules outside an actor, and so without a supervisor to keep a panic to one host.
func (s *service) waysOut(host lifecycle.Host, env lifecycle.Env) []lifecycle.WayOut {
	defer func() {
		if reason := recover(); reason != nil {
			s.log.Error("the rules panicked, so a webhook's message has no ways out", "host", host.Name,
				"panic", fmt.Sprint(reason), "stack", string(debug.Stack()))
		}
	}()
	return lifecycle.WaysOut(host, env)
}
