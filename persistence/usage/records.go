// Package usage reads the records of which tenant had which host, and for how long.
package usage

import "example.com/reeve/persistence/internal/postgres"

// Records outlive their instances.
type Records struct{ pool *postgres.Pools }

// New makes a reader.
func New(pool *postgres.Pools) *Records { return &Records{pool: pool} }
