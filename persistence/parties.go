package persistence

import (
	"context"

	"example.com/reeve/persistence/internal/postgres"
)

// ForOperators has the queries under a context use the operators' connections. Chores use them too.
func ForOperators(ctx context.Context) context.Context { return postgres.For(ctx, postgres.Operators) }

// ForTenants has the queries under a context use the tenants' connections.
func ForTenants(ctx context.Context) context.Context { return postgres.For(ctx, postgres.Tenants) }

// ForNode has the queries under a context use the connections of the node's own work, as they do by default.
func ForNode(ctx context.Context) context.Context { return postgres.For(ctx, postgres.Node) }
