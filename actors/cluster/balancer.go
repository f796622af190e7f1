package cluster

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
)

// balancer takes, loads and hands over shards, so that this node serves its share.
type balancer struct {
	node       Node
	store      Store
	hosts      Hosts
	membership *membership
	shards     *shardTable
	log        *slog.Logger

	// started is set once the node has loaded its first share.
	started    atomic.Bool
	balanceNow wakeUp
	// moving lets one goroutine at a time load and hand over shards.
	moving sync.Mutex
}

// keepBalancing makes a pass after each renewal. It has its own goroutine because a load can outlast a lease.
func (b *balancer) keepBalancing(ctx context.Context) {
	for b.balanceNow.send(); ; {
		select {
		case <-ctx.Done():
			return
		case <-b.balanceNow:
			if err := b.pass(ctx); err != nil && ctx.Err() == nil {
				b.log.Warn("could not look after this node's shards; trying again", "error", err)
			}
		}
	}
}

func (b *balancer) pass(ctx context.Context) error {
	b.moving.Lock()
	defer b.moving.Unlock()
	if b.membership.leaving.Load() {
		return nil
	}
	balancing, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	err := errors.Join(b.moveTowardsShare(balancing), b.raiseFormat(balancing),
		b.membership.clocks.report(balancing, b.store, b.node), b.loadNewShards(ctx))
	if err != nil {
		return err
	}
	if b.shards.serving.Load() > 0 || b.membership.lease.Site().share(b.node.Name) == 0 {
		b.started.Store(true)
	}
	// This finds the reservations of a node that died before it could tell their hosts.
	return b.hosts.LoadReservations(ctx, b.shards.list((*OwnedShard).Serving))
}

func (b *balancer) loadReservations(ctx context.Context) error {
	b.moving.Lock()
	defer b.moving.Unlock()
	return b.hosts.LoadReservations(ctx, b.shards.list((*OwnedShard).Serving))
}

func (b *balancer) moveTowardsShare(ctx context.Context) error {
	site := b.membership.lease.Site()
	if slices.ContainsFunc(site.Nodes, func(m Member) bool { return m.Expired }) {
		if !b.membership.steady() {
			return nil
		}
		if err := errors.Join(b.store.ExpelDead(ctx), b.membership.renew(ctx)); err != nil {
			return err
		}
		site = b.membership.lease.Site()
	}
	// A shard that is closed and still owned is one whose release failed.
	if unreleased := b.shards.list((*OwnedShard).Closed); len(unreleased) > 0 {
		return b.handOver(ctx, unreleased)
	}
	owned := b.shards.all()
	missing := site.share(b.node.Name) - len(owned)
	switch {
	case missing < 0:
		return b.handOver(ctx, drainIdle(owned, -missing))
	case missing > 0 && slices.ContainsFunc(site.Leases[:], func(l Lease) bool { return l.Owner == "" }):
		return errors.Join(b.store.Acquire(ctx, b.node, missing), b.membership.renew(ctx))
	}
	return nil
}

// raiseFormat ends an upgrade, once the last node of the older release has left or been expelled.
func (b *balancer) raiseFormat(ctx context.Context) error {
	if !b.membership.lease.Site().canRaiseFormat() {
		return nil
	}
	return errors.Join(b.store.RaiseFormat(ctx), b.membership.renew(ctx))
}

func (b *balancer) loadNewShards(ctx context.Context) error {
	fresh := b.shards.list(func(shard *OwnedShard) bool { return !shard.loaded.Load() && !shard.Closed() })
	if len(fresh) == 0 {
		return nil
	}
	if err := b.hosts.Load(ctx, fresh, !b.started.Load()); err != nil {
		return err
	}
	for _, shard := range fresh {
		b.shards.markLoaded(shard)
	}
	b.membership.renewNow.send()
	b.log.Info("took over shards", "taken", len(fresh), "held", b.shards.serving.Load())
	return nil
}
