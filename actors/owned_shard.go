package actors

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// ownedShard is one shard under one epoch, with the actors of its hosts.
type ownedShard struct {
	id    Shard
	epoch int64
	// downSince is when the shard was last served before this owned shard.
	openedAt, downSince time.Time
	// ctx ends with the owned shard, and with it every BMC call.
	ctx    context.Context
	cancel context.CancelFunc

	loaded, closed atomic.Bool
	// draining stops new BMC writes, and writing counts those that are or may be about to be under way.
	draining atomic.Bool
	writing  atomic.Int32

	mu    sync.RWMutex
	hosts map[string]*mailbox
	// removed holds the last versions of removed hosts, against a read that was under way.
	removed map[string]int64
}

func (t *ownedShard) serving() bool { return t != nil && t.loaded.Load() && !t.closed.Load() }

func (t *ownedShard) find(name string) *mailbox {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.hosts[name]
}

// matchShards opens an owned shard for each shard that the site gives this node, and closes all others.
func (f *Fleet) matchShards(site *Site) {
	for shard, lease := range site.Leases {
		held, mine := f.owned[shard].Load(), lease.Owner == f.node.Name
		if held != nil && (!mine || held.epoch != lease.Epoch) {
			f.closeShard(held)
			f.owned[shard].Store(nil)
			held = nil
		}
		if mine && held == nil {
			now := time.Now().UTC()
			opened := &ownedShard{id: Shard(shard), epoch: lease.Epoch, openedAt: now, downSince: now.Add(-lease.Unserved),
				hosts: map[string]*mailbox{}, removed: map[string]int64{}}
			opened.ctx, opened.cancel = context.WithCancel(context.Background())
			f.owned[shard].Store(opened)
			f.metrics.takeovers.Inc()
		}
	}
}

func (f *Fleet) dropShards() { f.matchShards(&Site{}) }

func (f *Fleet) markLoaded(t *ownedShard) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.closed.Load() && !t.loaded.Swap(true) {
		f.loaded.Add(1)
	}
}

func (f *Fleet) closeShard(t *ownedShard) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed.Swap(true) {
		return
	}
	if t.loaded.Load() {
		f.loaded.Add(-1)
	}
	t.cancel()
	for _, box := range t.hosts {
		f.system.Root.Poison(box.pid)
	}
	t.hosts = nil
}

func (f *Fleet) ownedShards() []*ownedShard {
	var held []*ownedShard
	for shard := range f.owned {
		if t := f.owned[shard].Load(); t != nil {
			held = append(held, t)
		}
	}
	return held
}

// adopt gives a stored host to its actor, starting one if there is none.
func (f *Fleet) adopt(t *ownedShard, record Record) *mailbox {
	t.mu.Lock()
	defer t.mu.Unlock()
	name := record.Host.Name
	if t.closed.Load() || record.Version <= t.removed[name] {
		return nil
	}
	if box := t.hosts[name]; box != nil {
		post(box, &record)
		return box
	}
	t.hosts[name] = f.spawn(t, &record)
	return t.hosts[name]
}

// retire stops the actor of a host that is gone.
func (f *Fleet) retire(box *mailbox, version int64) {
	t := box.shard
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.hosts[box.name] == box {
		delete(t.hosts, box.name)
		t.removed[box.name] = version
		f.system.Root.Poison(box.pid)
	}
}

func (f *Fleet) tickAll() {
	for _, t := range f.ownedShards() {
		t.mu.RLock()
		for _, box := range t.hosts {
			box.tick()
		}
		t.mu.RUnlock()
	}
}
