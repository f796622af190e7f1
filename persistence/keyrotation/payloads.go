package keyrotation

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/persistence/internal/postgres"
	"example.com/reeve/persistence/internal/seal"
)

type payloadRow struct {
	CTID       ctid
	ID, Tenant string
	IsLabels   bool
	Sealed     []byte
}

// copyPayloads stores each payload again under the id that the new key gives it. With its old id, the same content
// would be stored a second time, and the old key could test guesses of it. A damaged payload keeps its id.
func (r *rotation) copyPayloads(ctx context.Context) error {
	r.payloadIDs = map[string]string{}
	const selected = `id, tenant, labels IS NOT NULL, sealed`
	return inBatches(ctx, r.conn, "payloads", selected, []string{"sealed"}, func(rows []payloadRow) error {
		batch := &pgx.Batch{}
		for _, row := range rows {
			plain, err := r.old.Open(seal.PayloadOf(row.ID), row.Sealed)
			if err != nil {
				r.result.Damaged = append(r.result.Damaged, Damage{Table: "payloads", Column: "sealed", Row: []string{row.ID}})
				continue
			}
			kind := seal.TextOf(row.Tenant)
			if row.IsLabels {
				kind = seal.LabelsOf(row.Tenant)
			}
			id := r.new.Digest(kind, plain)
			r.payloadIDs[row.ID] = id
			r.result.Secrets++
			// The id is taken if the site has had this key before, and a copy was damaged then. This mends that copy.
			batch.Queue(`
				INSERT INTO payloads (id, sealed, tenant, bytes, labels, used_at)
				SELECT $1, $2, tenant, bytes, labels, used_at FROM payloads WHERE ctid = $3
				ON CONFLICT (id) DO UPDATE SET sealed = excluded.sealed`,
				id, r.new.Seal(seal.PayloadOf(id), plain), row.CTID)
		}
		return r.conn.SendBatch(ctx, batch).Close()
	})
}

func (r *rotation) newPayloadID(old *string) *string {
	if old != nil {
		if id, copied := r.payloadIDs[*old]; copied {
			return &id
		}
	}
	return old
}

// deleteOldPayloads is refused by the foreign keys if anything still refers to one.
func (r *rotation) deleteOldPayloads(ctx context.Context) error {
	for ids := range slices.Chunk(slices.Collect(maps.Keys(r.payloadIDs)), postgres.RowsPerStatement) {
		if _, err := r.conn.Exec(ctx, `DELETE FROM payloads WHERE id = ANY($1)`, ids); err != nil {
			return err
		}
	}
	return nil
}
