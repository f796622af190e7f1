package persistence

import (
	"context"
	"fmt"
	"sync"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/spec"
)

// storageUse is the bytes that each owner has stored: what was last measured, and what this node has added since.
// An exact count would be a row that every commit of a tenant waits for.
type storageUse struct {
	mutex   sync.Mutex
	byOwner map[string]int64
}

// addWithin adds nothing if the owner would pass the limit. Zero is no limit.
func (u *storageUse) addWithin(owner string, bytes, limit int64) bool {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if limit > 0 && u.byOwner[owner]+bytes > limit {
		return false
	}
	if u.byOwner == nil {
		u.byOwner = map[string]int64{}
	}
	u.byOwner[owner] += bytes
	return true
}

func (u *storageUse) ownersAbove(bytes int64) (owners []string) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	for owner, used := range u.byOwner {
		if used > bytes {
			owners = append(owners, owner)
		}
	}
	return owners
}

func overStorageLimit(limit int64) *spec.RequestError {
	return &spec.RequestError{Code: spec.CodeOverQuota, Message: fmt.Sprintf(
		"the tenant's scripts, user data, network configs, labels, images and SSH keys would pass their limit of %d MiB; "+
			"give instances the same text, let machines download large files, or ask an operator to raise "+
			"tenant_storage_mib. What no instance or idempotency key uses is freed within a few minutes", limit>>20)}
}

// MeasureStorage finds what each tenant has stored, through any node, and what has been pruned.
func (s *Store) MeasureStorage(ctx context.Context) error {
	for use, query := range map[*storageUse]string{
		&s.payloadUse: `
			SELECT tenant, sum(bytes) FROM (
				SELECT tenant, bytes FROM payloads
				UNION ALL SELECT owner, octet_length(sealed) FROM images
				UNION ALL SELECT owner, octet_length(sealed) FROM ssh_keys) stored
			GROUP BY 1`,
		&s.recordUse: `SELECT scope, sum(` + recordBytes + `) FROM receipts GROUP BY 1`,
	} {
		measured := map[string]int64{}
		var owner string
		var bytes int64
		rows, _ := s.pool.Query(ctx, query)
		if _, err := pgx.ForEachRow(rows, []any{&owner, &bytes}, func() error {
			measured[owner] = bytes
			return nil
		}); err != nil {
			return fmt.Errorf("measuring what tenants have stored: %w", err)
		}
		use.mutex.Lock()
		use.byOwner = measured
		use.mutex.Unlock()
	}
	return nil
}
