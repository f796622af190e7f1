package persistence

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/persistence/eventlog"
)

// queueEvents comes last in a transaction, because it holds the event clock from then on.
func queueEvents(batch *pgx.Batch, changes []*encoded) {
	var all []eventlog.Entry
	for _, change := range changes {
		for i := range change.Outcome.Events {
			all = append(all, eventlog.Entry{Event: &change.Outcome.Events[i], Host: change.host.Name, By: change.By})
		}
	}
	eventlog.Append(batch, all)
}

// commitWithEvents ends a transaction in the same pipeline as its events, so that the event clock is never held
// across a round trip. The new transaction is the one that the caller ends.
func commitWithEvents(ctx context.Context, tx pgx.Tx, batch *pgx.Batch, events ...eventlog.Entry) error {
	eventlog.Append(batch, events)
	batch.Queue(`COMMIT AND CHAIN`)
	return tx.SendBatch(ctx, batch).Close()
}

func siteEvent(kind lifecycle.EventKind, message string) eventlog.Entry {
	return eventlog.Entry{
		Subject: eventlog.SubjectSite, Event: &lifecycle.Event{Time: time.Now(), Kind: kind, Message: message},
	}
}
