package persistence

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/fair"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/internal/postgres"
	"example.com/reeve/persistence/internal/seal"
)

const (
	// minPayloadBytes is the size from which a value is worth a row of its own.
	minPayloadBytes = 512
	// payloadGrace is how long a payload that nothing refers to is kept after it was last asked for.
	payloadGrace = time.Minute
)

// payload is a text, or labels.
type payload struct {
	text   string
	labels spec.Labels
}

// payloadSet is the large values of one instance spec, on their way into the database.
type payloadSet struct {
	tenant string
	ids    payloadIDs
	values map[payloadID]payload
	// plain is each value as it is sealed.
	plain map[payloadID][]byte
}

// payloadsOf finds none while a node of 0.1.0 may have to read the spec.
func (s *Store) payloadsOf(tenant string, of *lifecycle.InstanceSpec, format lifecycle.Format) *payloadSet {
	set := &payloadSet{tenant: tenant, values: map[payloadID]payload{}, plain: map[payloadID][]byte{}}
	if format == lifecycle.FormatFirstRelease {
		return set
	}
	add := func(kind seal.Purpose, plain []byte, value payload) payloadID {
		if len(plain) < minPayloadBytes {
			return ""
		}
		id := payloadID(s.sealer.Digest(kind, plain))
		set.values[id], set.plain[id] = value, plain
		return id
	}
	text := func(text string) payloadID { return add(seal.TextOf(tenant), []byte(text), payload{text: text}) }
	set.ids = payloadIDs{
		script: text(string(of.Script)), userData: text(string(of.UserData)), networkConfig: text(string(of.NetworkConfig)),
		labels:   add(seal.LabelsOf(tenant), labelsJSON(of.Labels), payload{labels: of.Labels}),
		imageURL: text(urlOf(of.Image)), armedImageURL: text(urlOf(of.ArmedImage)),
		sshKeys: text(joinKeys(of.SSHKeys)), rescueScript: text(string(of.RescueScript)),
	}
	return set
}

func labelsJSON(labels spec.Labels) []byte {
	data, _ := json.Marshal(postgres.OrEmpty(labels)) // A map of strings always has a JSON form.
	return data
}

// storeSpec stores the payloads of a spec that nothing else has seen yet, within its tenant's limit, and has the spec
// share their memory with the node's other instances. Unless permits is nil, it holds one of them meanwhile.
func (s *Store) storeSpec(
	ctx context.Context, permits *fair.Semaphore, tenant string, of *lifecycle.InstanceSpec, format lifecycle.Format,
) (payloadIDs, error) {
	set := s.payloadsOf(tenant, of, format)
	if len(set.plain) == 0 {
		return payloadIDs{}, nil
	}
	release, err := permits.Acquire(ctx, tenant)
	if err != nil {
		return payloadIDs{}, fmt.Errorf("waiting to store payloads: %w", err)
	}
	defer release()
	if err := s.storePayloads(ctx, set, true); err != nil {
		return payloadIDs{}, err
	}
	set.ids.attach(of, func(id payloadID) *payload { return s.payloads.share(id, set.values[id]) })
	return set.ids, nil
}

// storePayloads commits by itself, before whatever will refer to the payloads. So their bytes are never in a
// transaction that holds hosts, or that other tenants' commits wait for.
func (s *Store) storePayloads(ctx context.Context, set *payloadSet, limited bool) error {
	if len(set.plain) == 0 {
		return nil
	}
	rows, _ := s.pool.Query(ctx, `
		WITH renewed AS (UPDATE payloads SET used_at = now() WHERE id IN (
			SELECT id FROM payloads WHERE id = ANY($1) AND used_at < now() - $2::interval ORDER BY id FOR NO KEY UPDATE))
		SELECT id FROM payloads WHERE id = ANY($1)`, set.ids.list(), payloadGrace/4)
	stored, err := pgx.CollectRows(rows, pgx.RowTo[payloadID])
	if err != nil {
		return fmt.Errorf("looking for payloads: %w", err)
	}
	var missing []payloadID
	var bytes int64
	for id, plain := range set.plain {
		if !slices.Contains(stored, id) {
			missing, bytes = append(missing, id), bytes+int64(len(plain))
		}
	}
	if len(missing) == 0 {
		return nil
	}
	if !limited {
		s.storage.Adjust(set.tenant, bytes)
	} else if err := s.storage.Charge(set.tenant, bytes); err != nil {
		return err
	}
	// In one order on every node, so that two cannot deadlock.
	slices.Sort(missing)
	batch := &pgx.Batch{}
	for _, id := range missing {
		var labels []byte
		if id == set.ids.labels {
			labels = set.plain[id]
		}
		batch.Queue(`
			INSERT INTO payloads (id, tenant, bytes, sealed, labels) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
			id, set.tenant, len(set.plain[id]), s.sealer.Seal(seal.PayloadOf(string(id)), set.plain[id]), labels)
	}
	if err := s.pool.SendBatch(ctx, batch).Close(); err != nil {
		s.noteReservation(ctx, err)
		return fmt.Errorf("storing payloads: %w", err)
	}
	return nil
}

// usePayloads has the reservation's instances refer to payloads, and stops those from being pruned however long it
// waits for its hosts.
func (r *reservation) usePayloads(ctx context.Context, ids payloadIDs) error {
	r.payloads = ids
	if ids == (payloadIDs{}) {
		return nil
	}
	if _, err := r.Exec(ctx, `SELECT FROM payloads WHERE id = ANY($1) FOR KEY SHARE`, ids.list()); err != nil {
		return fmt.Errorf("keeping payloads: %w", err)
	}
	return nil
}

// PrunePayloads deletes the payloads that nothing refers to. The foreign keys have the last word.
func (s *Store) PrunePayloads(ctx context.Context) error {
	const prunedAtOnce = 500
	err := postgres.Prune(ctx, s.pool, payloadGrace, prunedAtOnce, `
		DELETE FROM payloads WHERE id IN (
			SELECT id FROM payloads p WHERE used_at < now() - $1::interval
				AND NOT EXISTS (SELECT FROM instances WHERE script_payload = p.id)
				AND NOT EXISTS (SELECT FROM instances WHERE user_data_payload = p.id)
				AND NOT EXISTS (SELECT FROM instances WHERE network_config_payload = p.id)
				AND NOT EXISTS (SELECT FROM instances WHERE labels_payload = p.id)
				AND NOT EXISTS (SELECT FROM instances WHERE image_url_payload = p.id)
				AND NOT EXISTS (SELECT FROM instances WHERE armed_image_url_payload = p.id)
				AND NOT EXISTS (SELECT FROM instances WHERE ssh_keys_payload = p.id)
				AND NOT EXISTS (SELECT FROM instances WHERE rescue_script_payload = p.id)
				AND NOT EXISTS (SELECT FROM receipts WHERE script_payload = p.id)
				AND NOT EXISTS (SELECT FROM receipts WHERE labels_payload = p.id)
			LIMIT $2 FOR UPDATE SKIP LOCKED)`)
	if err != nil {
		return fmt.Errorf("pruning payloads: %w", err)
	}
	return nil
}

// MeasureStorage finds what each tenant has stored, through any node, and what has been pruned.
func (s *Store) MeasureStorage(ctx context.Context) error { return s.storage.Measure(ctx, s.pool) }
