package eventlog

import "example.com/reeve/persistence/internal/postgres"

// Log reads and prunes the events. They are written by [Append], in the transaction of their change.
type Log struct {
	pool      *postgres.Pools
	committed <-chan struct{}
}

// New makes a log. Its owner sends on committed when there may be new events.
func New(pool *postgres.Pools, committed <-chan struct{}) *Log {
	return &Log{pool: pool, committed: committed}
}

// Committed delivers, to one reader, when any node may have committed events.
func (l *Log) Committed() <-chan struct{} { return l.committed }
