package persistence

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/persistence/internal/postgres"
	"example.com/reeve/persistence/internal/seal"
)

// incompleteSpecs have been read without some of their payloads.
type incompleteSpecs map[*lifecycle.InstanceSpec]payloadIDs

var errPayloadPruned = errors.New("an instance changed while it was being read; try again")

// complete reads the payloads that the node lacks. It gives the specs with a payload that is damaged, and why.
func (s *Store) complete(
	ctx context.Context, db postgres.Querier, specs incompleteSpecs,
) (damaged map[*lifecycle.InstanceSpec]error, err error) {
	found, missing := map[payloadID]*payload{}, map[payloadID]bool{}
	for _, ids := range specs {
		for _, id := range ids.list() {
			if found[id] = cmp.Or(found[id], s.payloads.find(id)); found[id] == nil {
				missing[id] = true
			}
		}
	}
	damage, err := s.readPayloads(ctx, db, slices.Collect(maps.Keys(missing)), found)
	if err != nil {
		return nil, err
	}
	damaged = map[*lifecycle.InstanceSpec]error{}
	for into, ids := range specs {
		ids.attach(into, func(id payloadID) *payload {
			damaged[into] = errors.Join(damaged[into], damage[id])
			return found[id]
		})
	}
	return damaged, nil
}

// readPayloads adds to found, or says what is wrong with each that it leaves out.
func (s *Store) readPayloads(
	ctx context.Context, db postgres.Querier, ids []payloadID, found map[payloadID]*payload,
) (damage map[payloadID]error, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	damage = map[payloadID]error{}
	var id payloadID
	var sealed []byte
	var isLabels bool
	rows, _ := db.Query(ctx, `SELECT id, sealed, labels IS NOT NULL FROM payloads WHERE id = ANY($1)`,
		pgx.QueryExecModeCacheDescribe, ids)
	read, err := pgx.ForEachRow(rows, []any{&id, &sealed, &isLabels}, func() error {
		if value, err := s.openPayload(id, sealed, isLabels); err != nil {
			damage[id] = err
		} else {
			found[id] = s.payloads.share(id, value)
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("reading payloads: %w", err)
	case read.RowsAffected() < int64(len(ids)):
		return nil, errPayloadPruned
	}
	return damage, nil
}

func (s *Store) openPayload(id payloadID, sealed []byte, isLabels bool) (value payload, err error) {
	plain, err := s.sealer.Open(seal.PayloadOf(string(id)), sealed)
	if err != nil || !isLabels {
		return payload{text: string(plain)}, err
	}
	return value, json.Unmarshal(plain, &value.labels)
}
