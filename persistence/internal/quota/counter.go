package quota

import (
	"context"
	"fmt"
	"sync"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/persistence/internal/postgres"
)

// counter is the bytes that each owner has stored: what was last measured, and what this node has added since.
// An exact count would be a row that every commit of a tenant waits for.
type counter struct {
	mutex   sync.Mutex
	byOwner map[string]int64
}

// addWithin adds nothing if the owner would pass the limit. Zero is no limit.
func (c *counter) addWithin(owner string, bytes, limit int64) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if limit > 0 && c.byOwner[owner]+bytes > limit {
		return false
	}
	if c.byOwner == nil {
		c.byOwner = map[string]int64{}
	}
	c.byOwner[owner] += bytes
	return true
}

func (c *counter) ownersAbove(bytes int64) (owners []string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for owner, used := range c.byOwner {
		if used > bytes {
			owners = append(owners, owner)
		}
	}
	return owners
}

// measure takes a query that gives each owner with its bytes.
func (c *counter) measure(ctx context.Context, db postgres.Querier, query string) error {
	measured := map[string]int64{}
	var owner string
	var bytes int64
	rows, _ := db.Query(ctx, query)
	if _, err := pgx.ForEachRow(rows, []any{&owner, &bytes}, func() error {
		measured[owner] = bytes
		return nil
	}); err != nil {
		return fmt.Errorf("measuring what tenants have stored: %w", err)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.byOwner = measured
	return nil
}
