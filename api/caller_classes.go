package api

import (
	"cmp"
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
	// The classes share maxWatches, and operators have operatorWatches beside those.
	maxWatches      = 20_000
	operatorWatches = 1000
	// The same goes for the terminals that are attached to serial consoles, which also count as watches.
	sharedTerminals   = 192
	operatorTerminals = 64
	// A terminal on another node's host keeps a connection to that node busy, and a node has fewer of those when its limit
	// on open files is low. So the terminals shrink in step with the API's connections, below this many.
	connectionsForAllTerminals = 24_000
)

// capacity is what one class of callers may use of a node. No class can take another's.
type capacity struct {
	// shared has each caller of the class keep to a fair share. Otherwise they are trusted with all of it.
	shared bool
	// database chooses the class's connections.
	database func(context.Context) context.Context

	memory *fair.Budget

	// A request waits for a permit to run, and for one to run something that takes much CPU or memory. While it waits for
	// a host's actor or for locks, it holds a permit for that in place of those.
	running, heavy, asking, allocating *fair.Semaphore
	// replaying is held by the stream that reads past events, and sending by the large answer whose turn it is.
	replaying, sending *fair.Semaphore
	// batches has a permit for each instance of the batches that are under way.
	batches *fair.Semaphore
}

// capacities are a node's classes of callers.
type capacities struct {
	// tenants include the read-only tokens, which are given to dashboards and other programs that nobody watches.
	tenants, operators *capacity
	// urgent is for the routes with which an operator stops something.
	urgent *capacity

	// connections counts tenants' requests, and those of operators' watches that do not fit in operatorWatches.
	connections, watches, operatorWatches *fair.Budget
	terminals, operatorTerminals          *fair.Budget
	// maxTerminals is the two budgets of terminals together.
	maxTerminals int
}

// newCapacities takes zero for any number of connections.
func newCapacities(maxConnections int) capacities {
	maxConnections = cmp.Or(maxConnections, math.MaxInt32)
	trusted := func(database func(context.Context) context.Context) *capacity {
		return &capacity{
			database: database, memory: fair.NewBudget(memoryUnits, fair.Half), heavy: fair.NewSemaphore(2, 3),
			batches: fair.NewSemaphore(wire.MaxBatch, math.MaxInt64),
		}
	}
	terminals := func(most int) int {
		// Half of two is the least that a caller can use.
		return max(most*min(maxConnections, connectionsForAllTerminals)/connectionsForAllTerminals, 2)
	}
	return capacities{
		// What these leave of the connections is for operators' short requests.
		connections:       fair.NewBudget(maxConnections/8*7, fair.SevenEighths),
		operatorWatches:   fair.NewBudget(min(operatorWatches, maxConnections/16), fair.Half),
		watches:           fair.NewBudget(maxWatches, fair.Half),
		terminals:         fair.NewBudget(terminals(sharedTerminals), fair.Half),
		operatorTerminals: fair.NewBudget(terminals(operatorTerminals), fair.Half),
		maxTerminals:      terminals(sharedTerminals) + terminals(operatorTerminals),
		operators:         trusted(persistence.ForOperators), urgent: trusted(persistence.ForNode),
		tenants: &capacity{
			shared: true, database: persistence.ForTenants, memory: fair.NewBudget(memoryUnits, fair.Half),
			// One heavy request at a time leaves a core for the others, even on a small machine.
			running: fair.NewSemaphore(3, 64), heavy: fair.NewSemaphore(1, 4), asking: fair.NewSemaphore(8, 1024),
			// Fewer than the tenants' connections, so that reads go on while allocations wait for locks.
			allocating: fair.NewSemaphore(2, 4),
			replaying:  fair.NewSemaphore(1, math.MaxInt64), sending: fair.NewSemaphore(1, math.MaxInt64),
			batches: fair.NewSemaphore(wire.MaxBatch, math.MaxInt64),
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

func (c capacities) openWatches() float64 {
	return float64(c.watches.Used() + c.operatorWatches.Used())
}

func (c capacities) openTerminals() float64 {
	return float64(c.terminals.Used() + c.operatorTerminals.Used())
}
