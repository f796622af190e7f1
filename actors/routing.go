package actors

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/singleflight"

	"example.com/reeve/actors/cluster"
	"example.com/reeve/actors/spec"
)

// Bounds on requests. Past one, the caller gets [ErrOverloaded] at once.
const (
	MaxRequestsPerHost = 32
	MaxRequests        = 4096
	// maxForwards and maxMACLookUps bound the work for other nodes' hosts, to leave room for this node's own.
	maxForwards   = MaxRequests / 2
	maxMACLookUps = 256
)

const (
	// maxMailboxWait is how long a request may wait for its turn before it is dropped.
	maxMailboxWait = 10 * time.Second
	// maxHandoverWait is how long a request waits for a shard that is changing hands.
	maxHandoverWait = 3 * time.Second
)

// Errors that mean "try again".
var (
	ErrOverloaded  = errors.New("too many requests are waiting; try again shortly")
	ErrUnavailable = errors.New("the host cannot be served right now; try again shortly")
	// ErrMoved says that the request reached no actor, because the host is between two nodes.
	ErrMoved = errors.New("the host is moving to another node; try again shortly")
	// ErrOtherRelease says that the host's node refused the request unread.
	ErrOtherRelease = errors.New("the host is run by a node of another release; " +
		"try again at another node, or once every node is upgraded")
)

// Peers carries envelopes to other nodes.
type Peers interface {
	// Forward gives [ErrMoved] when the envelope surely did not arrive.
	Forward(ctx context.Context, nodeURL string, envelope *Envelope) (Reply, error)
}

// router takes a request to its host's actor, on this node or another.
type router struct {
	*services
	peers Peers
	// admitted counts the callers that wait for a reply.
	admitted atomic.Int32

	macLookUps     singleflight.Group
	runningLookUps atomic.Int32
}

func newRouter(s *services, peers Peers, registerer prometheus.Registerer) *router {
	r := &router{services: s, peers: peers}
	promauto.With(registerer).NewGaugeFunc(prometheus.GaugeOpts{
		Namespace: "reeve", Name: "actor_mailbox_depth",
		Help: "Requests that wait in or are being handled from this node's mailboxes.",
	}, func() float64 { return float64(r.admitted.Load()) })
	return r
}

// route is for a request that came to this node first, and so may be forwarded.
func (r *router) route(ctx context.Context, envelope *Envelope) Reply {
	return r.admit(ctx, envelope, true)
}

// admit counts a request against the node's limit for as long as it waits.
func (r *router) admit(ctx context.Context, envelope *Envelope, mayForward bool) Reply {
	if envelope.Kind == KindConsole {
		// It waits for the machine and not for an actor, and terminals have limits of their own.
		return r.retryDuringHandover(ctx, envelope, mayForward)
	}
	var reply Reply
	if addBelow(&r.admitted, envelope.limit(MaxRequests)) {
		reply = r.retryDuringHandover(ctx, envelope, mayForward)
		r.admitted.Add(-1)
	} else {
		reply.Err = r.metrics.overloaded(refusedOverall)
	}
	if reply.Err != nil && envelope.Kind == KindMachine {
		r.noteDropped(envelope.Host, reply.Err, mayForward)
	}
	return reply
}

// retryDuringHandover follows a host whose shard is changing hands. It tries again only what reached no actor.
func (r *router) retryDuringHandover(ctx context.Context, envelope *Envelope, mayForward bool) Reply {
	const interval = 50 * time.Millisecond
	id := cluster.ShardOf(envelope.Host)
	for began := time.Now(); ; {
		if !r.lease.Valid() {
			return Reply{Err: cluster.ErrNoLease}
		}
		reply := Reply{Err: ErrMoved}
		switch shard := r.cluster.Owned(id); {
		case shard.Serving():
			reply = r.callActor(ctx, shard, envelope)
		case shard == nil && mayForward && r.peers != nil:
			reply = r.forward(ctx, envelope)
		}
		if !errors.Is(reply.Err, ErrMoved) || !mayForward || time.Since(began) >= maxHandoverWait {
			return reply
		}
		select {
		case <-time.After(interval):
		case <-ctx.Done():
			return reply
		}
	}
}

func (r *router) callActor(ctx context.Context, shard *cluster.OwnedShard, envelope *Envelope) Reply {
	box := r.registry.find(shard.ID, envelope.Host)
	if envelope.Kind == KindConsole {
		return serveTerminal(ctx, box, envelope.Console)
	}
	// The host may have been registered since reservations were last loaded.
	if !envelope.fromMachine() && (box == nil || envelope.Kind == KindTakeUp) {
		reading, cancel := context.WithTimeout(ctx, storeTimeout)
		record, err := r.store.Host(reading, envelope.Host)
		cancel()
		if err != nil {
			return Reply{Err: err}
		}
		box = r.registry.deliver(shard, &record)
	}
	switch {
	case shard.Closed():
		return Reply{Err: ErrMoved}
	case box == nil:
		return Reply{Err: NoSuchHost(envelope.Host)}
	}
	reply := box.call(ctx, envelope)
	if envelope.Kind == KindCompare && reply.Err == nil {
		return Reply{Comparison: r.bmc.compareFirmware(ctx, reply.Host, envelope.Update)}
	}
	return reply
}

// ownerError marks an error that the host's owner gave, as opposed to one on the way there.
type ownerError struct{ error }

func (e ownerError) Unwrap() error { return e.error }

func (r *router) forward(ctx context.Context, envelope *Envelope) (reply Reply) {
	timeout := maxMailboxWait
	if envelope.Kind == KindCompare {
		timeout += r.settings.CallTimeout()
	}
	limits := cluster.ForwardLimits{
		PerHost: int(envelope.limit(MaxRequestsPerHost)), Total: int(envelope.limit(maxForwards)),
	}
	err := r.cluster.Forward(envelope.Host, limits, func(nodeURL string) (err error) {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		reply, err = r.peers.Forward(ctx, nodeURL, envelope)
		return err
	})
	switch {
	case errors.Is(err, cluster.ErrNoOwner):
		return Reply{Err: ErrMoved}
	case errors.Is(err, cluster.ErrHostLimit):
		return Reply{Err: r.metrics.overloaded(refusedPerHost)}
	case errors.Is(err, cluster.ErrNodeLimit):
		return Reply{Err: r.metrics.overloaded(refusedOverall)}
	case err != nil:
		return Reply{Err: err}
	case reply.Err != nil && !errors.Is(reply.Err, ErrMoved):
		reply.Err = ownerError{reply.Err}
	}
	return reply
}

// noteDropped keeps a machine's failed request from counting as silence. If the host is another node's, then the node
// that the request came to first tells that one.
func (r *router) noteDropped(host string, err error, cameHereFirst bool) {
	_, refused := errors.AsType[*spec.RequestError](err)
	_, ownerKnows := errors.AsType[ownerError](err)
	if refused || ownerKnows {
		return
	}
	if isLocal := r.registry.RestartSilence(host); !isLocal && cameHereFirst && spec.CheckHostName(host) == nil {
		r.cluster.ReportDropped(host)
	}
}

// hostByMAC gives no name for an unknown MAC. It asks the database only about a host that another node may own.
func (r *router) hostByMAC(ctx context.Context, mac spec.MAC) (string, error) {
	servedAll := r.cluster.ServesAll()
	if !r.lease.Valid() {
		return "", cluster.ErrNoLease
	}
	if box := r.registry.byMAC.find(mac); box != nil && !box.shard.Closed() {
		return box.name, nil
	}
	// Both before and after the search, or a shard that came or went meanwhile could hide the host.
	if servedAll && r.cluster.ServesAll() {
		return "", nil
	}
	return r.lookUpMAC(ctx, mac)
}

// lookUpMAC makes one query for all the requests that wait with one MAC.
func (r *router) lookUpMAC(ctx context.Context, mac spec.MAC) (string, error) {
	if !addBelow(&r.admitted, MaxRequests) {
		return "", r.metrics.overloaded(refusedOverall)
	}
	defer r.admitted.Add(-1)
	host, err, _ := r.macLookUps.Do(string(mac), func() (any, error) {
		if !addBelow(&r.runningLookUps, maxMACLookUps) {
			return "", r.metrics.overloaded(refusedOverall)
		}
		defer r.runningLookUps.Add(-1)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
		defer cancel()
		return r.store.HostByMAC(ctx, mac)
	})
	return host.(string), err
}

// addBelow adds one to a count unless it is at its limit, and says whether it did.
func addBelow(count *atomic.Int32, limit int32) bool {
	if count.Add(1) > limit {
		count.Add(-1)
		return false
	}
	return true
}
