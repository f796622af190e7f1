package actors

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"example.com/reeve/actors/spec"
)

// Bounds on the work that this node does for other nodes' hosts, which leave room for its own.
const (
	maxForwards   = MaxRequests / 2
	maxMACLookUps = 256
)

// remoteLoad counts that work.
type remoteLoad struct {
	forwards, lookUps atomic.Int32
	// byHost counts forwards by a hash of their host, so that a flood for one fills only its own count.
	byHost [4096]atomic.Int32
	macs   singleflight.Group
}

var hostSeed = maphash.MakeSeed()

// take adds one to a count unless it is at its limit.
func take(count *atomic.Int32, limit int32) bool {
	if count.Add(1) > limit {
		count.Add(-1)
		return false
	}
	return true
}

// remoteError is the owner's own answer.
type remoteError struct{ error }

func (e remoteError) Unwrap() error { return e.error }

func (f *Fleet) forward(ctx context.Context, shard Shard, envelope *Envelope) Reply {
	site := f.lease.site.Load()
	owner := site.member(site.Leases[shard].Owner)
	if owner.URL == "" || owner.Name == f.node.Name || f.peers == nil {
		return Reply{Err: ErrMoved}
	}
	forHost := &f.remote.byHost[maphash.String(hostSeed, envelope.Host)%uint64(len(f.remote.byHost))]
	if !take(forHost, MaxRequestsPerHost) {
		return Reply{Err: f.overloaded(refusedPerHost)}
	}
	defer forHost.Add(-1)
	if !take(&f.remote.forwards, maxForwards) {
		return Reply{Err: f.overloaded(refusedOverall)}
	}
	defer f.remote.forwards.Add(-1)

	patience := requestPatience
	if envelope.Kind == KindCompare {
		patience += f.settings.CallTimeout()
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reply, err := f.peers.Forward(ctx, owner.URL, envelope)
	if err != nil {
		f.metrics.forwards.WithLabelValues("failed").Inc()
		return Reply{Err: fmt.Errorf("node %s, which owns the host, did not answer: %w", owner.Name, err)}
	}
	f.metrics.forwards.WithLabelValues("answered").Inc()
	if reply.Err != nil && !errors.Is(reply.Err, ErrMoved) {
		reply.Err = remoteError{reply.Err}
	}
	return reply
}

// lookUpMAC makes one query for all the requests that wait with one MAC.
func (f *Fleet) lookUpMAC(ctx context.Context, mac spec.MAC) (string, error) {
	if !take(&f.admitted, MaxRequests) {
		return "", f.overloaded(refusedOverall)
	}
	defer f.admitted.Add(-1)
	host, err, _ := f.remote.macs.Do(string(mac), func() (any, error) {
		if !take(&f.remote.lookUps, maxMACLookUps) {
			return "", f.overloaded(refusedOverall)
		}
		defer f.remote.lookUps.Add(-1)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
		defer cancel()
		return f.store.HostByMAC(ctx, mac)
	})
	return host.(string), err
}
