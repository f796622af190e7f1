package cluster

import "sync/atomic"

// shardTable holds the shards that this node owns.
type shardTable struct {
	hosts   Hosts
	metrics *metrics

	byID [Shards]atomic.Pointer[OwnedShard]
	// serving counts those that are loaded and not closed.
	serving atomic.Int32
}

// list gives the owned shards for which keep is true.
func (t *shardTable) list(keep func(*OwnedShard) bool) []*OwnedShard {
	var shards []*OwnedShard
	for id := range t.byID {
		if shard := t.byID[id].Load(); shard != nil && keep(shard) {
			shards = append(shards, shard)
		}
	}
	return shards
}

func (t *shardTable) all() []*OwnedShard { return t.list(func(*OwnedShard) bool { return true }) }

// match opens each shard that the site gives to the node, and closes all others.
func (t *shardTable) match(site *Site, node string) {
	for id, lease := range site.Leases {
		owned, mine := t.byID[id].Load(), lease.Owner == node
		if owned != nil && (!mine || owned.Epoch != lease.Epoch) {
			t.remove(owned)
			owned = nil
		}
		if mine && owned == nil {
			t.byID[id].Store(openShard(Shard(id), lease))
			t.metrics.takeovers.Inc()
		}
	}
}

func (t *shardTable) removeAll() {
	for _, shard := range t.all() {
		t.remove(shard)
	}
}

func (t *shardTable) remove(shard *OwnedShard) {
	t.close(shard)
	t.byID[shard.ID].Store(nil)
}

func (t *shardTable) markLoaded(shard *OwnedShard) {
	shard.changing.Lock()
	defer shard.changing.Unlock()
	if !shard.closed.Load() && !shard.loaded.Swap(true) {
		t.serving.Add(1)
	}
}

// close stops a shard's actors. The shard stays in the table until the database says that it is released.
func (t *shardTable) close(shard *OwnedShard) {
	shard.changing.Lock()
	defer shard.changing.Unlock()
	if shard.closed.Swap(true) {
		return
	}
	if shard.loaded.Load() {
		t.serving.Add(-1)
	}
	shard.cancel()
	t.hosts.Stop(shard)
}
