package cluster

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

// ErrNoLease is why a node without a valid lease refuses a request.
var ErrNoLease = errors.New("this node has lost touch with its database; try again shortly")

// NodeLease is this node's right to act, as of its last renewal. Reading it takes no lock.
type NodeLease struct {
	// until is measured from origin, on the monotonic clock.
	origin time.Time
	until  atomic.Int64

	site   atomic.Pointer[Site]
	paused atomic.Bool
	outage atomic.Pointer[Outage]
	// held is open until the lease runs out, and running until the site is paused.
	held, running permit
	expiry        *time.Timer
}

// Outage is a stretch of time without a lease. Each has an address of its own, so comparing pointers finds a new one.
type Outage struct{ Since time.Time }

// Valid says whether the node may reply for its hosts and write to their BMCs now.
func (l *NodeLease) Valid() bool { return time.Since(l.origin) < time.Duration(l.until.Load()) }

// Paused says whether an operator has paused the site.
func (l *NodeLease) Paused() bool { return l.paused.Load() }

// Site is the database's view at the last renewal. Callers must not change it.
func (l *NodeLease) Site() *Site { return l.site.Load() }

// LastOutage is nil if the lease has never run out.
func (l *NodeLease) LastOutage() *Outage { return l.outage.Load() }

// WhenLost calls f once the lease runs out, unless stop is called first.
func (l *NodeLease) WhenLost(f func()) (stop func() bool) { return l.held.whenClosed(f) }

// WhenPaused calls f once the site is paused, unless stop is called first.
func (l *NodeLease) WhenPaused(f func()) (stop func() bool) { return l.running.whenClosed(f) }

// Checked gives a context that checks the lease in every call of Err, and calls cancel if it has run out. A BMC write
// is many requests long, and after a freeze of the process the next of them could be quicker than the timer behind
// [NodeLease.WhenLost].
func (l *NodeLease) Checked(ctx context.Context, cancel context.CancelFunc) context.Context {
	return checkedContext{ctx, cancel, l}
}

type checkedContext struct {
	context.Context
	cancel context.CancelFunc
	lease  *NodeLease
}

func (c checkedContext) Err() error {
	if !c.lease.Valid() {
		c.cancel()
	}
	return c.Context.Err()
}

// extend makes the lease valid until end, and says whether it had run out meanwhile.
func (l *NodeLease) extend(end time.Time) (hadRunOut bool) {
	if l.expiry != nil {
		l.expiry.Stop()
	}
	l.held.set(true)
	l.expiry = time.AfterFunc(time.Until(end), func() { l.held.set(false) })
	oldEnd := time.Duration(l.until.Swap(int64(end.Sub(l.origin))))
	return time.Since(l.origin) >= oldEnd
}

func (l *NodeLease) revoke() { l.until.Store(0) }

// setPaused says whether that changed anything.
func (l *NodeLease) setPaused(paused bool) (changed bool) {
	l.running.set(!paused)
	return l.paused.Swap(paused) != paused
}

// permit is a condition that BMC writes need for as long as they are under way.
type permit struct {
	mu     sync.Mutex
	ctx    context.Context
	cancel context.CancelFunc
}

func (p *permit) set(open bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx == nil || open && p.ctx.Err() != nil {
		p.ctx, p.cancel = context.WithCancel(context.Background())
	}
	if !open {
		p.cancel()
	}
}

// whenClosed calls end once the permit is withdrawn, unless stop is called first.
func (p *permit) whenClosed(end func()) (stop func() bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return context.AfterFunc(p.ctx, end)
}
