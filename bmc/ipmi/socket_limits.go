package ipmi

import (
	"context"
	"time"

	"example.com/reeve/actors/driver"
)

const defaultMaxConnections = 8192

// socketLimits keeps the client within a number of sockets, those of consoles aside. Each use has a pool of its own,
// so that BMCs that do not answer hold up neither a write nor the polls of the others.
type socketLimits struct {
	kept, reads, readsOfSilent, writes pool
}

func newSocketLimits(total int) socketLimits {
	part := func(divisor int) pool { return make(pool, max(total/divisor, 1)) }
	return socketLimits{kept: part(2), reads: part(4), readsOfSilent: part(8), writes: part(8)}
}

// pool holds a permit for each of its sockets. The nil pool has no limit.
type pool chan struct{}

func (p pool) tryTake() bool {
	select {
	case p <- struct{}{}:
		return true
	default:
		return p == nil
	}
}

func (p pool) take(ctx context.Context, longest time.Duration) *failure {
	if p.tryTake() {
		return nil
	}
	select {
	case p <- struct{}{}:
		return nil
	case <-ctx.Done():
	case <-time.After(longest):
	}
	return fail(driver.Temporary,
		"not sent, because all of this node's connections to BMCs are in use; raise its limit on open files")
}

func (p pool) leave() {
	if p != nil {
		<-p
	}
}
