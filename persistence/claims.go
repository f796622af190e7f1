package persistence

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors"
	"example.com/reeve/persistence/internal/postgres"
)

// claimOwners gives the host that has each key, for the keys that one has.
func claimOwners(ctx context.Context, db postgres.Querier, keys []string) (map[string]string, error) {
	rows, err := db.Query(ctx, `SELECT key, host FROM claims JOIN unnest($1::text[]) AS wanted (key) USING (key)`,
		pgx.QueryExecModeCacheDescribe, keys)
	if err != nil {
		return nil, fmt.Errorf("reading claims: %w", err)
	}
	owners := map[string]string{}
	var key, owner string
	if _, err := pgx.ForEachRow(rows, []any{&key, &owner}, func() error { owners[key] = owner; return nil }); err != nil {
		return nil, fmt.Errorf("reading claims: %w", err)
	}
	return owners, nil
}

// takenClaim is a claim that another host has.
type takenClaim struct{ *actors.TakenError }

// takenClaims finds the new claims that clash with a stored host's.
func takenClaims(ctx context.Context, db postgres.Querier, changes []*encoded) ([]takenClaim, error) {
	owners, err := claimOwners(ctx, db, claimedKeys(changes))
	var taken []takenClaim
	for _, change := range changes {
		for _, claim := range change.claimed {
			if owner, claimed := owners[claim.Key]; claimed {
				taken = append(taken, takenClaim{&actors.TakenError{Claim: claim, Owner: owner}})
			}
		}
	}
	return taken, err
}

func claimedKeys(changes []*encoded) (keys []string) {
	for _, change := range changes {
		for _, claim := range change.claimed {
			keys = append(keys, claim.Key)
		}
	}
	return keys
}
