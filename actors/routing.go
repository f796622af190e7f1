package actors

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/reeve/actors/lifecycle"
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

// Peers carries errands to other nodes.
type Peers interface {
	// Forward gives [ErrMoved] when the errand surely did not arrive.
	Forward(ctx context.Context, nodeURL string, errand *Errand) (Answer, error)
}

// Purpose is what an errand wants of a host's actor.
type Purpose string

// The purposes.
const (
	// PurposeAsk is a message from the API, and PurposeMachine one from the host itself.
	PurposeAsk     Purpose = "ask"
	PurposeMachine Purpose = "machine"
	PurposeSeed    Purpose = "seed"
	PurposeExplain Purpose = "explain"
	PurposeCompare Purpose = "compare-firmware"
	PurposeTakeUp  Purpose = "take-up"
)

// Errand is a request on its way to a host's actor, here or on another node.
type Errand struct {
	Host    string
	Purpose Purpose
	Message lifecycle.Message
	By      string
	Receipt *Receipt
	Token   lifecycle.Secret
	Update  *lifecycle.Update
}

// fromMachine says that the caller is not authenticated, and so must not be able to cause a query.
func (e *Errand) fromMachine() bool { return e.Purpose == PurposeMachine || e.Purpose == PurposeSeed }

// Answer is the reply to an [Errand].
type Answer struct {
	Err         error
	Host        *lifecycle.Host
	Boot        lifecycle.BootAnswer
	Seed        *lifecycle.Seed
	Explanation *lifecycle.Explanation
	Comparison  lifecycle.Comparison
}

func (f *Fleet) admit() bool {
	if f.admitted.Add(1) > MaxRequests {
		f.admitted.Add(-1)
		f.metrics.refusals.WithLabelValues(refusedOverall).Inc()
		return false
	}
	return true
}

// Deliver answers an errand from another node. It never forwards.
func (f *Fleet) Deliver(ctx context.Context, errand *Errand) Answer {
	return f.carry(ctx, errand, false)
}

func (f *Fleet) route(ctx context.Context, errand *Errand) Answer { return f.carry(ctx, errand, true) }

func (f *Fleet) carry(ctx context.Context, errand *Errand, mayForward bool) Answer {
	answer := Answer{Err: ErrOverloaded}
	if f.admit() {
		answer = f.pursue(ctx, errand, mayForward)
		f.admitted.Add(-1)
	}
	if answer.Err != nil && errand.Purpose == PurposeMachine {
		f.noteUnheard(errand.Host, answer.Err, mayForward)
	}
	return answer
}

// noteUnheard keeps a request that was turned away from counting as silence.
func (f *Fleet) noteUnheard(host string, err error, first bool) {
	if _, heard := errors.AsType[*lifecycle.Refusal](err); heard {
		return
	}
	if t := f.tenures[ShardOf(host)].Load(); t != nil {
		if box := t.find(host); box != nil {
			box.heardSince.touch()
			return
		}
	}
	// An owner that has refused the request itself knows, and the others need not be told.
	if _, ownerKnows := errors.AsType[remoteError](err); first && !ownerKnows {
		f.lease.deaf.Store(true)
	}
}

type remoteError struct{ error }

func (e remoteError) Unwrap() error { return e.error }

// pursue follows a host whose shard is changing hands. It tries again only what reached no actor.
func (f *Fleet) pursue(ctx context.Context, errand *Errand, mayForward bool) Answer {
	const interval = 50 * time.Millisecond
	shard := ShardOf(errand.Host)
	for waited := time.Duration(0); ; waited += interval {
		if !f.lease.valid() {
			return Answer{Err: errNoLease}
		}
		answer := Answer{Err: ErrMoved}
		t := f.tenures[shard].Load()
		switch {
		case t.serving():
			answer = f.callActor(ctx, t, errand)
		case t == nil && mayForward:
			answer = f.forward(ctx, shard, errand)
		}
		if !errors.Is(answer.Err, ErrMoved) || !mayForward || waited >= handOverPatience || !pause(ctx, interval) {
			return answer
		}
	}
}

func (f *Fleet) forward(ctx context.Context, shard Shard, errand *Errand) Answer {
	site := f.lease.site.Load()
	owner := site.member(site.Leases[shard].Owner)
	if owner.URL == "" || owner.Name == f.node.Name || f.peers == nil {
		return Answer{Err: ErrMoved}
	}
	patience := requestPatience
	if errand.Purpose == PurposeCompare {
		patience += f.settings.BMCTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	answer, err := f.peers.Forward(ctx, owner.URL, errand)
	if err != nil {
		f.metrics.forwards.WithLabelValues("failed").Inc()
		return Answer{Err: fmt.Errorf("node %s, which owns the host, did not answer: %w", owner.Name, err)}
	}
	f.metrics.forwards.WithLabelValues("answered").Inc()
	if answer.Err != nil && !errors.Is(answer.Err, ErrMoved) {
		answer.Err = remoteError{answer.Err}
	}
	return answer
}

func (f *Fleet) callActor(ctx context.Context, t *tenure, errand *Errand) Answer {
	box := t.find(errand.Host)
	// The host may be newer than the last look for reservations.
	if !errand.fromMachine() && (box == nil || errand.Purpose == PurposeTakeUp) {
		reading, cancel := context.WithTimeout(ctx, storeTimeout)
		record, err := f.store.Host(reading, errand.Host)
		cancel()
		if err != nil {
			return Answer{Err: err}
		}
		box = f.adopt(t, record)
	}
	switch {
	case t.closed.Load():
		return Answer{Err: ErrMoved}
	case box == nil:
		return Answer{Err: NoSuchHost(errand.Host)}
	}
	answer := box.call(ctx, errand)
	if errand.Purpose == PurposeCompare && answer.Err == nil {
		return Answer{Comparison: f.compareFirmware(ctx, answer.Host, errand.Update)}
	}
	return answer
}
