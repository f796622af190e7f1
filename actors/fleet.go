package actors

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/reeve/actors/cluster"
	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
)

// Options are the parts that a fleet is made of.
type Options struct {
	Store    Store
	BMC      driver.Picker
	Settings *lifecycle.Settings
	// Node's Process and Format are set by the fleet.
	Node cluster.Node
	// Peers may be nil where there is only one node.
	Peers Peers
	// MaxConsoles bounds the serial sessions; zero is the most that a node holds.
	MaxConsoles int
	Logger      *slog.Logger
	Registerer  prometheus.Registerer
	// WallClock is for [cluster.Options].
	WallClock func(time.Time) time.Time
}

// Fleet is how the rest of Reeve reaches any host, whichever node owns it.
type Fleet struct {
	*services
	router  *router
	unknown *unknownMachines
}

// Start joins the site and begins to take hosts. [Fleet.Ready] says when it can serve them.
func Start(ctx context.Context, options Options) (*Fleet, error) {
	s := newServices(options)
	f := &Fleet{services: s, router: newRouter(s, options.Peers, options.Registerer)}
	if err := s.cluster.Join(ctx); err != nil {
		return nil, fmt.Errorf("joining the site: %w", err)
	}
	f.unknown = startUnknownMachines(options.Store, options.Logger)
	return f, nil
}

// Ready is nil when the node can serve requests, and says why not otherwise.
func (f *Fleet) Ready() error { return f.cluster.Ready() }

// Fatal delivers the error after which the node must stop.
func (f *Fleet) Fatal() <-chan error { return f.cluster.Fatal() }

// Leads says whether this node is the one that runs the site's chores. Two may think so for a
// moment, so a chore must still be safe to run twice.
func (f *Fleet) Leads() bool { return f.lease.Valid() && f.cluster.Owned(LeadingShard).Serving() }

// Owner names the node that holds a host's shard, as of the last renewal; empty between two nodes.
func (f *Fleet) Owner(host string) string { return f.lease.Site().Leases[cluster.ShardOf(host)].Owner }

// Env is the time, settings and pause for rules that run outside an actor, as those of a reservation do.
func (f *Fleet) Env() lifecycle.Env { return f.siteEnv(f.clock.Now()) }

// Drain hands this node's hosts to the others, once the BMC writes under way have been answered
// or the context ends. The node goes on forwarding requests until [Fleet.Close].
func (f *Fleet) Drain(ctx context.Context) { f.cluster.Drain(ctx) }

// Close stops every actor and leaves the site.
func (f *Fleet) Close(ctx context.Context) {
	f.cluster.Leave(ctx)
	f.unknown.close(ctx)
	f.consoles.Close(ctx)
	f.registry.system.Shutdown()
}
