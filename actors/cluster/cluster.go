package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// Hosts is what the cluster needs of the actors.
type Hosts interface {
	// Load starts the actors of shards that this node has just got. With starting, the node serves nothing yet.
	Load(ctx context.Context, shards []*OwnedShard, starting bool) error
	// LoadReservations gives the actors of some shards what was reserved for them in the database.
	LoadReservations(ctx context.Context, shards []*OwnedShard) error
	// Stop stops the actors of a shard that has just been closed. It must not wait for them.
	Stop(shard *OwnedShard)
	// WakeAll has every actor take a turn, because the lease is back, the clock has stepped, or the site's pause or
	// format has changed.
	WakeAll()
	// RestartSilence says that a machine made a request that its actor never got. It may be another node's machine.
	RestartSilence(hostOrMAC string) (isLocal bool)
}

// Options are the parts that a [Cluster] is made of.
type Options struct {
	// Node's Process is set by [New].
	Node       Node
	Store      Store
	Hosts      Hosts
	Logger     *slog.Logger
	Registerer prometheus.Registerer
	// WallClock gives the wall time of a reading of the system's clock. Only tests set it.
	WallClock func(time.Time) time.Time
}

// Cluster is this node's place in the site.
type Cluster struct {
	lease      NodeLease
	shards     shardTable
	membership *membership
	balancer   *balancer
	forwards   forwardCounts
	log        *slog.Logger
	metrics    *metrics

	stop  context.CancelFunc
	loops sync.WaitGroup
	fatal chan error
}

// New does nothing until [Cluster.Join].
func New(options Options) *Cluster {
	node := options.Node
	node.Process = rand.Text()
	c := &Cluster{
		lease:    NodeLease{origin: time.Now()},
		forwards: forwardCounts{byHost: map[string]int{}},
		log:      options.Logger,
		fatal:    make(chan error, 1),
	}
	clocks, renewNow := &clockWatch{log: c.log}, newWakeUp()
	c.metrics = newMetrics(options.Registerer, &c.lease, &c.shards, clocks)
	clocks.metrics, clocks.clock = c.metrics, newClock(options.WallClock, func(step ClockStep) {
		clocks.note(step)
		renewNow.send()
	})
	c.shards.hosts, c.shards.metrics = options.Hosts, c.metrics
	c.membership = &membership{
		node: node, store: options.Store, hosts: options.Hosts, lease: &c.lease, shards: &c.shards,
		dropped: &droppedBootRequests{hosts: options.Hosts}, clocks: clocks, log: c.log, metrics: c.metrics,
		renewNow: renewNow,
	}
	c.balancer = &balancer{
		node: node, store: options.Store, hosts: options.Hosts, membership: c.membership, shards: &c.shards,
		log: c.log, balanceNow: newWakeUp(),
	}
	return c
}

// Join gets a lease. From then on the node renews it, and takes its share of the shards, in the background.
func (c *Cluster) Join(ctx context.Context) error {
	if err := c.membership.join(ctx); err != nil {
		return err
	}
	// A new site begins in the first format, and would refuse its first requests as if it had an older node. After a
	// failure here, the balancer tries again and logs the cause.
	raising, cancel := context.WithTimeout(ctx, storeTimeout)
	_ = c.balancer.raiseFormat(raising)
	cancel()
	ctx, c.stop = context.WithCancel(context.WithoutCancel(ctx))
	c.loops.Go(func() {
		if err := c.membership.keepRenewing(ctx, c.balancer.balanceNow.send); err != nil {
			c.fatal <- err
		}
	})
	c.loops.Go(func() { c.balancer.keepBalancing(ctx) })
	return nil
}

// Ready is nil when the node can serve requests, and says why not otherwise.
func (c *Cluster) Ready() error {
	switch {
	case c.membership.leaving.Load():
		return errors.New("this node is shutting down")
	case !c.lease.Valid():
		return ErrNoLease
	case !c.balancer.started.Load():
		return errors.New("this node is still loading its hosts")
	}
	return nil
}

// Fatal delivers the error after which the node must stop.
func (c *Cluster) Fatal() <-chan error { return c.fatal }

// Lease is always the same one, which renewals extend.
func (c *Cluster) Lease() *NodeLease { return &c.lease }

// Clock is the node's wall clock.
func (c *Cluster) Clock() *Clock { return c.membership.clocks.clock }

// RenewSoon asks for a renewal ahead of its time, because the site seems to have changed.
func (c *Cluster) RenewSoon() { c.membership.renewNow.send() }

// Owned gives nil for a shard that this node does not own.
func (c *Cluster) Owned(shard Shard) *OwnedShard { return c.shards.byID[shard].Load() }

// ServesAll says whether this node serves every shard, and so knows every host.
func (c *Cluster) ServesAll() bool { return c.shards.serving.Load() == Shards }

// LoadReservations gives the actors their reservations now, which otherwise happens after the next renewal.
func (c *Cluster) LoadReservations(ctx context.Context) error {
	return c.balancer.loadReservations(ctx)
}

// Drain hands every shard to the other nodes, once the BMC writes under way have been answered or the context ends.
// The node keeps its lease, and so can forward requests, until [Cluster.Leave].
func (c *Cluster) Drain(ctx context.Context) {
	c.membership.leaving.Store(true)
	if err := c.balancer.handOverAll(ctx); err != nil {
		c.log.Warn("could not hand hosts over; other nodes take them when the lease runs out", "error", err)
	}
}

// Leave closes every shard, and takes the node off the site's list.
func (c *Cluster) Leave(ctx context.Context) {
	c.membership.leaving.Store(true)
	c.stop()
	c.loops.Wait()
	c.shards.removeAll()
	if err := c.membership.store.Leave(ctx, c.membership.node); err != nil {
		c.log.Warn("could not leave the site; this node's lease will run out instead", "error", err)
	}
}

// wakeUp wakes a background loop early. Several sends before the loop looks count as one.
type wakeUp chan struct{}

func newWakeUp() wakeUp { return make(wakeUp, 1) }

func (w wakeUp) send() {
	select {
	case w <- struct{}{}:
	default:
	}
}
