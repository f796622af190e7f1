package api

import (
	"context"
	"fmt"
	"time"

	"example.com/reeve/actors/fair"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
)

// recheckAfter is how long a request may have waited for a permit before its token is checked again, so that a
// revocation also ends the requests that have queued up.
const recheckAfter = 100 * time.Millisecond

// shares is what one request holds of its class's capacity.
type shares struct {
	capacity *capacity
	// memory is given back when the request ends or becomes a watch, and lasting only when it ends.
	memory, lasting []func()
	// permit is one to run, to ask a host or to allocate. It and heavy are nil unless they are held.
	permit, heavy func()
	// overloaded says that the request was refused for want of capacity.
	overloaded bool
}

func (c *call) budgetName() string {
	if c.capacity.shared {
		return c.Label()
	}
	return ""
}

func (c *call) overload(what string) *problem.Error {
	c.overloaded = true
	return problem.New(wire.CodeUnavailable, "this would pass the node's limit "+what+
		", or this caller's share of that; try again shortly")
}

func (c *call) outOfMemory() *problem.Error {
	return c.overload(fmt.Sprintf("of %d MiB for requests under way and their unread answers",
		memoryUnits*bytesPerUnit>>20))
}

// takeMemory holds units of memory until the request ends.
func (c *call) takeMemory(units int) error {
	release, ok := c.capacity.memory.Take(c.budgetName(), units)
	if !ok {
		return c.outOfMemory()
	}
	c.memory = append(c.memory, release)
	return nil
}

// overdrawMemory is for bytes that cannot be refused any more. The caller's next requests pay for them.
func (c *call) overdrawMemory(bytes int) (release func()) {
	return c.capacity.memory.Overdraw(c.budgetName(), bytes/bytesPerUnit)
}

func (c *call) takeConnection() error {
	release, ok := c.gate.capacities.connections.Take(c.Label(), 1)
	if !ok {
		return c.overload("on open requests, which follows from its limit on open files")
	}
	c.lasting = append(c.lasting, release)
	return nil
}

// takeBatch refuses at once a batch that could only wait for the caller's other batches to use the hosts up.
func (c *call) takeBatch(count int) error {
	release, ok := c.capacity.batches.TryAcquire(c.Label(), int64(count))
	if !ok {
		c.overloaded = true
		return problem.New(wire.CodeUnavailable, fmt.Sprintf("with those that are under way, the caller's batches would "+
			"pass the limit of %d instances at once; try again when they have been answered", wire.MaxBatch))
	}
	c.lasting = append(c.lasting, release)
	return nil
}

// becomeWatch trades the request's memory and permits for a place among the streams and waits.
func (c *call) becomeWatch() error {
	c.releasePermits()
	releaseAll(&c.memory)
	c.watching = true
	if !c.capacity.shared {
		if release, ok := c.gate.capacities.operatorWatches.Take("", 1); ok {
			c.lasting = append(c.lasting, release)
			return nil
		}
		if err := c.takeConnection(); err != nil {
			return err
		}
	}
	release, ok := c.gate.capacities.watches.Take(c.budgetName(), 1)
	if !ok {
		return c.overload(fmt.Sprintf("of %d streams and waits", maxWatches))
	}
	c.lasting = append(c.lasting, release)
	return nil
}

// becomeTerminal is becomeWatch, with a place among the terminals too.
func (c *call) becomeTerminal() error {
	var release func()
	var ok bool
	if !c.capacity.shared {
		release, ok = c.gate.capacities.operatorTerminals.Take(c.Label(), 1)
	}
	if !ok {
		release, ok = c.gate.capacities.terminals.Take(c.Label(), 1)
	}
	if !ok {
		return c.overload(fmt.Sprintf("of %d attached terminals", c.gate.capacities.maxTerminals))
	}
	c.lasting = append(c.lasting, release)
	return c.becomeWatch()
}

// run waits until the request may use the CPU and a connection to the database.
func (c *call) run(ctx context.Context) error { return c.acquire(ctx, &c.permit, c.capacity.running) }

// runHeavy is run for costly work.
func (c *call) runHeavy(ctx context.Context) error {
	if c.heavy == nil {
		// Permits are taken in this order, or two requests could wait for each other's.
		release(&c.permit)
		if err := c.acquire(ctx, &c.heavy, c.capacity.heavy); err != nil {
			return err
		}
	}
	if c.permit != nil {
		return nil
	}
	return c.run(ctx)
}

// heavily does one costly step of a request that may otherwise be light.
func (c *call) heavily(ctx context.Context, step func() error) error {
	if c.heavy == nil {
		defer release(&c.heavy)
	}
	if err := c.runHeavy(ctx); err != nil {
		return err
	}
	return step()
}

// awaitHost lets the caller's other requests run while this one waits for a host's actor, which may be on a node that
// does not answer.
func (c *call) awaitHost(ctx context.Context) error {
	release(&c.heavy)
	return c.acquire(ctx, &c.permit, c.capacity.asking)
}

// awaitAllocation is awaitHost for a request that may wait for locks.
func (c *call) awaitAllocation(ctx context.Context) error {
	release(&c.heavy)
	return c.acquire(ctx, &c.permit, c.capacity.allocating)
}

// acquire replaces the permit that is held.
func (c *call) acquire(ctx context.Context, held *func(), from *fair.Semaphore) (err error) {
	release(held)
	began := time.Now()
	if *held, err = from.Acquire(ctx, c.Label()); err != nil {
		return problem.New(wire.CodeUnavailable,
			"the request's time ran out while it waited behind others; send fewer at once, and try again")
	}
	if c.capacity.memory.Overdrawn(c.budgetName()) {
		return c.outOfMemory()
	}
	if time.Since(began) > recheckAfter {
		return c.gate.tokens.Recheck(ctx, &c.Caller)
	}
	return nil
}

func (c *call) releasePermits() {
	release(&c.permit)
	release(&c.heavy)
}

func (c *call) releaseShares() {
	c.releasePermits()
	releaseAll(&c.memory)
	releaseAll(&c.lasting)
}

func release(held *func()) {
	if *held != nil {
		(*held)()
		*held = nil
	}
}

func releaseAll(held *[]func()) {
	for _, release := range *held {
		release()
	}
	*held = nil
}
