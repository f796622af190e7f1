package boot

import (
	"container/list"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"example.com/reeve/actors/fair"
	"example.com/reeve/boot/cloudinit"
)

// seedKeptFor outlasts the requests of one boot, and keeps the secrets of a deleted instance no longer.
const seedKeptFor = time.Minute

var errNoRoomForSeed = errors.New("the memory for seeds is in use")

// seedCache prepares one seed at a time, and shares the result among all requests for the same content.
// Seeds that wait for their turn or are being sent count against its limit, and cannot be evicted.
// Tenants take turns, and each has only a share of that limit.
type seedCache struct {
	prepare func(cloudinit.Seed) *cloudinit.Prepared
	// limit bounds the bytes of all entries, and mostPrepared what prepare adds to one.
	limit, mostPrepared int
	// turn is held while prepare runs.
	turn *fair.Semaphore
	// inUse is the bytes of the entries that are not idle, by the tenant that came first.
	inUse *fair.Budget

	mu      sync.Mutex
	size    int
	entries map[cloudinit.Seed]*seedEntry
	// idle holds the entries that no request uses, the oldest first.
	idle list.List
}

type seedEntry struct {
	seed cloudinit.Seed
	// ready is set after prepared.
	ready    atomic.Bool
	prepared *cloudinit.Prepared

	// The cache's mutex guards the rest.
	size  int
	users int
	// charges give back what the entry has of inUse.
	charges []func()
	inIdle  *list.Element
	expiry  *time.Timer
}

// seedEntryOverhead stands for an entry's own structures, so that empty seeds are not free.
const seedEntryOverhead = 1 << 10

func newSeedCache(prepare func(cloudinit.Seed) *cloudinit.Prepared, limit, mostPrepared int) *seedCache {
	return &seedCache{
		prepare: prepare, limit: limit, mostPrepared: mostPrepared,
		turn: fair.NewSemaphore(1, 1), inUse: fair.NewBudget(limit, fair.Half), entries: map[cloudinit.Seed]*seedEntry{},
	}
}

// get returns what prepare makes of a seed. Unless it fails, call release when that is no longer used.
func (c *seedCache) get(
	ctx context.Context, tenant string, seed cloudinit.Seed,
) (prepared *cloudinit.Prepared, release func(), err error) {
	entry, err := c.use(tenant, seed)
	if err != nil {
		return nil, nil, err
	}
	if err := c.await(ctx, tenant, entry); err != nil {
		c.release(entry)
		return nil, nil, err
	}
	return entry.prepared, func() { c.release(entry) }, nil
}

func (c *seedCache) use(tenant string, seed cloudinit.Seed) (*seedEntry, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.entries[seed]
	isNew := entry == nil
	if isNew {
		entry = &seedEntry{seed: seed, size: seed.Size() + seedEntryOverhead}
	}
	if entry.users == 0 {
		charge, ok := c.inUse.Take(tenant, entry.size)
		if !ok {
			return nil, errNoRoomForSeed
		}
		// Waiting seeds must leave room to prepare one of them.
		if isNew && !c.makeRoom(entry.size+c.mostPrepared) {
			charge()
			return nil, errNoRoomForSeed
		}
		entry.charges = append(entry.charges, charge)
	}
	if isNew {
		c.entries[seed] = entry
		c.size += entry.size
	}
	c.leaveIdle(entry)
	entry.users++
	return entry, nil
}

// await has the first request that gets the turn prepare the entry for all.
func (c *seedCache) await(ctx context.Context, tenant string, entry *seedEntry) error {
	if entry.ready.Load() {
		return nil
	}
	release, err := c.turn.Acquire(ctx, tenant)
	if err != nil {
		return err
	}
	defer release()
	if entry.ready.Load() {
		return nil
	}
	if c.inUse.Overdrawn(tenant) || !c.grow(entry, c.mostPrepared) {
		return errNoRoomForSeed
	}
	unused := c.mostPrepared
	defer func() { c.grow(entry, -unused) }()
	if entry.prepared = c.prepare(entry.seed); entry.prepared != nil {
		unused -= entry.prepared.Size()
		c.mu.Lock()
		entry.charges = append(entry.charges, c.inUse.Overdraw(tenant, entry.prepared.Size()))
		c.mu.Unlock()
	}
	entry.ready.Store(true)
	return nil
}

func (c *seedCache) grow(entry *seedEntry, bytes int) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.makeRoom(bytes) {
		return false
	}
	entry.size += bytes
	c.size += bytes
	return true
}

func (c *seedCache) release(entry *seedEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry.users--; entry.users > 0 {
		return
	}
	for _, giveBack := range entry.charges {
		giveBack()
	}
	entry.charges = nil
	if !entry.ready.Load() {
		c.evict(entry)
		return
	}
	inIdle := c.idle.PushBack(entry)
	entry.inIdle = inIdle
	entry.expiry = time.AfterFunc(seedKeptFor, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if entry.inIdle == inIdle {
			c.evict(entry)
		}
	})
}

func (c *seedCache) makeRoom(bytes int) bool {
	for c.size+bytes > c.limit && c.idle.Len() > 0 {
		c.evict(c.idle.Front().Value.(*seedEntry))
	}
	return c.size+bytes <= c.limit
}

func (c *seedCache) evict(entry *seedEntry) {
	c.leaveIdle(entry)
	delete(c.entries, entry.seed)
	c.size -= entry.size
	// A stopped timer can keep the entry in memory for a while.
	entry.seed, entry.prepared = cloudinit.Seed{}, nil
}

func (c *seedCache) leaveIdle(entry *seedEntry) {
	if entry.inIdle != nil {
		c.idle.Remove(entry.inIdle)
		entry.inIdle = nil
		entry.expiry.Stop()
	}
}
