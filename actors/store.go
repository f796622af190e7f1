package actors

import (
	"context"
	"errors"
	"hash/fnv"
	"net/netip"
	"time"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// Store is what the actors need of the database.
type Store interface {
	HostStore
	LeaseStore
}

// HostStore keeps the hosts.
type HostStore interface {
	// Host reads one host. One that is not there gives a refusal with [spec.CodeNotFound].
	Host(ctx context.Context, name string) (Record, error)
	// Fence raises a host's version, so that a commit whose outcome is unknown can no longer land.
	Fence(ctx context.Context, name string, epoch int64) error
	// Load reads the hosts of some shards.
	Load(ctx context.Context, shards []Shard, each func(Record)) error
	// TakeReservations reads the hosts of some shards that were reserved since it last succeeded
	// under the shard's current epoch.
	TakeReservations(ctx context.Context, shards []Shard, epochs []int64, each func(Record)) error
	// Commit stores one turn. It gives [ErrStale], [ErrRepeated] or a [*TakenError] when it
	// surely stored nothing; after any other error the outcome is unknown.
	Commit(change *Change) error
	// HostByMAC gives the host that has a MAC, or nothing.
	HostByMAC(ctx context.Context, mac spec.MAC) (string, error)
	RecordUnknownMachines(ctx context.Context, machines []UnknownMachine) error
}

// LeaseStore shares the shards among the nodes, on the database's clock.
type LeaseStore interface {
	// Join enters a node, in place of any earlier process of its name.
	Join(ctx context.Context, node Node) error
	// Renew extends the node's lease. It gives [ErrExpelled] or [ErrReplaced] when there is none.
	Renew(ctx context.Context, node Node, report Heartbeat) (Site, error)
	// ExpelDead frees the shards of the nodes whose leases have run out.
	ExpelDead(ctx context.Context) error
	// Acquire takes up to n free shards, and raises their epochs.
	Acquire(ctx context.Context, node Node, n int) error
	Release(ctx context.Context, node Node, shards []Shard) error
	// Leave frees all of the node's shards, and takes it off the list.
	Leave(ctx context.Context, node Node) error
	// SiteChanged delivers when another look at the site is worth taking before the next renewal.
	SiteChanged() <-chan struct{}
}

// Errors of a [Store].
var (
	ErrStale    = errors.New("the host's row or its shard's epoch has changed")
	ErrRepeated = errors.New("the idempotency key has been used")
	ErrExpelled = errors.New("this node's lease ran out, and other nodes have taken its hosts")
	ErrReplaced = errors.New("another process has started under this node's name; give each node its own node_name")
)

// TakenError is a claim that another host has. It unwraps to a refusal.
type TakenError struct {
	Claim lifecycle.Claim
	Owner string
}

func (e *TakenError) Error() string { return e.RequestError().Error() }
func (e *TakenError) Unwrap() error { return e.RequestError() }

// RequestError words it for the caller.
func (e *TakenError) RequestError() *spec.RequestError {
	return &spec.RequestError{
		Code: spec.CodeTaken, Field: e.Claim.Field, Message: e.Claim.What + " already belongs to host " + e.Owner,
	}
}

// NoSuchHost is the refusal for a name that no host has.
func NoSuchHost(name string) *spec.RequestError {
	return &spec.RequestError{
		Code: spec.CodeNotFound, Message: "there is no host " + spec.Printable(name, spec.MaxHostNameLength),
	}
}

// Record is a stored host.
type Record struct {
	Host lifecycle.Host
	// Version rises with every commit and reservation. A new host starts above all earlier ones.
	Version int64
}

// Change is one turn to commit.
type Change struct {
	// Before is the stored host that the turn began with; nil for a new host.
	Before  *lifecycle.Host
	Outcome *lifecycle.Outcome
	Version int64
	Epoch   int64
	// By is who asked, for the events.
	By          string
	Idempotency *IdempotencyRecord
}

// IdempotencyRecord is an idempotency key, committed with the change that it stands for.
type IdempotencyRecord struct {
	// Scope is whose key it is. Fingerprint tells a retry from another request with the same key.
	Scope, Key  string
	Fingerprint []byte
}

// UnknownMachine is a MAC that asked what to boot and belongs to no host.
type UnknownMachine struct {
	MAC      spec.MAC
	Address  netip.Addr
	LastSeen time.Time
	Requests int64
}

// MaxUnknownMachines bounds the list of them.
const MaxUnknownMachines = 1000

// Shard is a fixed share of the hosts, the unit that nodes lease.
type Shard int16

// Shards is their number. It is part of the stored format, as is [ShardOf].
const Shards = 256

// ShardOf gives a host's shard.
func ShardOf(host string) Shard {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(host))
	return Shard(hash.Sum32() * 0x9e3779b1 >> 24)
}

// Node is one running Reeve.
type Node struct {
	Name string
	// Process tells this run from others of the same name.
	Process string
	URL     string
	Lease   time.Duration
}

// Heartbeat is what a node tells the others with each renewal.
type Heartbeat struct {
	// Paused says that the node has stopped for the site's pause.
	Paused bool
	// Leaving asks the others to take the node's share.
	Leaving bool
	// Serving is the shards whose hosts it has loaded.
	Serving []Shard
	DroppedBootRequests
}

// DroppedBootRequests tells of the requests that a node has turned away before their host's owner heard them.
type DroppedBootRequests struct {
	// Count only rises, and Latest has the host or the MAC of the last few.
	Count  int64
	Latest []string
}

// Site is the database's view at a renewal.
type Site struct {
	Paused bool
	Nodes  []Member
	Leases [Shards]Lease
}

// Member is a node on the list.
type Member struct {
	Name, URL        string
	Expired, Leaving bool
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
