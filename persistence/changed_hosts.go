package persistence

import (
	"context"

	"example.com/reeve/actors/lifecycle"
)

// ListChangedHosts is [Store.ListHosts] for the hosts that have an event after a position. Zero picks all.
func (s *Store) ListChangedHosts(
	ctx context.Context, position int64, page Page, each func(*lifecycle.Host),
) (next string, err error) {
	c := &conditions{}
	c.add("h.name > ?", page.After)
	if position > 0 {
		c.add("h.name IN (SELECT host FROM events WHERE id > ?)", position)
	}
	return s.readPage(c.query(ctx, s.pool, selectHosts, "h.name", page.Limit+1), page.Limit, each,
		func(r *hostRow) string { return r.name })
}
