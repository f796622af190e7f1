package boot

import (
	"context"
	"sync"
	"time"

	"example.com/reeve/actors/spec"
)

// A tenant is root on its machines, so each attempt gets only a share of the seed route. A reply costs it a
// second, and another for each seedBytesPerSecond. It may be seedBurst ahead of the clock, which no boot uses up.
const (
	seedRequestsAtOnce = 2
	seedBytesPerSecond = 128 << 10
	seedBurst          = 30 * time.Second
)

func seedCost(replyBytes int) time.Duration {
	return time.Second + time.Duration(replyBytes)*time.Second/seedBytesPerSecond
}

// attemptKey has the token, so that nobody who lacks it can use up a host's share.
type attemptKey struct {
	host  string
	token spec.Secret
}

// seedPacer knows the attempts that have a request in progress, or have been charged lately.
type seedPacer struct {
	mu     sync.Mutex
	shares map[attemptKey]*seedShare
}

type seedShare struct {
	// slots holds one element for each request that has been let in.
	slots chan struct{}

	// The pacer's mutex guards the rest.
	requests  int
	paidUntil time.Time
	expiry    *time.Timer
}

// admit waits until the attempt may have another reply. Unless it fails, call done with what the reply cost.
func (p *seedPacer) admit(ctx context.Context, key attemptKey) (done func(cost time.Duration), err error) {
	share := p.join(key)
	select {
	case share.slots <- struct{}{}:
	case <-ctx.Done():
		p.leave(key, share, 0)
		return nil, ctx.Err()
	}
	done = func(cost time.Duration) {
		p.leave(key, share, cost)
		<-share.slots
	}
	for wait := p.wait(share); wait > 0; wait = p.wait(share) {
		if err := sleep(ctx, wait); err != nil {
			done(0)
			return nil, err
		}
	}
	return done, nil
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *seedPacer) join(key attemptKey) *seedShare {
	p.mu.Lock()
	defer p.mu.Unlock()
	share := p.shares[key]
	if share == nil {
		share = &seedShare{slots: make(chan struct{}, seedRequestsAtOnce)}
		p.shares[key] = share
	}
	if share.expiry != nil {
		share.expiry.Stop()
	}
	share.requests++
	return share
}

func (p *seedPacer) wait(share *seedShare) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return max(time.Until(share.paidUntil), 0) - seedBurst
}

func (p *seedPacer) leave(key attemptKey, share *seedShare, cost time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	ahead := max(time.Until(share.paidUntil), 0) + cost
	share.paidUntil = time.Now().Add(ahead)
	share.requests--
	switch {
	case share.requests > 0:
	case ahead == 0:
		delete(p.shares, key)
	default:
		share.expiry = time.AfterFunc(ahead, func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			if p.shares[key] == share && share.requests == 0 && time.Until(share.paidUntil) <= 0 {
				delete(p.shares, key)
			}
		})
	}
}
