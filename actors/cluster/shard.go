package cluster

import (
	"context"
	"hash/fnv"
	"sync"
	"sync/atomic"
	"time"
)

// Shard is a fixed share of the hosts, the unit that nodes own.
type Shard int16

// Shards is their number. It is part of the stored format, as is [ShardOf].
const Shards = 256

// ShardOf gives a host's shard.
func ShardOf(host string) Shard {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(host))
	return Shard(hash.Sum32() * 0x9e3779b1 >> 24)
}

// OwnedShard is a shard that this node owns under one epoch. Once closed it never opens again: if the shard comes
// back, it does so as a new OwnedShard.
type OwnedShard struct {
	ID    Shard
	Epoch int64
	// OpenedAt is when this node got the shard, and DownSince when a node last served it before that.
	OpenedAt, DownSince time.Time

	ctx    context.Context
	cancel context.CancelFunc

	// changing orders the setting of loaded and closed. Reading them needs no lock.
	changing       sync.Mutex
	loaded, closed atomic.Bool
	draining       atomic.Bool
	writes         atomic.Int32
}

func openShard(id Shard, lease Lease) *OwnedShard {
	now := time.Now().UTC()
	shard := &OwnedShard{ID: id, Epoch: lease.Epoch, OpenedAt: now, DownSince: now.Add(-lease.Unserved)}
	shard.ctx, shard.cancel = context.WithCancel(context.Background())
	return shard
}

// Context ends when the shard is closed, and with it every call that is made for one of its hosts.
func (s *OwnedShard) Context() context.Context { return s.ctx }

// Serving says whether the shard's hosts are loaded and still this node's. It is false for nil.
func (s *OwnedShard) Serving() bool { return s != nil && s.loaded.Load() && !s.closed.Load() }

// Closed says whether this node has given the shard up, or lost it.
func (s *OwnedShard) Closed() bool { return s.closed.Load() }

// Draining says whether the shard is being handed over, so that no new BMC write may start. Call
// [OwnedShard.BeginWrite] first, or the hand-over could miss a write that starts at the same moment.
func (s *OwnedShard) Draining() bool { return s.draining.Load() }

// BeginWrite makes a hand-over wait for a BMC write, or for a turn that may start one, until [OwnedShard.EndWrite].
func (s *OwnedShard) BeginWrite() { s.writes.Add(1) }

// EndWrite undoes one [OwnedShard.BeginWrite].
func (s *OwnedShard) EndWrite() { s.writes.Add(-1) }

// IDs gives the numbers of some shards.
func IDs(shards []*OwnedShard) []Shard {
	ids := make([]Shard, len(shards))
	for i, shard := range shards {
		ids[i] = shard.ID
	}
	return ids
}
