package persistence

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors"
	"example.com/reeve/persistence/internal/postgres"
)

// takenClaim is a claim of one host that another has.
type takenClaim struct {
	*actors.TakenError
	host string
}

// takenClaims finds the new claims that clash with a stored host's, or with an earlier change's.
func takenClaims(ctx context.Context, db postgres.Querier, changes []*encoded) ([]takenClaim, error) {
	var keys []string
	for _, change := range changes {
		for _, claim := range change.claimed {
			keys = append(keys, claim.Key)
		}
	}
	rows, err := db.Query(ctx, `SELECT key, host FROM claims JOIN unnest($1::text[]) AS wanted (key) USING (key)`,
		pgx.QueryExecModeCacheDescribe, keys)
	if err != nil {
		return nil, fmt.Errorf("reading claims: %w", err)
	}
	owners := make(map[string]string, len(keys))
	var key, owner string
	if _, err := pgx.ForEachRow(rows, []any{&key, &owner}, func() error { owners[key] = owner; return nil }); err != nil {
		return nil, fmt.Errorf("reading claims: %w", err)
	}
	for _, change := range changes {
		for _, key := range change.released {
			delete(owners, key)
		}
	}
	var taken []takenClaim
	for _, change := range changes {
		for _, claim := range change.claimed {
			if owner, claimed := owners[claim.Key]; claimed {
				taken = append(taken, takenClaim{&actors.TakenError{Claim: claim, Owner: owner}, change.host.Name})
			} else {
				owners[claim.Key] = change.host.Name
			}
		}
	}
	return taken, nil
}
