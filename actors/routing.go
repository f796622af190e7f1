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
	Token   spec.Secret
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

// overloaded counts a refusal, and gives its error.
func (f *Fleet) overloaded(reason string) error {
	f.metrics.refusals.WithLabelValues(reason).Inc()
	return ErrOverloaded
}

// Deliver answers an errand from another node. It never forwards.
func (f *Fleet) Deliver(ctx context.Context, errand *Errand) Answer {
	return f.carry(ctx, errand, false)
}

func (f *Fleet) route(ctx context.Context, errand *Errand) Answer { return f.carry(ctx, errand, true) }

func (f *Fleet) carry(ctx context.Context, errand *Errand, mayForward bool) Answer {
	var answer Answer
	if take(&f.admitted, MaxRequests) {
		answer = f.pursue(ctx, errand, mayForward)
		f.admitted.Add(-1)
	} else {
		answer.Err = f.overloaded(refusedOverall)
	}
	if answer.Err != nil && errand.Purpose == PurposeMachine {
		f.noteUnheard(errand.Host, answer.Err, mayForward)
	}
	return answer
}

// pursue follows a host whose shard is changing hands. It tries again only what reached no actor.
func (f *Fleet) pursue(ctx context.Context, errand *Errand, mayForward bool) Answer {
	const interval = 50 * time.Millisecond
	shard := ShardOf(errand.Host)
	for began := time.Now(); ; {
		if !f.lease.valid() {
			return Answer{Err: errNoLease}
		}
		answer := Answer{Err: ErrMoved}
		t := f.owned[shard].Load()
		switch {
		case t.serving():
			answer = f.callActor(ctx, t, errand)
		case t == nil && mayForward:
			answer = f.forward(ctx, shard, errand)
		}
		if !errors.Is(answer.Err, ErrMoved) || !mayForward || time.Since(began) >= handOverPatience || !pause(ctx, interval) {
			return answer
		}
	}
}

func (f *Fleet) callActor(ctx context.Context, t *ownedShard, errand *Errand) Answer {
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
