package eventlog

import "github.com/jackc/pgx/v5/pgxpool"

// Log reads and prunes the events. They are written by [Append], in the transaction of their change.
type Log struct {
	pool      *pgxpool.Pool
	committed <-chan struct{}
}

// New makes a log. Its owner sends on committed when there may be new events.
func New(pool *pgxpool.Pool, committed <-chan struct{}) *Log {
	return &Log{pool: pool, committed: committed}
}

// Committed delivers, to one reader, when any node may have committed events.
func (l *Log) Committed() <-chan struct{} { return l.committed }
