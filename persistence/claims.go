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

// firstTakenClaim gives the first of a change's new claims that a stored host has, or nil.
func firstTakenClaim(ctx context.Context, db postgres.Querier, change *encoded) (*actors.TakenError, error) {
	owners, err := claimOwners(ctx, db, claimedKeys([]*encoded{change}))
	for _, claim := range change.claimed {
		if owner, claimed := owners[claim.Key]; claimed {
			return &actors.TakenError{Claim: claim, Owner: owner}, nil
		}
	}
	if err != nil {
		return nil, err
	}
	rivals, err := rivalClaims(ctx, db, []*encoded{change})
	for _, claim := range change.claimed {
		if found := rivals.of(claim, change.host.Name); len(found) > 0 {
			return &actors.TakenError{Claim: claim, Owner: found[0].Host}, nil
		}
	}
	return nil, err
}

func claimedKeys(changes []*encoded) (keys []string) {
	for _, change := range changes {
		for _, claim := range change.claimed {
			keys = append(keys, claim.Key)
		}
	}
	return keys
}
