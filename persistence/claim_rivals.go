package persistence

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/persistence/internal/postgres"
)

// keyMatchesWanted takes a wanted key that ends in a space for a prefix. "!" is the byte after a space.
const keyMatchesWanted = `key >= wanted AND key <= CASE WHEN wanted LIKE '% ' THEN rtrim(wanted) || '!' ELSE wanted END`

type storedClaim struct{ Key, Host string }

// storedRivals has the stored claims for each of [lifecycle.Claim.Rivals] that has any.
type storedRivals map[string][]storedClaim

func (r storedRivals) of(claim lifecycle.Claim, host string) (others []storedClaim) {
	for _, wanted := range claim.Rivals {
		for _, stored := range r[wanted] {
			if stored.Host != host {
				others = append(others, stored)
			}
		}
	}
	return others
}

// rivalsOf lists the rivals of the changes' new claims, and beside each the host that names it.
func rivalsOf(changes []*encoded) (rivals, hosts []string) {
	for _, change := range changes {
		for _, claim := range change.claimed {
			for _, rival := range claim.Rivals {
				rivals, hosts = append(rivals, rival), append(hosts, change.host.Name)
			}
		}
	}
	return rivals, hosts
}

func rivalClaims(ctx context.Context, db postgres.Querier, changes []*encoded) (storedRivals, error) {
	found := storedRivals{}
	rivals, _ := rivalsOf(changes)
	if len(rivals) == 0 {
		return found, nil
	}
	rows, _ := db.Query(ctx, `
		SELECT wanted, key, host FROM unnest($1::text[]) AS wanted,
		LATERAL (SELECT key, host FROM claims WHERE `+keyMatchesWanted+` OFFSET 0) stored`,
		pgx.QueryExecModeCacheDescribe, rivals)
	var wanted string
	var stored storedClaim
	_, err := pgx.ForEachRow(rows, []any{&wanted, &stored.Key, &stored.Host}, func() error {
		found[wanted] = append(found[wanted], stored)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("reading claims: %w", err)
	}
	return found, nil
}

// queueRivalCheck follows the changes. It inserts any rival once more, so that the commit fails as for a claim that is
// taken. An import looks for itself, since it would hold the lock for too long.
func queueRivalCheck(batch *pgx.Batch, changes []*encoded) {
	rivals, hosts := rivalsOf(changes)
	if len(rivals) == 0 {
		return
	}
	batch.Queue(`SELECT pg_advisory_xact_lock($1)`, postgres.RivalsLock)
	batch.Queue(`
		INSERT INTO claims (key, host) SELECT key, host FROM unnest($1::text[], $2::text[]) AS c (wanted, claimant),
		LATERAL (SELECT key, host FROM claims WHERE `+keyMatchesWanted+` AND host <> claimant OFFSET 0) stored`,
		rivals, hosts)
}
