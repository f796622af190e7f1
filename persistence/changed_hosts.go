package persistence

import (
	"context"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/persistence/internal/postgres"
)

// ListChangedHosts is [Store.ListHosts] for the hosts that have an event after a position. Zero picks all.
func (s *Store) ListChangedHosts(
	ctx context.Context, position int64, page Page, each func(*lifecycle.Host),
) (next string, err error) {
	c := &postgres.Conditions{}
	c.Add("h.name > ?", page.After)
	if position > 0 {
		c.Add("h.name IN (SELECT host FROM events WHERE id > ?)", position)
	}
	return s.readPage(ctx, c.Query(ctx, s.pool, selectHosts, "h.name", page.Limit+1), page.Limit, each,
		func(r *hostRow) string { return r.name })
}
