package persistence

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/internal/postgres"
)

// knownKinds are kinds of host by their ids. A site has few, so requirements are tried on the kinds, and hosts are
// then found by id.
type knownKinds map[string]*spec.Kind

// noKind is the id of a host that has no facts.
const noKind = ""

func readKinds(ctx context.Context, db postgres.Querier) (knownKinds, error) {
	kinds := knownKinds{noKind: {}}
	var id string
	var kind *spec.Kind
	rows, _ := db.Query(ctx, `SELECT id, summary FROM hardware_kinds`)
	if _, err := pgx.ForEachRow(rows, []any{&id, &kind}, func() error {
		kinds[id], kind = kind, nil
		return nil
	}); err != nil {
		return nil, fmt.Errorf("reading the kinds of host: %w", err)
	}
	return kinds, nil
}

// where gives the ids of the kinds that suit, and never nil.
func (kinds knownKinds) where(suits func(*spec.Kind) bool) []string {
	ids := []string{}
	for id, kind := range kinds {
		if suits(kind) {
			ids = append(ids, id)
		}
	}
	return ids
}

// of takes a kind that is newer than the list for one of which nothing is known.
func (kinds knownKinds) of(id string) *spec.Kind { return cmp.Or(kinds[id], &spec.Kind{}) }
