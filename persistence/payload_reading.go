package persistence

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/persistence/internal/postgres"
	"example.com/reeve/persistence/internal/seal"
)

// payloadCache holds a node's one copy of each payload. Without it, hosts that are read one by one, as after an
// outage, would each bring their own.
type payloadCache struct {
	mutex sync.RWMutex
	byID  map[payloadID]payload
}

// share gives the copy that the node has, which is this one if it had none.
func (c *payloadCache) share(id payloadID, value payload) payload {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if known, found := c.byID[id]; found {
		return known
	}
	if c.byID == nil {
		c.byID = map[payloadID]payload{}
	}
	c.byID[id] = value
	return value
}

// fill completes a spec, unless the node lacks one of its payloads.
func (c *payloadCache) fill(into *lifecycle.InstanceSpec, ids payloadIDs) (complete bool) {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	complete = true
	ids.fill(into, func(id payloadID) payload {
		value, found := c.byID[id]
		complete = complete && found
		return value
	})
	return complete
}

func (c *payloadCache) find(id payloadID) (value payload, found bool) {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	value, found = c.byID[id]
	return value, found
}

// incompleteSpecs have been read without some of their payloads.
type incompleteSpecs map[*lifecycle.InstanceSpec]payloadIDs

var errPayloadPruned = errors.New("an instance changed while it was being read; try again")

// complete reads the payloads that the node lacks. It gives the specs with a payload that is damaged, and why.
func (s *Store) complete(
	ctx context.Context, db postgres.Querier, specs incompleteSpecs,
) (damaged map[*lifecycle.InstanceSpec]error, err error) {
	found, missing := map[payloadID]payload{}, map[payloadID]bool{}
	for _, ids := range specs {
		for _, id := range ids.list() {
			if value, cached := s.payloads.find(id); cached {
				found[id] = value
			} else {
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
		ids.fill(into, func(id payloadID) payload {
			damaged[into] = errors.Join(damaged[into], damage[id])
			return found[id]
		})
	}
	return damaged, nil
}

// readPayloads adds to found, or says what is wrong with each that it leaves out.
func (s *Store) readPayloads(
	ctx context.Context, db postgres.Querier, ids []payloadID, found map[payloadID]payload,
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

// ForgetUnusedPayloads drops the copies that none of this node's hosts needs.
func (s *Store) ForgetUnusedPayloads(ctx context.Context) error {
	rows, _ := s.pool.Query(ctx, `
		SELECT DISTINCT unnest(array_remove(
			ARRAY[script_payload, user_data_payload, network_config_payload, labels_payload], NULL))
		FROM instances i JOIN hosts h ON h.name = i.host JOIN shards s ON s.id = h.shard
		WHERE s.owner = $1 AND coalesce(script_payload, user_data_payload, network_config_payload, labels_payload) <> ''`,
		pgx.QueryExecModeCacheDescribe, s.nodeName)
	needed := map[payloadID]bool{}
	var id payloadID
	if _, err := pgx.ForEachRow(rows, []any{&id}, func() error { needed[id] = true; return nil }); err != nil {
		return fmt.Errorf("finding the payloads in use: %w", err)
	}
	s.payloads.mutex.Lock()
	defer s.payloads.mutex.Unlock()
	maps.DeleteFunc(s.payloads.byID, func(id payloadID, _ payload) bool { return !needed[id] })
	return nil
}
