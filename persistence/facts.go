package persistence

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/persistence/internal/postgres"
)

// Facts gives what is stored of a host's hardware, which may be nothing.
func (s *Store) Facts(ctx context.Context, host string) (facts lifecycle.FactsRecord, err error) {
	var stored []byte
	switch err := s.pool.QueryRow(ctx, `SELECT facts FROM host_facts WHERE host = $1`, host).Scan(&stored); {
	case errors.Is(err, pgx.ErrNoRows):
		return facts, nil
	case err != nil:
		return facts, fmt.Errorf("reading the facts of host %s: %w", host, err)
	}
	if err := json.Unmarshal(stored, &facts); err != nil {
		// They can be had again, so a damaged row must not stop the host's actor.
		s.log.Error("a host's stored facts cannot be read, and give way to the next", "host", host, "error", err)
		return lifecycle.FactsRecord{}, nil
	}
	return facts, nil
}

// kindID is empty for a host of which nothing is known. It is short, since it is in each row and index entry.
func kindID(e *encoded) string {
	if string(e.kind) == "{}" {
		return ""
	}
	sum := sha256.Sum256(e.kind)
	return base64.RawURLEncoding.EncodeToString(sum[:9])
}

func queueFacts(batch *pgx.Batch, changes []*encoded) {
	queueFor(changes, func(e *encoded) bool { return e.facts != nil }, func(changes []*encoded) {
		// Kinds are added in one order on every node, so that two cannot deadlock.
		batch.Queue(`
			WITH c AS (SELECT * FROM unnest($1::text[], $2::json[], $3::text[], $4::json[]) AS c (host, facts, kind, summary)),
			kinds AS (
				INSERT INTO hardware_kinds (id, summary)
				SELECT DISTINCT ON (kind) kind, summary FROM c WHERE kind <> '' ORDER BY kind ON CONFLICT DO NOTHING),
			changed AS (UPDATE hosts h SET kind = c.kind FROM c WHERE h.name = c.host AND h.kind <> c.kind)
			INSERT INTO host_facts (host, facts) SELECT host, facts FROM c
			ON CONFLICT (host) DO UPDATE SET facts = excluded.facts`,
			postgres.Column(changes, hostName), postgres.Column(changes, func(e *encoded) []byte { return e.facts }),
			postgres.Column(changes, kindID), postgres.Column(changes, func(e *encoded) []byte { return e.kind }))
	})
}
