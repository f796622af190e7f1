// Package webhooks stores the webhooks, and how far each has been delivered.
package webhooks

import (
	"example.com/reeve/persistence/internal/postgres"
	"example.com/reeve/persistence/internal/seal"
)

// Store holds the webhooks.
type Store struct {
	pool   *postgres.Pools
	sealer seal.Sealer
}

// New makes a store. The sealer encrypts the webhooks' secrets.
func New(pool *postgres.Pools, sealer seal.Sealer) *Store { return &Store{pool: pool, sealer: sealer} }
