package actors

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/prometheus/client_golang/prometheus"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
)

// Options are the parts that a fleet is made of.
type Options struct {
	Store    Store
	BMC      driver.Picker
	Settings *lifecycle.Settings
	// Node's Process is made by the fleet.
	Node Node
	// Peers may be nil where there is only one node.
	Peers      Peers
	Logger     *slog.Logger
	Registerer prometheus.Registerer
}

// Fleet is this node's share of the hosts, and the way to all the others.
type Fleet struct {
	store    Store
	drivers  driver.Picker
	peers    Peers
	settings *lifecycle.Settings
	node     Node
	log      *slog.Logger
	metrics  *metrics

	system     *actor.ActorSystem
	supervisor *supervisor
	readers    readers
	owned      [Shards]atomic.Pointer[ownedShard]
	// loaded counts the owned shards that can answer.
	loaded      atomic.Int32
	macs        macIndex
	bootAnswers bootAnswers
	unknown     unknownMachines
	dropped     droppedBootRequests
	remote      remoteLoad
	// admitted counts the callers that wait for an answer.
	admitted atomic.Int32

	lease lease
	// started is set once the node has loaded its first share.
	started atomic.Bool
	leaving atomic.Bool
	// renewNow and tendNow wake the two background loops early.
	renewNow, tendNow chan struct{}
	// tending lets one goroutine at a time load and hand over shards.
	tending sync.Mutex
	stop    context.CancelFunc
	loops   sync.WaitGroup
	fatal   chan error
}

// Start joins the site and begins to take hosts. [Fleet.Ready] says when it can serve them.
func Start(ctx context.Context, options Options) (*Fleet, error) {
	f := &Fleet{
		store: options.Store, drivers: options.BMC, peers: options.Peers, settings: options.Settings,
		node: options.Node, log: options.Logger, readers: newReaders(),
		renewNow: make(chan struct{}, 1), tendNow: make(chan struct{}, 1), fatal: make(chan error, 1),
	}
	f.node.Process = rand.Text()
	f.lease.origin = time.Now()
	f.metrics = newMetrics(options.Registerer, f)
	f.supervisor = &supervisor{}
	// The library's own log would print whole messages, secrets included.
	f.system = actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger {
		return slog.New(slog.DiscardHandler)
	}))
	if err := f.join(ctx); err != nil {
		return nil, fmt.Errorf("joining the site: %w", err)
	}
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	f.stop = stop
	f.loops.Go(func() { f.keepLease(background) })
	f.loops.Go(func() { f.keepTending(background) })
	return f, nil
}

// Ready is nil when the node can serve requests, and says why not otherwise.
func (f *Fleet) Ready() error {
	switch {
	case f.leaving.Load():
		return errors.New("this node is shutting down")
	case !f.lease.valid():
		return errNoLease
	case !f.started.Load():
		return errors.New("this node is still loading its hosts")
	}
	return nil
}

// Fatal delivers the error after which the node must stop.
func (f *Fleet) Fatal() <-chan error { return f.fatal }

// Leads says whether this node is the one that runs the site's chores. Two may think so for a
// moment, so a chore must still be safe to run twice.
func (f *Fleet) Leads() bool { return f.lease.valid() && f.owned[0].Load().serving() }

// Env is the world for rules that run outside an actor, as those of a reservation do.
func (f *Fleet) Env() lifecycle.Env {
	// The database keeps microseconds, and a stored time must read back equal.
	return lifecycle.Env{Settings: f.settings, Now: time.Now().UTC().Truncate(time.Microsecond),
		Paused: f.lease.paused.Load(), Random: random}
}

func random() uint64 {
	var bytes [8]byte
	_, _ = rand.Read(bytes[:])
	return binary.LittleEndian.Uint64(bytes[:])
}

// Drain hands this node's hosts to the others, once the BMC writes under way have been answered
// or the context ends. The node goes on forwarding requests until [Fleet.Close].
func (f *Fleet) Drain(ctx context.Context) {
	f.leaving.Store(true)
	f.tending.Lock()
	defer f.tending.Unlock()
	held := f.ownedShards()
	quiesce(ctx, held)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	if err := errors.Join(f.renew(ctx), f.handOver(ctx, held)); err != nil {
		f.log.Warn("could not hand hosts over; other nodes take them when the lease runs out", "error", err)
	}
}

// Close stops every actor and leaves the site.
func (f *Fleet) Close(ctx context.Context) {
	f.leaving.Store(true)
	f.stop()
	f.loops.Wait()
	f.dropShards()
	f.flushUnknown(ctx)
	if err := f.store.Leave(ctx, f.node); err != nil {
		f.log.Warn("could not leave the site; this node's lease will run out instead", "error", err)
	}
	f.system.Shutdown()
}

func nudge(loop chan struct{}) {
	select {
	case loop <- struct{}{}:
	default:
	}
}

// Owner names the node that holds a host's shard, as of the last renewal; empty between two nodes.
func (f *Fleet) Owner(host string) string { return f.lease.site.Load().Leases[ShardOf(host)].Owner }
