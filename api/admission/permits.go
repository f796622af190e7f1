package admission

import (
	"context"
	"time"

	"example.com/reeve/actors/fair"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
)

// RecheckAfter is how long a request may have waited for a permit before its token is checked again, so that a
// revocation also ends the requests that have queued up.
const RecheckAfter = 100 * time.Millisecond

// Run waits until the request may use the CPU and a connection to the database.
func (t *Ticket) Run(ctx context.Context) error { return t.acquire(ctx, &t.permit, t.class.running) }

// RunHeavy is Run for costly work.
func (t *Ticket) RunHeavy(ctx context.Context) error {
	if t.heavy == nil {
		// Permits are taken in this order, or two requests could wait for each other's.
		release(&t.permit)
		if err := t.acquire(ctx, &t.heavy, t.class.heavy); err != nil {
			return err
		}
	}
	if t.permit != nil {
		return nil
	}
	return t.Run(ctx)
}

// RunHeavyStep does one costly step of a request that may otherwise be light.
func (t *Ticket) RunHeavyStep(ctx context.Context, step func() error) error {
	if t.heavy == nil {
		defer release(&t.heavy)
	}
	if err := t.RunHeavy(ctx); err != nil {
		return err
	}
	return step()
}

// AwaitHost comes before a wait for a host's actor, which may be on a node that does not answer.
func (t *Ticket) AwaitHost(ctx context.Context) error { return t.tradePermits(ctx, t.class.asking) }

// AwaitAllocation comes before a wait for locks in the database.
func (t *Ticket) AwaitAllocation(ctx context.Context) error {
	return t.tradePermits(ctx, t.class.allocating)
}

// tradePermits lets the caller's other requests run while this one only waits.
func (t *Ticket) tradePermits(ctx context.Context, waiting *fair.Semaphore) error {
	release(&t.heavy)
	return t.acquire(ctx, &t.permit, waiting)
}

// AwaitReplay lets only one of a caller's streams read past events at a time.
func (t *Ticket) AwaitReplay(ctx context.Context) (release func(), err error) {
	return t.class.replaying.Acquire(ctx, t.caller.Label())
}

// acquire replaces the permit that is held.
func (t *Ticket) acquire(ctx context.Context, held *func(), from *fair.Semaphore) (err error) {
	release(held)
	began := time.Now()
	if *held, err = from.Acquire(ctx, t.caller.Label()); err != nil {
		return problem.New(wire.CodeUnavailable,
			"the request's time ran out while it waited behind others; send fewer at once, and try again")
	}
	if t.class.Memory.Overdrawn(t.budgetName()) {
		return t.outOfMemory()
	}
	if time.Since(began) > RecheckAfter {
		return t.limits.tokens.Recheck(ctx, t.caller)
	}
	return nil
}

// ReleasePermits keeps the request's memory and its places.
func (t *Ticket) ReleasePermits() {
	release(&t.permit)
	release(&t.heavy)
}

func release(held *func()) {
	if *held != nil {
		(*held)()
		*held = nil
	}
}
