package admission

import (
	"context"
	"fmt"

	"example.com/reeve/api/auth"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
)

// Ticket is what one request holds of the limits. The zero Ticket holds nothing, and can only be released.
type Ticket struct {
	limits *Limits
	class  *Class
	caller *auth.Caller

	// memory is given back when the request ends or becomes a watch, and untilEnd only when it ends.
	memory, untilEnd []func()
	// permit is one to run, to ask a host or to allocate. It and heavy are nil unless they are held.
	permit, heavy func()

	overloaded, watching bool
}

// Shared says whether the caller is kept to a fair share, as tenants and read-only tokens are.
func (t *Ticket) Shared() bool { return t.class.shared }

// Overloaded says whether the request was refused because a budget was used up.
func (t *Ticket) Overloaded() bool { return t.overloaded }

// Watching says whether the request has become a wait, a stream or a terminal.
func (t *Ticket) Watching() bool { return t.watching }

// WithDatabase has queries under the context use the connections of the caller's class.
func (t *Ticket) WithDatabase(ctx context.Context) context.Context { return t.class.database(ctx) }

// OnRelease adds to what is given back when the request ends.
func (t *Ticket) OnRelease(release ...func()) { t.untilEnd = append(t.untilEnd, release...) }

// Release gives everything back. It may be called again.
func (t *Ticket) Release() {
	t.ReleasePermits()
	releaseAll(&t.memory)
	releaseAll(&t.untilEnd)
}

func releaseAll(held *[]func()) {
	for _, release := range *held {
		release()
	}
	*held = nil
}

func (t *Ticket) budgetName() string {
	if t.class.shared {
		return t.caller.Label()
	}
	return ""
}

func (t *Ticket) overload(what string) *problem.Error {
	t.overloaded = true
	return problem.New(wire.CodeUnavailable, "this would pass the node's limit "+what+
		", or this caller's share of that; try again shortly")
}

func (t *Ticket) outOfMemory() *problem.Error {
	return t.overload(fmt.Sprintf("of %d MiB for requests under way and their unread answers",
		MemoryUnits*BytesPerUnit>>20))
}

// TakeMemory holds the whole units of some bytes until the request ends.
func (t *Ticket) TakeMemory(bytes int) error {
	release, ok := t.class.Memory.Take(t.budgetName(), bytes/BytesPerUnit)
	if !ok {
		return t.outOfMemory()
	}
	t.memory = append(t.memory, release)
	return nil
}

// OverdrawMemory is for bytes that cannot be refused any more. The caller's next requests pay for them.
func (t *Ticket) OverdrawMemory(bytes int) (release func()) {
	return t.class.Memory.Overdraw(t.budgetName(), bytes/BytesPerUnit)
}

func (t *Ticket) takeConnection() error {
	release, ok := t.limits.Connections.Take(t.caller.Label(), 1)
	if !ok {
		return t.overload("on open requests, which follows from its limit on open files")
	}
	t.OnRelease(release)
	return nil
}

// TakeBatch refuses at once a batch that could only wait for the caller's other batches to use the hosts up.
func (t *Ticket) TakeBatch(count int) error {
	release, ok := t.class.batches.TryAcquire(t.caller.Label(), int64(count))
	if !ok {
		t.overloaded = true
		return problem.New(wire.CodeUnavailable, fmt.Sprintf("with those that are under way, the caller's batches would "+
			"pass the limit of %d instances at once; try again when they have been answered", wire.MaxBatch))
	}
	t.OnRelease(release)
	return nil
}

// BecomeWatch trades the request's memory and permits for a place among the streams and waits.
func (t *Ticket) BecomeWatch() error {
	t.ReleasePermits()
	releaseAll(&t.memory)
	t.watching = true
	if !t.class.shared {
		if release, ok := t.limits.OperatorWatches.Take("", 1); ok {
			t.OnRelease(release)
			return nil
		}
		if err := t.takeConnection(); err != nil {
			return err
		}
	}
	release, ok := t.limits.Watches.Take(t.budgetName(), 1)
	if !ok {
		return t.overload(fmt.Sprintf("of %d streams and waits", MaxWatches))
	}
	t.OnRelease(release)
	return nil
}

// BecomeTerminal is BecomeWatch, with a place among the terminals too.
func (t *Ticket) BecomeTerminal() error {
	var release func()
	var ok bool
	if !t.class.shared {
		release, ok = t.limits.OperatorTerminals.Take(t.caller.Label(), 1)
	}
	if !ok {
		release, ok = t.limits.Terminals.Take(t.caller.Label(), 1)
	}
	if !ok {
		return t.overload(fmt.Sprintf("of %d attached terminals", t.limits.maxTerminals))
	}
	t.OnRelease(release)
	return t.BecomeWatch()
}
