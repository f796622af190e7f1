package webhooks

import (
	"context"
	"maps"
	"slices"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/persistence/eventlog"
	stored "example.com/reeve/persistence/webhooks"
)

// newEvents is which kinds of event there have been in a range of the log. One query keeps it up to date for all
// webhooks, so one that wants none of them needs no query of its own.
type newEvents struct {
	after, until int64
	// newest is nil until the range has been begun.
	newest map[lifecycle.EventKind]int64
}

// extendTo lengthens the range, or begins it.
func (n *newEvents) extendTo(ctx context.Context, log *eventlog.Log, lastEvent int64) error {
	switch {
	case n.newest == nil || lastEvent < n.until:
		*n = newEvents{after: lastEvent, until: lastEvent, newest: map[lifecycle.EventKind]int64{}}
	case lastEvent > n.until:
		newest, err := log.NewestOfEachKind(ctx, n.until, lastEvent)
		if err != nil {
			return err
		}
		maps.Copy(n.newest, newest)
		n.until = lastEvent
	}
	return nil
}

// mayConcern is false if the webhook is sure to want no event from its position to the range's end.
func (n *newEvents) mayConcern(webhook *stored.Progress) bool {
	if webhook.Position < n.after {
		return true
	}
	if len(webhook.Kinds) == 0 {
		return webhook.Position < n.until
	}
	return slices.ContainsFunc(webhook.Kinds, func(kind lifecycle.EventKind) bool {
		return n.newest[kind] > webhook.Position
	})
}
