package cluster

import (
	"context"
	"errors"
	"slices"
	"time"
)

// Store keeps the list of nodes and the owners of the shards, on the database's clock.
type Store interface {
	// Join enters a node, in place of any earlier process of its name. It may give [ErrOutdated].
	Join(ctx context.Context, node Node) error
	// Renew extends the node's lease. It gives [ErrExpelled] or [ErrReplaced] when there is none.
	Renew(ctx context.Context, node Node, report Heartbeat) (Site, error)
	// ExpelDead frees the shards of the nodes whose leases have run out.
	ExpelDead(ctx context.Context) error
	// RaiseFormat moves the site to the newest format that every node on the list reads.
	RaiseFormat(ctx context.Context) error
	// Acquire takes up to n free shards, and raises their epochs.
	Acquire(ctx context.Context, node Node, n int) error
	Release(ctx context.Context, node Node, shards []Shard) error
	// Leave frees all of the node's shards, and takes it off the list.
	Leave(ctx context.Context, node Node) error
	// ReportClockStep records a step for the site's operators.
	ReportClockStep(ctx context.Context, node Node, step ClockStep) error
	// SiteChanged delivers when the site has changed in a way that should not wait for the next renewal.
	SiteChanged() <-chan struct{}
}

// storeTimeout bounds one small query.
const storeTimeout = 5 * time.Second

// Errors of a [Store].
var (
	ErrExpelled = errors.New("this node's lease ran out, and other nodes have taken its hosts")
	ErrReplaced = errors.New("another process has started under this node's name; give each node its own node_name")
	ErrOutdated = errors.New("a newer release of Reeve has upgraded the site, and this node cannot read its hosts; " +
		"upgrade this node")
)

// isFatal says whether a node must stop after an error, because no retry can get it a lease.
func isFatal(err error) bool { return errors.Is(err, ErrReplaced) || errors.Is(err, ErrOutdated) }

// Format numbers the ways in which releases store a host.
type Format int

// Node is one running Reeve.
type Node struct {
	Name string
	// Process tells this run from others of the same name.
	Process string
	URL     string
	Lease   time.Duration
	// Format is the newest that the node reads.
	Format Format
}

// Heartbeat is what a node tells the others with each renewal.
type Heartbeat struct {
	// Paused says that the node has stopped for the site's pause.
	Paused bool
	// Leaving asks the others to take the node's share.
	Leaving bool
	// Serving is the shards whose hosts it has loaded.
	Serving []Shard
	// ClockSkew is how far its clock is ahead of the database's.
	ClockSkew time.Duration
	DroppedBootRequests
}

// Site is the database's view at a renewal.
type Site struct {
	// Now is the database's clock.
	Now    time.Time
	Paused bool
	// RestoredAt is nil unless the pause is for a database that was restored, or has lost commits.
	RestoredAt *time.Time
	// Rewound says that the pause is for a database that has lost commits.
	Rewound bool
	// Format is the one in which every node writes. It only rises.
	Format Format
	Nodes  []Member
	Leases [Shards]Lease
}

// Member is a node on the list.
type Member struct {
	Name, URL        string
	Expired, Leaving bool
	Format           Format
	DroppedBootRequests
}

// Lease is who has a shard.
type Lease struct {
	// Owner is empty while the shard is free.
	Owner string
	Epoch int64
	// Unserved is how long ago an earlier owner was last known to serve the shard.
	Unserved time.Duration
}

// member gives the zero Member for a name that is not on the list.
func (s *Site) member(name string) Member {
	for _, member := range s.Nodes {
		if member.Name == name {
			return member
		}
	}
	return Member{}
}

// canRaiseFormat says whether every node reads a newer format than the site's.
func (s *Site) canRaiseFormat() bool {
	return !slices.ContainsFunc(s.Nodes, func(member Member) bool { return member.Format <= s.Format })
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
