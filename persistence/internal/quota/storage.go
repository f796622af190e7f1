// Package quota holds each tenant to the setting tenant_storage_mib.
package quota

import (
	"context"
	"fmt"

	"example.com/reeve/actors"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/internal/idempotency"
	"example.com/reeve/persistence/internal/postgres"
)

// recordOverhead is about what an idempotency record takes in the database beside its key and result.
const recordOverhead = 200

// recordBytes is what a row of receipts counts for.
var recordBytes = fmt.Sprintf(`octet_length(sealed_result) + octet_length(key) + %d`, recordOverhead)

// Storage counts two things for each tenant, each against the whole limit: its data (payloads, images and SSH keys),
// and its idempotency records.
type Storage struct {
	// Limit is in bytes. Zero is no limit.
	Limit int64

	data, records counter
}

// Charge counts more data for a tenant, or refuses what would pass the limit.
func (s *Storage) Charge(tenant string, bytes int64) error {
	if s.data.addWithin(tenant, bytes, s.Limit) {
		return nil
	}
	return &spec.RequestError{Code: spec.CodeOverQuota, Message: fmt.Sprintf(
		"the tenant's scripts, user data, network configs, labels, images and SSH keys would pass their limit of %d MiB; "+
			"give instances the same text, let machines download large files, or ask an operator to raise "+
			"tenant_storage_mib. What no instance or idempotency key uses is freed within a few minutes", s.Limit>>20)}
}

// Adjust counts more or less data for a tenant, whatever the limit.
func (s *Storage) Adjust(tenant string, bytes int64) { s.data.addWithin(tenant, bytes, 0) }

// CheckRoomFor refuses a new key of a tenant whose records have reached the limit. The record may be nil.
func (s *Storage) CheckRoomFor(record *actors.IdempotencyRecord) error {
	if record == nil || !idempotency.OfTenant(record.Scope) || s.records.addWithin(record.Scope, 0, s.Limit) {
		return nil
	}
	return &spec.RequestError{Code: spec.CodeOverQuota, Field: "Idempotency-Key", Message: fmt.Sprintf(
		"the tenant's idempotency keys have reached their limit of %d MiB; make fewer changes, "+
			"try again within an hour, or ask an operator to raise tenant_storage_mib", s.Limit>>20)}
}

// CountRecord counts a key with a result of some size. The record may be nil.
func (s *Storage) CountRecord(record *actors.IdempotencyRecord, resultBytes int) {
	if record != nil {
		s.records.addWithin(record.Scope, int64(resultBytes+len(record.Key)+recordOverhead), 0)
	}
}

// Measure replaces this node's counts with what the database holds.
func (s *Storage) Measure(ctx context.Context, db postgres.Querier) error {
	err := s.data.measure(ctx, db, `
		SELECT tenant, sum(bytes) FROM (
			SELECT tenant, bytes FROM payloads
			UNION ALL SELECT owner, octet_length(sealed) FROM images
			UNION ALL SELECT owner, octet_length(sealed) FROM ssh_keys) stored
		GROUP BY 1`)
	if err != nil {
		return err
	}
	return s.records.measure(ctx, db, `SELECT scope, sum(`+recordBytes+`) FROM receipts GROUP BY 1`)
}

// TrimRecords forgets the oldest keys of each tenant that is near the limit, so that one which is merely busy is never
// refused. It keeps every key for at least an hour.
func (s *Storage) TrimRecords(ctx context.Context, pool *postgres.Pools) error {
	kept := s.Limit / 4 * 3
	for _, scope := range s.records.ownersAbove(kept) {
		if s.Limit == 0 || !idempotency.OfTenant(scope) {
			continue
		}
		_, err := pool.Exec(ctx, `
			DELETE FROM receipts WHERE scope = $1 AND created_at < now() - interval '1 hour' AND created_at <= (
				SELECT max(created_at) FROM (
					SELECT created_at, sum(`+recordBytes+`) OVER (ORDER BY created_at DESC) AS with_newer
					FROM receipts WHERE scope = $1) sums
				WHERE with_newer > $2)`, scope, kept)
		if err != nil {
			return fmt.Errorf("trimming idempotency keys: %w", err)
		}
	}
	return nil
}
