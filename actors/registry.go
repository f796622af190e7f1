package actors

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"example.com/reeve/actors/cluster"
	"example.com/reeve/actors/spec"
)

// loadTimeout bounds reading a node's hosts, so that a connection that died in silence is noticed.
const loadTimeout = 2 * time.Minute

// registry starts, finds and stops the actors of this node's hosts. It is the cluster's [cluster.Hosts].
type registry struct {
	services   *services
	system     *actor.ActorSystem
	supervisor *supervisor
	byMAC      macIndex
	byShard    [cluster.Shards]shardActors
}

// shardActors holds the actors of one shard. It is empty while this node does not own the shard.
type shardActors struct {
	mu    sync.RWMutex
	hosts map[string]*mailbox
	// removed holds the last versions of removed hosts, so that a read that was under way cannot bring one back.
	removed map[string]int64
}

func newRegistry(s *services) *registry {
	// The library's own log would print whole messages, secrets included.
	silent := actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) })
	r := &registry{services: s, system: actor.NewActorSystem(silent), supervisor: &supervisor{}}
	for i := range r.byShard {
		r.byShard[i].hosts, r.byShard[i].removed = map[string]*mailbox{}, map[string]int64{}
	}
	return r
}

// find gives nil for a host that has no actor on this node.
func (r *registry) find(shard cluster.Shard, name string) *mailbox {
	actors := &r.byShard[shard]
	actors.mu.RLock()
	defer actors.mu.RUnlock()
	return actors.hosts[name]
}

// deliver gives a stored host to its actor, and starts one if there is none. It gives nil if the shard is closed, or
// the host has been removed since it was read.
func (r *registry) deliver(shard *cluster.OwnedShard, record *Record) *mailbox {
	actors := &r.byShard[shard.ID]
	actors.mu.Lock()
	defer actors.mu.Unlock()
	name := record.Host.Name
	if shard.Closed() || record.Version <= actors.removed[name] {
		return nil
	}
	if box := actors.hosts[name]; box != nil {
		post(box, record)
		return box
	}
	actors.hosts[name] = r.spawn(shard, record)
	return actors.hosts[name]
}

// smallMailbox takes no room while it is empty.
var smallMailbox = actor.UnboundedLockfree()

func (r *registry) spawn(shard *cluster.OwnedShard, record *Record) *mailbox {
	box := &mailbox{
		services: r.services, shard: shard, name: record.Host.Name, gone: make(chan struct{}), first: record,
	}
	_, box.clockOffset = r.services.clock.Read()
	box.index(record.Host.Spec.MACs)
	// From the root and under a guardian, so that no host is another's parent.
	props := actor.PropsFromProducer(func() actor.Actor { return &hostActor{mailbox: box} },
		actor.WithGuardian(r.supervisor),
		actor.WithMailbox(smallMailbox),
	)
	box.pid = r.system.Root.Spawn(props)
	r.services.metrics.actors.Inc()
	box.tick()
	return box
}

// remove stops the actor of a host that is gone.
func (r *registry) remove(box *mailbox, version int64) {
	actors := &r.byShard[box.shard.ID]
	actors.mu.Lock()
	defer actors.mu.Unlock()
	if actors.hosts[box.name] == box {
		delete(actors.hosts, box.name)
		actors.removed[box.name] = version
		r.system.Root.Poison(box.pid)
	}
}

// Load starts an actor for each stored host of the shards.
func (r *registry) Load(ctx context.Context, shards []*cluster.OwnedShard, starting bool) error {
	if starting {
		// Nothing is served until the last host is read, so the first ones' polls can wait.
		defer r.services.bmc.readers.polls.hold()()
	}
	return r.deliverAll(ctx, shards, r.services.store.Load)
}

// LoadReservations gives each actor of the shards what was reserved for its host.
func (r *registry) LoadReservations(ctx context.Context, shards []*cluster.OwnedShard) error {
	epochs := make([]int64, len(shards))
	for i, shard := range shards {
		epochs[i] = shard.Epoch
		// The cluster runs one load at a time, so those from before the removals have ended.
		actors := &r.byShard[shard.ID]
		actors.mu.Lock()
		clear(actors.removed)
		actors.mu.Unlock()
	}
	return r.deliverAll(ctx, shards, func(ctx context.Context, ids []cluster.Shard, each func(Record)) error {
		return r.services.store.TakeReservations(ctx, ids, epochs, each)
	})
}

// deliverAll gives each host that is read to its actor. The owned shards are fixed before the read begins, so a host
// that was read under one epoch never reaches an actor of a later one.
func (r *registry) deliverAll(
	ctx context.Context, shards []*cluster.OwnedShard, read func(context.Context, []cluster.Shard, func(Record)) error,
) error {
	if len(shards) == 0 {
		return nil
	}
	var byID [cluster.Shards]*cluster.OwnedShard
	for _, shard := range shards {
		byID[shard.ID] = shard
	}
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	// Identifying the first hosts of an import would take the cores from reading the rest.
	defer r.services.bmc.readers.registrations.hold()()
	return read(ctx, cluster.IDs(shards), func(record Record) {
		r.deliver(byID[cluster.ShardOf(record.Host.Name)], &record)
	})
}

// Stop stops the actors of a closed shard.
func (r *registry) Stop(shard *cluster.OwnedShard) {
	actors := &r.byShard[shard.ID]
	actors.mu.Lock()
	defer actors.mu.Unlock()
	for _, box := range actors.hosts {
		r.system.Root.Poison(box.pid)
	}
	actors.hosts, actors.removed = map[string]*mailbox{}, map[string]int64{}
}

// WakeAll has every actor take a turn.
func (r *registry) WakeAll() {
	for i := range r.byShard {
		actors := &r.byShard[i]
		actors.mu.RLock()
		for _, box := range actors.hosts {
			box.tick()
		}
		actors.mu.RUnlock()
	}
}

// RestartSilence keeps a request that was dropped from counting as the machine's silence.
func (r *registry) RestartSilence(hostOrMAC string) (isLocal bool) {
	box := r.byMAC.find(spec.MAC(hostOrMAC))
	if box == nil {
		box = r.find(cluster.ShardOf(hostOrMAC), hostOrMAC)
	}
	if box != nil {
		box.listeningSince.Store(r.services.clock.Now().UnixMicro())
	}
	return box != nil
}
