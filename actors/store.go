package actors

import (
	"context"
	"errors"
	"net/netip"
	"time"

	"example.com/reeve/actors/cluster"
	"example.com/reeve/actors/console"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// Store is what the actors need of the database.
type Store interface {
	HostStore
	cluster.Store
	ConsoleStore
}

// ConsoleStore keeps what machines have printed.
type ConsoleStore = console.Store

// HostStore keeps the hosts.
type HostStore interface {
	// Host reads one host. One that is not there gives a refusal with [spec.CodeNotFound].
	Host(ctx context.Context, name string) (Record, error)
	// Fence raises a host's version, so that a commit whose outcome is unknown can no longer land.
	Fence(ctx context.Context, name string, epoch int64) error
	// Load reads the hosts of some shards.
	Load(ctx context.Context, shards []cluster.Shard, each func(Record)) error
	// TakeReservations reads the hosts of some shards that were reserved since it last succeeded
	// under the shard's current epoch.
	TakeReservations(ctx context.Context, shards []cluster.Shard, epochs []int64, each func(Record)) error
	// Commit stores one turn. It gives [ErrStale], [ErrRepeated] or a refusal, such as a [*TakenError], when it
	// surely stored nothing; after any other error the outcome is unknown. It may replace the texts and labels of a
	// changed instance spec with equal ones that other hosts share.
	Commit(change *Change) error
	// HostByMAC gives the host that has a MAC, or nothing.
	HostByMAC(ctx context.Context, mac spec.MAC) (string, error)
	// Facts gives what is stored of a host's hardware, which may be nothing.
	Facts(ctx context.Context, host string) (lifecycle.FactsRecord, error)
	// LeftData gives what removed hosts have left under some keys.
	LeftData(ctx context.Context, keys []string) ([]lifecycle.LeftData, error)
	// AskBaseline says whether a baseline still wants its update on a host with these labels.
	AskBaseline(
		ctx context.Context, host string, labels spec.Labels, update *lifecycle.Update,
	) (lifecycle.BaselineAnswer, error)
	RecordUnknownMachines(ctx context.Context, machines []UnknownMachine) error
}

// storeTimeout bounds one small query.
const storeTimeout = 5 * time.Second

// Errors of a [Store].
var (
	ErrStale    = errors.New("the host's row or its shard's epoch has changed")
	ErrRepeated = errors.New("the idempotency key has been used")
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
	// Format is the site's, as the turn's rules saw it.
	Format lifecycle.Format
	Caller
}

// UnknownMachine is a MAC that asked what to boot and belongs to no host.
type UnknownMachine struct {
	MAC     spec.MAC
	Address netip.Addr
	lifecycle.MachineID
	LastSeen time.Time
	Requests int64
}

// MaxUnknownMachines bounds the list of them.
const MaxUnknownMachines = 1000
