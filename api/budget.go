package api

import (
	"sync"

	"example.com/reeve/api/problem"
)

// Bounds on one node. Past one, the caller gets a 503 at once.
const (
	// maxWork is in units of bytesPerUnit, so that it bounds memory as well as the number of requests.
	maxWork      = 4096
	bytesPerUnit = 64 << 10
	maxWatches   = 20_000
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
	release, ok := b.take(c.OwnTenant(), weight)
	if !ok {
		return problem.Overloaded()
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
