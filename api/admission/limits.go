package admission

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
	// A request takes one unit of memory, and one more for each BytesPerUnit of its body and of its unread answer.
	MemoryUnits  = 4096
	BytesPerUnit = 32 << 10
	// The classes share MaxWatches, and operators have operatorWatches beside those.
	MaxWatches      = 20_000
	operatorWatches = 1000
	// The same goes for the terminals that are attached to serial consoles, which also count as watches.
	sharedTerminals   = 192
	operatorTerminals = 64
	// A terminal on another node's host keeps a connection to that node busy, and a node has fewer of those when its limit
	// on open files is low. So the terminals shrink in step with the API's connections, below this many.
	connectionsForAllTerminals = 24_000
)

// Class is what one class of callers may use of a node.
type Class struct {
	// Memory is in units.
	Memory *fair.Budget

	// shared has each caller of the class keep to a fair share. Otherwise they are trusted with all of it.
	shared bool
	// database chooses the class's connections.
	database func(context.Context) context.Context

	// A request waits for a permit to run, and for one to run something that takes much CPU or memory. While it waits for
	// a host's actor or for locks, it holds a permit for that in place of those.
	running, heavy, asking, allocating *fair.Semaphore
	// replaying is held by the stream that reads past events.
	replaying *fair.Semaphore
	// batches has a permit for each instance of the batches that are under way.
	batches *fair.Semaphore
}

// Limits are those of one node.
type Limits struct {
	// Tenants include the read-only tokens, which are given to dashboards and other programs that nobody watches.
	Tenants, Operators *Class
	// urgent is for the routes with which an operator stops something.
	urgent *Class

	// Connections counts tenants' requests, and those of operators' watches that do not fit in OperatorWatches.
	Connections, Watches, OperatorWatches *fair.Budget
	Terminals, OperatorTerminals          *fair.Budget
	// maxTerminals is the two budgets of terminals together.
	maxTerminals int

	// Only tenants' answers and streams are paced.
	answers *fair.Pacer
	streams streamPaces

	tokens *auth.Authenticator
}

// NewLimits takes zero for any number of connections.
func NewLimits(maxConnections int, tokens *auth.Authenticator) *Limits {
	maxConnections = cmp.Or(maxConnections, math.MaxInt32)
	trusted := func(database func(context.Context) context.Context) *Class {
		return &Class{
			database: database, Memory: fair.NewBudget(MemoryUnits, fair.Half), heavy: fair.NewSemaphore(2, 3),
			batches: fair.NewSemaphore(wire.MaxBatch, math.MaxInt64),
		}
	}
	terminals := func(most int) int {
		// Half of two is the least that a caller can use.
		return max(most*min(maxConnections, connectionsForAllTerminals)/connectionsForAllTerminals, 2)
	}
	return &Limits{
		// What these leave of the connections is for operators' short requests.
		Connections:       fair.NewBudget(maxConnections/8*7, fair.SevenEighths),
		OperatorWatches:   fair.NewBudget(min(operatorWatches, maxConnections/16), fair.Half),
		Watches:           fair.NewBudget(MaxWatches, fair.Half),
		Terminals:         fair.NewBudget(terminals(sharedTerminals), fair.Half),
		OperatorTerminals: fair.NewBudget(terminals(operatorTerminals), fair.Half),
		maxTerminals:      terminals(sharedTerminals) + terminals(operatorTerminals),
		Operators:         trusted(persistence.ForOperators), urgent: trusted(persistence.ForNode),
		Tenants: &Class{
			shared: true, database: persistence.ForTenants, Memory: fair.NewBudget(MemoryUnits, fair.Half),
			// One heavy request at a time leaves a core for the others, even on a small machine.
			running: fair.NewSemaphore(3, 64), heavy: fair.NewSemaphore(1, 4), asking: fair.NewSemaphore(8, 1024),
			// Fewer than the tenants' connections, so that reads go on while allocations wait for locks.
			allocating: fair.NewSemaphore(2, 4),
			replaying:  fair.NewSemaphore(1, math.MaxInt64),
			batches:    fair.NewSemaphore(wire.MaxBatch, math.MaxInt64),
		},
		answers: fair.NewPacer(answerBytesPerSecond, math.MaxInt64),
		streams: streamPaces{byCaller: map[string]*StreamPace{}},
		tokens:  tokens,
	}
}

// Admit takes what every request needs. The ticket must be released, also after an error. An urgent request is one
// that stops something.
func (l *Limits) Admit(caller *auth.Caller, urgent bool) (Ticket, error) {
	t := Ticket{limits: l, class: l.Operators, caller: caller}
	switch {
	case caller.Role() != wire.RoleOperator:
		t.class = l.Tenants
		if err := t.takeConnection(); err != nil {
			return t, err
		}
	case urgent:
		t.class = l.urgent
	}
	err := t.TakeMemory(BytesPerUnit)
	return t, err
}

// OpenWatches counts the streams, waits and terminals.
func (l *Limits) OpenWatches() float64 { return float64(l.Watches.Used() + l.OperatorWatches.Used()) }

// OpenTerminals counts the terminals alone.
func (l *Limits) OpenTerminals() float64 {
	return float64(l.Terminals.Used() + l.OperatorTerminals.Used())
}
