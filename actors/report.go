package actors

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"

	"example.com/reeve/actors/lifecycle"
)

// reporter logs and counts what the actors have committed.
type reporter struct {
	log     *slog.Logger
	metrics *metrics
}

// report logs and counts events once they are committed.
func (r *reporter) report(host, by string, events []lifecycle.Event) {
	for i := range events {
		event := &events[i]
		r.count(host, event)
		level := levelOf(event.Kind)
		if !r.log.Enabled(context.Background(), level) {
			continue
		}
		attributes := []slog.Attr{slog.String("host", host), slog.String("event", string(event.Kind))}
		for _, optional := range []slog.Attr{
			slog.String("instance", event.InstanceID), slog.String("by", by), slog.String("detail", event.Detail),
		} {
			if optional.Value.String() != "" {
				attributes = append(attributes, optional)
			}
		}
		r.log.LogAttrs(context.Background(), level, event.Message, attributes...)
	}
}

// levelOf keeps the default log to what an operator would look for; the events have the rest.
func levelOf(kind lifecycle.EventKind) slog.Level {
	switch kind {
	case lifecycle.EventFailed, lifecycle.EventProblem, lifecycle.EventCommandFailed, lifecycle.EventFailureReported,
		lifecycle.EventPasswordNotChanged:
		return slog.LevelWarn
	case lifecycle.EventPowerCommand, lifecycle.EventReady, lifecycle.EventInstanceEnded, lifecycle.EventUpdateFinished,
		lifecycle.EventErased, lifecycle.EventRecovered, lifecycle.EventRemoved, lifecycle.EventProblemCleared,
		lifecycle.EventTaskFound, lifecycle.EventBMCRestarted, lifecycle.EventLocked, lifecycle.EventUnlocked,
		lifecycle.EventPasswordChanged:
		return slog.LevelInfo
	default:
		return slog.LevelDebug
	}
}

func logPanic(log *slog.Logger, message string, reason any, key, value string) {
	log.Error(message, key, value, "panic", fmt.Sprint(reason), "stack", string(debug.Stack()))
}
