package persistence

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/reeve/persistence/internal/postgres"
)

// SiteChanged delivers, to one reader, when nodes, shards, reservations or the pause may have changed.
func (s *Store) SiteChanged() <-chan struct{} { return s.siteChanges }

func signal(to chan struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

func (s *Store) listen() {
	const reconnectAfter = 250 * time.Millisecond
	for {
		err := s.relayNotifications(s.closed)
		select {
		case <-s.closed.Done():
			return
		case <-time.After(reconnectAfter):
			s.log.Debug("listening for notifications again", "error", err)
		}
	}
}

func (s *Store) relayNotifications(ctx context.Context) error {
	conn, err := pgx.ConnectConfig(ctx, s.leasePool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, `LISTEN `+postgres.EventsChannel+`; LISTEN `+postgres.SiteChannel); err != nil {
		return err
	}
	// Anything may have happened while nobody listened.
	signal(s.events)
	signal(s.siteChanges)
	for {
		notification, err := conn.WaitForNotification(ctx)
		switch {
		case err != nil:
			s.dropConnections()
			return err
		case notification.Channel == postgres.EventsChannel:
			signal(s.events)
		default:
			signal(s.siteChanges)
		}
	}
}

// dropConnections follows a lost connection. The pooled ones are most likely dead too, and each
// would otherwise fail one request to show it.
func (s *Store) dropConnections() { s.eachPool((*pgxpool.Pool).Reset) }
