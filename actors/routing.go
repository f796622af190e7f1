package actors

import (
	"context"
	"errors"
	"time"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// Bounds on requests. Past one, the caller gets [ErrOverloaded] at once.
const (
	MaxRequestsPerHost = 32
	MaxRequests        = 4096
	// requestPatience is how long a request may wait for its turn before it is dropped.
	requestPatience = 10 * time.Second
	// handOverPatience is how long a request waits for a shard that is changing hands.
	handOverPatience = 3 * time.Second
)

// Errors that mean "try again".
var (
	ErrOverloaded  = errors.New("too many requests are waiting; try again shortly")
	ErrUnavailable = errors.New("the host cannot be served right now; try again shortly")
	// ErrMoved says that the request reached no actor, because the host is between two nodes.
	ErrMoved = errors.New("the host is moving to another node; try again shortly")

	errNoLease = errors.New("this node has lost touch with its database; try again shortly")
)

// Peers carries envelopes to other nodes.
type Peers interface {
	// Forward gives [ErrMoved] when the envelope surely did not arrive.
	Forward(ctx context.Context, nodeURL string, envelope *Envelope) (Reply, error)
}

// RequestKind is what an envelope wants of a host's actor.
type RequestKind string

// The kinds of request.
const (
	// KindAsk is a message from the API, and KindMachine one from the host itself.
	KindAsk     RequestKind = "ask"
	KindMachine RequestKind = "machine"
	KindSeed    RequestKind = "seed"
	KindExplain RequestKind = "explain"
	KindCompare RequestKind = "compare-firmware"
	KindTakeUp  RequestKind = "take-up"
)

// Envelope is a request on its way to a host's actor, here or on another node.
type Envelope struct {
	Host        string
	Kind        RequestKind
	Message     lifecycle.Message
	By          string
	Idempotency *IdempotencyRecord
	Token       spec.Secret
	Update      *lifecycle.Update
}

// fromMachine says that the caller is not authenticated, and so must not be able to cause a query.
func (e *Envelope) fromMachine() bool { return e.Kind == KindMachine || e.Kind == KindSeed }

// Reply is the reply to an [Envelope].
type Reply struct {
	Err         error
	Host        *lifecycle.Host
	Boot        lifecycle.BootAnswer
	Seed        *lifecycle.Seed
	Explanation *lifecycle.Explanation
	Comparison  lifecycle.Comparison
}

// overloaded counts a refusal, and gives its error.
func (f *Fleet) overloaded(reason string) error {
	f.metrics.refusals.WithLabelValues(reason).Inc()
	return ErrOverloaded
}

// Deliver answers an envelope from another node. It never forwards.
func (f *Fleet) Deliver(ctx context.Context, envelope *Envelope) Reply {
	return f.admit(ctx, envelope, false)
}

func (f *Fleet) route(ctx context.Context, envelope *Envelope) Reply {
	return f.admit(ctx, envelope, true)
}

func (f *Fleet) admit(ctx context.Context, envelope *Envelope, mayForward bool) Reply {
	var reply Reply
	if take(&f.admitted, MaxRequests) {
		reply = f.retryDuringHandover(ctx, envelope, mayForward)
		f.admitted.Add(-1)
	} else {
		reply.Err = f.overloaded(refusedOverall)
	}
	if reply.Err != nil && envelope.Kind == KindMachine {
		f.noteDropped(envelope.Host, reply.Err, mayForward)
	}
	return reply
}

// retryDuringHandover follows a host whose shard is changing hands. It tries again only what reached no actor.
func (f *Fleet) retryDuringHandover(ctx context.Context, envelope *Envelope, mayForward bool) Reply {
	const interval = 50 * time.Millisecond
	shard := ShardOf(envelope.Host)
	for began := time.Now(); ; {
		if !f.lease.valid() {
			return Reply{Err: errNoLease}
		}
		reply := Reply{Err: ErrMoved}
		t := f.owned[shard].Load()
		switch {
		case t.serving():
			reply = f.callActor(ctx, t, envelope)
		case t == nil && mayForward:
			reply = f.forward(ctx, shard, envelope)
		}
		if !errors.Is(reply.Err, ErrMoved) || !mayForward || time.Since(began) >= handOverPatience || !pause(ctx, interval) {
			return reply
		}
	}
}

func (f *Fleet) callActor(ctx context.Context, t *ownedShard, envelope *Envelope) Reply {
	box := t.find(envelope.Host)
	// The host may be newer than the last look for reservations.
	if !envelope.fromMachine() && (box == nil || envelope.Kind == KindTakeUp) {
		reading, cancel := context.WithTimeout(ctx, storeTimeout)
		record, err := f.store.Host(reading, envelope.Host)
		cancel()
		if err != nil {
			return Reply{Err: err}
		}
		box = f.adopt(t, record)
	}
	switch {
	case t.closed.Load():
		return Reply{Err: ErrMoved}
	case box == nil:
		return Reply{Err: NoSuchHost(envelope.Host)}
	}
	reply := box.call(ctx, envelope)
	if envelope.Kind == KindCompare && reply.Err == nil {
		return Reply{Comparison: f.compareFirmware(ctx, reply.Host, envelope.Update)}
	}
	return reply
}
