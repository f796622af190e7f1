// Package baselines stores the firmware baselines and how each host stands against them, and finds the hosts that a
// roll-out works on next. It changes no host: package persistence does that, in a reservation.
package baselines

import (
	"example.com/reeve/persistence/audit"
	"example.com/reeve/persistence/internal/postgres"
)

// Store holds the baselines.
type Store struct {
	pool    *postgres.Pools
	digests audit.Digests
}

// New makes a store.
func New(pool *postgres.Pools, digests audit.Digests) *Store {
	return &Store{pool: pool, digests: digests}
}
