package actors

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"example.com/reeve/actors/cluster"
	"example.com/reeve/actors/console"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// mailbox is the way to one host's actor, and what outlives the actor's restarts.
type mailbox struct {
	// A cached boot answer reads only these three, which lie together to cost it one cache miss.
	// cachedAnswer is nil whenever a boot request needs a turn, and from before each commit until after it.
	cachedAnswer atomic.Pointer[lifecycle.CachedBootAnswer]
	shard        *cluster.OwnedShard
	name         string

	*services
	pid *actor.PID
	// gone is closed once the actor has stopped.
	gone chan struct{}

	// requests counts the calls in the queue, which is itself unbounded.
	requests atomic.Int32
	ticking  atomic.Bool
	// listeningSince is when a request from the host was last dropped, in Unix microseconds.
	listeningSince atomic.Int64
	// reading is the only read whose result the actor would still take.
	reading atomic.Uint64
	// factsReading is the same for facts.
	factsReading atomic.Uint64
	// port is nil while the serial console is not in use. Only the actor sets it.
	port atomic.Pointer[console.Port]

	// Only the actor touches the rest.
	first *Record
	timer *time.Timer
	// sending counts the BMC writes that have not been answered.
	sending int
	// written holds BMC answers until they are committed; one may name a task that nobody else knows.
	written []lifecycle.Written
	macs    []spec.MAC
	counted countedHost
	// clockOffset is the sum of the clock's steps that the host is known to have stored, and clockStepID names the rest.
	clockOffset time.Duration
	clockStepID lifecycle.OperationID
	// downSince is when the actor lost track of what is stored; zero while it knows.
	downSince time.Time
}

// letter is anything in a mailbox but a call.
type letter[T any] struct {
	body   T
	posted time.Time
}

type tick struct{}

// call is an envelope whose caller waits.
type call struct {
	*Envelope
	ctx    context.Context
	posted time.Time
	// reply has room for the one answer, so the actor never waits for a caller.
	reply    chan Reply
	answered bool
}

func (c *call) answer(reply Reply) {
	if !c.answered {
		c.answered = true
		c.reply <- reply
	}
}

func post[T any](box *mailbox, body T) {
	box.registry.system.Root.Send(box.pid, letter[T]{body, time.Now()})
}

// tick always gets in, and many are as good as one.
func (b *mailbox) tick() {
	if !b.ticking.Swap(true) {
		post(b, tick{})
	}
}

func (b *mailbox) call(ctx context.Context, envelope *Envelope) Reply {
	b.metrics.arrived(envelope, b.requests.Load())
	if !addBelow(&b.requests, envelope.limit(MaxRequestsPerHost)) {
		return Reply{Err: b.metrics.overloaded(refusedPerHost)}
	}
	c := &call{Envelope: envelope, ctx: ctx, posted: time.Now(), reply: make(chan Reply, 1)}
	b.registry.system.Root.Send(b.pid, c)
	select {
	case reply := <-c.reply:
		return reply
	case <-ctx.Done():
		return Reply{Err: ErrUnavailable}
	case <-b.gone:
	}
	select {
	case reply := <-c.reply:
		return reply
	default:
		return Reply{Err: ErrMoved}
	}
}

// index points the host's MACs, and no others, at this mailbox.
func (b *mailbox) index(macs []spec.MAC) {
	b.registry.byMAC.replace(b, b.macs, macs)
	b.macs = macs
}
