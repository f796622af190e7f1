package actors

import (
	"context"
	"errors"
	"slices"
	"time"
)

// keepTending follows each renewal. It is apart from the renewals because a load can outlast a lease.
func (f *Fleet) keepTending(ctx context.Context) {
	flush := time.NewTicker(time.Second)
	defer flush.Stop()
	for nudge(f.tendNow); ; {
		select {
		case <-ctx.Done():
			return
		case <-flush.C:
			// A stop must not lose the machines that this write has taken from the list.
			f.flushUnknown(context.WithoutCancel(ctx))
		case <-f.tendNow:
			if err := f.tend(ctx); err != nil && ctx.Err() == nil {
				f.log.Warn("could not look after this node's shards; trying again", "error", err)
			}
		}
	}
}

func (f *Fleet) tend(ctx context.Context) error {
	f.tending.Lock()
	defer f.tending.Unlock()
	if f.leaving.Load() {
		return nil
	}
	balancing, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	if err := errors.Join(f.balance(balancing), f.loadShards(ctx)); err != nil {
		return err
	}
	if site := f.lease.site.Load(); f.loaded.Load() > 0 || site.share(f.node.Name) == 0 {
		f.started.Store(true)
	}
	return f.takeReservations(ctx)
}

// share is how many shards a node should hold. Every node computes the same from the same list.
func (s *Site) share(name string) int {
	var names []string
	for _, member := range s.Nodes {
		if !member.Leaving {
			names = append(names, member.Name)
		}
	}
	slices.Sort(names)
	rank, found := slices.BinarySearch(names, name)
	if !found {
		return 0
	}
	if rank < Shards%len(names) {
		return Shards/len(names) + 1
	}
	return Shards / len(names)
}

// balance moves this node towards its share.
func (f *Fleet) balance(ctx context.Context) error {
	site := f.lease.site.Load()
	if slices.ContainsFunc(site.Nodes, func(m Member) bool { return m.Expired }) {
		if !f.steady() {
			return nil
		}
		if err := errors.Join(f.store.ExpelDead(ctx), f.renew(ctx)); err != nil {
			return err
		}
		site = f.lease.site.Load()
	}
	held := f.ownedShards()
	if unreleased := slices.DeleteFunc(slices.Clone(held), func(t *ownedShard) bool {
		return !t.closed.Load()
	}); len(unreleased) > 0 {
		return f.handOver(ctx, unreleased)
	}
	missing := site.share(f.node.Name) - len(held)
	switch {
	case missing < 0:
		return f.handOver(ctx, idleShards(held, -missing))
	case missing > 0 && slices.ContainsFunc(site.Leases[:], func(l Lease) bool { return l.Owner == "" }):
		return errors.Join(f.store.Acquire(ctx, f.node, missing), f.renew(ctx))
	}
	return nil
}

// idleShards stops up to n owned shards that have no BMC write under way. A successor would have to
// wait such a write out, so a busy shard moves in a later round.
func idleShards(held []*ownedShard, n int) []*ownedShard {
	var idle []*ownedShard
	for _, t := range slices.Backward(held) {
		if len(idle) == n {
			break
		}
		if t.writing.Load() == 0 {
			t.draining.Store(true)
			idle = append(idle, t)
		}
	}
	return idle
}

// quiesce stops new BMC writes, and waits until those under way are answered and committed.
func quiesce(ctx context.Context, shards []*ownedShard) {
	for _, t := range shards {
		t.draining.Store(true)
	}
	for _, t := range shards {
		for t.writing.Load() > 0 && !t.closed.Load() && pause(ctx, 10*time.Millisecond) {
		}
	}
}

// pause says whether it waited for the whole time.
func pause(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}

func (f *Fleet) handOver(ctx context.Context, shards []*ownedShard) error {
	if len(shards) == 0 {
		return nil
	}
	brief, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	quiesce(brief, shards)
	for _, t := range shards {
		f.closeShard(t)
	}
	return errors.Join(f.store.Release(ctx, f.node, shardsOf(shards)), f.renew(ctx))
}

func shardsOf(shards []*ownedShard) []Shard {
	ids := make([]Shard, len(shards))
	for i, t := range shards {
		ids[i] = t.id
	}
	return ids
}

// loadTimeout bounds reading a node's hosts, so that a connection that died in silence is noticed.
const loadTimeout = 2 * time.Minute

// readInto gives each host that is read to its actor. The owned shards are fixed before the read
// begins, so a host never reaches a later owned shard in a state from before it.
func (f *Fleet) readInto(
	ctx context.Context, shards []*ownedShard, read func(context.Context, []Shard, func(Record)) error,
) error {
	if len(shards) == 0 {
		return nil
	}
	var byShard [Shards]*ownedShard
	for _, t := range shards {
		byShard[t.id] = t
	}
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	// Identifying the first hosts of an import would take the cores from reading the rest.
	defer f.readers.registrations.hold()()
	return read(ctx, shardsOf(shards), func(record Record) { f.adopt(byShard[ShardOf(record.Host.Name)], record) })
}

func (f *Fleet) loadShards(ctx context.Context) error {
	if !f.started.Load() {
		// Nothing is served until the last host is read, so the first ones' polls can wait.
		defer f.readers.polls.hold()()
	}
	fresh := slices.DeleteFunc(f.ownedShards(), func(t *ownedShard) bool { return t.loaded.Load() || t.closed.Load() })
	if err := f.readInto(ctx, fresh, f.store.Load); err != nil || len(fresh) == 0 {
		return err
	}
	for _, t := range fresh {
		f.markLoaded(t)
	}
	nudge(f.renewNow)
	f.log.Info("took over shards", "taken", len(fresh), "held", f.loaded.Load())
	return nil
}

// takeReservations also finds those whose node died before it could say so.
func (f *Fleet) takeReservations(ctx context.Context) error {
	serving := slices.DeleteFunc(f.ownedShards(), func(t *ownedShard) bool { return !t.serving() })
	epochs := make([]int64, len(serving))
	for i, t := range serving {
		epochs[i] = t.epoch
		t.mu.Lock()
		clear(t.removed)
		t.mu.Unlock()
	}
	return f.readInto(ctx, serving, func(ctx context.Context, shards []Shard, each func(Record)) error {
		return f.store.TakeReservations(ctx, shards, epochs, each)
	})
}

// TakeUp has the actors of hosts act on a reservation now. If it fails, they do at the next renewal.
func (f *Fleet) TakeUp(ctx context.Context, hosts []string) {
	var err error
	if len(hosts) == 1 {
		err = f.route(ctx, &Envelope{Host: hosts[0], Kind: KindTakeUp}).Err
	} else if len(hosts) > 1 {
		// The reservation has told the other nodes.
		f.tending.Lock()
		defer f.tending.Unlock()
		err = f.takeReservations(ctx)
	}
	if err != nil {
		f.log.Debug("a reservation waits for the next renewal", "error", err)
	}
}
