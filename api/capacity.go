package api

import (
	"context"
	"math"

	"example.com/reeve/actors/fair"
	"example.com/reeve/api/auth"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
)

// The budgets of each class of callers on one node. Past one, a caller gets 503 at once.
const (
	// A request takes one unit of memory, and one more for each bytesPerUnit of its body and of its unread answer.
	memoryUnits  = 4096
	bytesPerUnit = 32 << 10
	maxWatches   = 20_000
)

// capacity is what one class of callers may use of a node. No class can take another's.
type capacity struct {
	// shared has each caller of the class keep to a fair share. Otherwise they are trusted with all of it.
	shared bool
	// database chooses the class's connections.
	database func(context.Context) context.Context

	memory, connections, watches *fair.Budget

	// A request waits for a permit to run, and for one to run something that takes much CPU or memory. While it waits for
	// a host's actor, it holds a permit for that in place of the first.
	running, heavy, asking *fair.Semaphore
	// replaying is held by the stream that reads past events.
	replaying *fair.Semaphore
	// batches has a permit for each instance of the batches that are under way.
	batches *fair.Semaphore
}

// capacities are a node's classes of callers.
type capacities struct {
	// tenants include the read-only tokens, which are given to dashboards and other programs that nobody watches.
	tenants, operators *capacity
	// urgent is for the routes with which an operator stops something.
	urgent *capacity
}

// newCapacities takes zero for any number of connections.
func newCapacities(maxConnections int) capacities {
	tenantConnections := math.MaxInt
	if maxConnections > 0 {
		tenantConnections = maxConnections * 3 / 4
	}
	trusted := func(database func(context.Context) context.Context) *capacity {
		return &capacity{
			database: database, memory: fair.NewBudget(memoryUnits), connections: fair.NewBudget(math.MaxInt),
			watches: fair.NewBudget(maxWatches), heavy: fair.NewSemaphore(2, 3),
			batches: fair.NewSemaphore(wire.MaxBatch, math.MaxInt64),
		}
	}
	return capacities{
		operators: trusted(persistence.ForOperators), urgent: trusted(persistence.ForNode),
		tenants: &capacity{
			shared: true, database: persistence.ForTenants,
			memory: fair.NewBudget(memoryUnits), connections: fair.NewBudget(tenantConnections),
			watches: fair.NewBudget(maxWatches),
			// One heavy request at a time leaves a core for the others, even on a small machine.
			running: fair.NewSemaphore(3, 64), heavy: fair.NewSemaphore(1, 4), asking: fair.NewSemaphore(8, 1024),
			replaying: fair.NewSemaphore(1, math.MaxInt64), batches: fair.NewSemaphore(wire.MaxBatch, math.MaxInt64),
		},
	}
}

func (c capacities) of(caller *auth.Caller, r *route) *capacity {
	switch {
	case caller.Role() != wire.RoleOperator:
		return c.tenants
	case r.urgent:
		return c.urgent
	}
	return c.operators
}

func (c capacities) watches() float64 {
	return float64(c.tenants.watches.Used() + c.operators.watches.Used())
}
