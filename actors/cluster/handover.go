package cluster

import (
	"context"
	"errors"
	"slices"
	"time"
)

// handOverAll waits for the BMC writes under way until the context ends, and then releases every shard.
func (b *balancer) handOverAll(ctx context.Context) error {
	b.moving.Lock()
	defer b.moving.Unlock()
	owned := b.shards.all()
	drain(ctx, owned)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	// The renewal tells the other nodes that this one is leaving, so that they take what it releases.
	return errors.Join(b.membership.renew(ctx), b.handOver(ctx, owned))
}

// handOver stops the shards' actors before it releases the shards.
func (b *balancer) handOver(ctx context.Context, shards []*OwnedShard) error {
	if len(shards) == 0 {
		return nil
	}
	brief, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	drain(brief, shards)
	for _, shard := range shards {
		b.shards.close(shard)
	}
	return errors.Join(b.store.Release(ctx, b.node, IDs(shards)), b.membership.renew(ctx))
}

// drainIdle picks up to n shards that have no BMC write under way, and stops new ones. The next owner would have to
// wait such a write out, so a busy shard moves in a later pass.
func drainIdle(owned []*OwnedShard, n int) []*OwnedShard {
	var idle []*OwnedShard
	for _, shard := range slices.Backward(owned) {
		if len(idle) == n {
			break
		}
		if shard.writes.Load() == 0 {
			shard.draining.Store(true)
			idle = append(idle, shard)
		}
	}
	return idle
}

// drain stops new BMC writes, and waits until those under way are answered and committed, or the context ends.
func drain(ctx context.Context, shards []*OwnedShard) {
	for _, shard := range shards {
		shard.draining.Store(true)
	}
	for _, shard := range shards {
		for shard.writes.Load() > 0 && !shard.Closed() {
			select {
			case <-time.After(10 * time.Millisecond):
			case <-ctx.Done():
				return
			}
		}
	}
}
