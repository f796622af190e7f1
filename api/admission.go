package api

import (
	"crypto/sha256"
	"fmt"
	"sync"

	"golang.org/x/time/rate"

	"example.com/reeve/api/wire"
)

// Bounds on one node. Past one, the caller gets a 503 at once.
const (
	// maxWork is in units of bytesPerUnit, so that it bounds memory as well as the number of requests.
	maxWork      = 4096
	bytesPerUnit = 64 << 10
	maxWatches   = 20_000
	maxLookups   = 4096
)

// budget admits by count. One tenant gets half of it at most, so that the others are still served.
type budget struct {
	limit int

	mutex    sync.Mutex
	used     int
	byTenant map[string]int
}

func newBudget(limit int) *budget { return &budget{limit: limit, byTenant: map[string]int{}} }

// take takes a share for a tenant, or with an empty name for an operator.
func (b *budget) take(tenant string, weight int) (release func(), ok bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.used+weight > b.limit || tenant != "" && b.byTenant[tenant]+weight > b.limit/2 {
		return nil, false
	}
	b.add(tenant, weight)
	return func() {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		b.add(tenant, -weight)
	}, true
}

func (b *budget) add(tenant string, weight int) {
	b.used += weight
	if b.byTenant[tenant] += weight; b.byTenant[tenant] == 0 {
		delete(b.byTenant, tenant)
	}
}

func (b *budget) inUse() float64 {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return float64(b.used)
}

// occupy adds to the call's shares.
func (c *call) occupy(b *budget, weight int) error {
	release, ok := b.take(c.confinedTo(), weight)
	if !ok {
		return overloaded()
	}
	c.shares = append(c.shares, release)
	return nil
}

func (c *call) releaseShares() {
	for _, release := range c.shares {
		release()
	}
	c.shares = nil
}

func overloaded() *problem {
	return newProblem(wire.CodeUnavailable, "too many requests are under way; try again shortly")
}

// burstSeconds is how many seconds of its rate a token may spend at once.
const burstSeconds = 10

// rates has a bucket for each good token that is in use.
type rates struct {
	perSecond int
	buckets   sync.Map
}

type tokenHash = [sha256.Size]byte

func (r *rates) spend(token tokenHash) error {
	if bucket, ok := r.buckets.Load(token); ok && !bucket.(*rate.Limiter).Allow() {
		return newProblem(wire.CodeRateLimited, fmt.Sprintf(
			"the token is over its limit of %d requests a second; slow down, and use ?wait= or the event stream in "+
				"place of polling", r.perSecond))
	}
	return nil
}

// track gives a token its bucket. Only good ones get one, so guesses take no memory.
func (r *rates) track(token tokenHash) {
	if _, ok := r.buckets.Load(token); !ok && r.perSecond > 0 {
		bucket, _ := r.buckets.LoadOrStore(token, rate.NewLimiter(rate.Limit(r.perSecond), burstSeconds*r.perSecond))
		bucket.(*rate.Limiter).Allow()
	}
}

// forgetIdle drops the buckets that are full, which a new one is too.
func (r *rates) forgetIdle() {
	for token, bucket := range r.buckets.Range {
		if bucket := bucket.(*rate.Limiter); bucket.Tokens() >= float64(bucket.Burst()) {
			r.buckets.Delete(token)
		}
	}
}

// beginWatching trades the call's share of the work for one of the watches, which last and cost little.
func (s *Server) beginWatching(c *call) error {
	c.releaseShares()
	c.watching = true
	return c.occupy(s.watches, 1)
}
