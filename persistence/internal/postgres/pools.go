package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Party is for whom a query runs.
type Party int

// The parties. The node's own work is that of its actors, booting machines, and the checks of tokens.
const (
	Node Party = iota
	Operators
	Tenants
	parties
)

type partyInContext struct{}

// For has the queries under a context use a party's connections. Without it, they use the node's.
func For(ctx context.Context, party Party) context.Context {
	return context.WithValue(ctx, partyInContext{}, party)
}

// PartyOf gives the party that [For] has set.
func PartyOf(ctx context.Context) Party {
	party, _ := ctx.Value(partyInContext{}).(Party)
	return party
}

// Pools has connections for each party, so that none can take another's. Its methods choose by the context.
type Pools [parties]*pgxpool.Pool

// Query is [pgxpool.Pool.Query].
func (p *Pools) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	return p[PartyOf(ctx)].Query(ctx, sql, args...)
}

// QueryRow is [pgxpool.Pool.QueryRow].
func (p *Pools) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return p[PartyOf(ctx)].QueryRow(ctx, sql, args...)
}

// Exec is [pgxpool.Pool.Exec].
func (p *Pools) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	return p[PartyOf(ctx)].Exec(ctx, sql, args...)
}

// SendBatch is [pgxpool.Pool.SendBatch].
func (p *Pools) SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults {
	return p[PartyOf(ctx)].SendBatch(ctx, batch)
}

// Begin is [pgxpool.Pool.Begin].
func (p *Pools) Begin(ctx context.Context) (pgx.Tx, error) { return p[PartyOf(ctx)].Begin(ctx) }
