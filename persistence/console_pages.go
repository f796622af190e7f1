package persistence

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/console"
	"example.com/reeve/persistence/internal/postgres"
)

// maxConsolePages bounds a host's rows, of which each attempt begins a new one however little it prints.
const maxConsolePages = 128

// SaveConsolePages implements [console.Store]. It passes over a host that is gone, or is being removed.
func (s *Store) SaveConsolePages(ctx context.Context, pages []console.Page) error {
	text := func(value func(console.Page) string) []string { return postgres.Column(pages, value) }
	hosts := text(func(p console.Page) string { return p.Host })
	batch := &pgx.Batch{}
	batch.Queue(`
		INSERT INTO console_pages (host, started_at, instance_id, attempt, text)
		SELECT p.* FROM unnest($1::text[], $2::timestamptz[], $3::text[], $4::text[], $5::text[]) AS p (host),
			LATERAL (SELECT FROM hosts WHERE name = p.host FOR KEY SHARE SKIP LOCKED) known
		ON CONFLICT (host, started_at) DO UPDATE SET text = excluded.text`,
		hosts, postgres.Column(pages, func(p console.Page) time.Time { return p.StartedAt }),
		text(func(p console.Page) string { return p.InstanceID }), text(func(p console.Page) string { return p.Attempt }),
		text(func(p console.Page) string { return p.Text }))
	batch.Queue(`
		DELETE FROM console_pages p
		USING (SELECT DISTINCT unnest($1::text[]) AS host) saved, LATERAL (
			SELECT started_at FROM (
				SELECT started_at, sum(octet_length(text)) OVER newer AS bytes, count(*) OVER newer AS pages
				FROM console_pages WHERE host = saved.host WINDOW newer AS (ORDER BY started_at DESC)) counted
			WHERE bytes > $2 OR pages > $3 ORDER BY started_at DESC LIMIT 1) excess
		WHERE p.host = saved.host AND p.started_at <= excess.started_at`,
		hosts, console.MaxRecordingBytes, maxConsolePages)
	if err := s.pool.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("saving serial consoles' output: %w", err)
	}
	return nil
}

// ConsolePages implements [console.Store].
func (s *Store) ConsolePages(ctx context.Context, host, attempt string) ([]console.Page, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT host, started_at, instance_id, attempt, text FROM console_pages
		WHERE host = $1 AND attempt = $2 ORDER BY started_at`, host, attempt)
	pages, err := pgx.CollectRows(rows, pgx.RowToStructByPos[console.Page])
	if err != nil {
		return nil, fmt.Errorf("reading the serial console of host %s: %w", host, err)
	}
	return pages, nil
}

// ConsoleLog gives a host's recording. With an instance's id, it gives only what that instance's tenant may see.
func (s *Store) ConsoleLog(ctx context.Context, host, instanceID string) (log string, err error) {
	err = s.pool.QueryRow(ctx, `
		SELECT coalesce(string_agg(text, '' ORDER BY started_at), '') FROM console_pages
		WHERE host = $1 AND $2 IN ('', instance_id)`, host, instanceID).Scan(&log)
	if err != nil {
		return "", fmt.Errorf("reading the serial console of host %s: %w", host, err)
	}
	return log, nil
}

// PruneConsolePages deletes the output that is older than the retention.
func (s *Store) PruneConsolePages(ctx context.Context, retention time.Duration) error {
	const prunedAtOnce = 1000
	err := postgres.Prune(ctx, s.pool, retention, prunedAtOnce, `
		DELETE FROM console_pages WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM console_pages WHERE started_at < now() - $1::interval LIMIT $2 FOR UPDATE SKIP LOCKED))`)
	if err != nil {
		return fmt.Errorf("pruning serial consoles' output: %w", err)
	}
	return nil
}
