package actors

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// storeTimeout bounds one small query.
const storeTimeout = 5 * time.Second

// renewalsPerLease leaves room for a few renewals to fail.
const renewalsPerLease = 5

// lease is this node's right to act, and its view of the site.
type lease struct {
	// until is measured from origin, on the monotonic clock.
	origin time.Time
	until  atomic.Int64

	site   atomic.Pointer[Site]
	paused atomic.Bool
	// outage is the last stretch without a lease. An actor that finds a new one accounts for it.
	outage atomic.Pointer[outage]
	// held is open until the lease runs out, and running until the site is paused.
	held, running permit
	expiry        *time.Timer

	renewing sync.Mutex
	// renewedAt is the start of the last good renewal, and steadySince that of the first in a row.
	renewedAt, steadySince time.Time
}

type outage struct{ since time.Time }

func (l *lease) valid() bool { return time.Since(l.origin) < time.Duration(l.until.Load()) }

func (l *lease) holdUntil(end time.Time) {
	if l.expiry != nil {
		l.expiry.Stop()
	}
	l.held.set(true)
	l.expiry = time.AfterFunc(time.Until(end), func() { l.held.set(false) })
}

// permit is a condition that BMC writes need for as long as they are under way.
type permit struct {
	mu     sync.Mutex
	ctx    context.Context
	cancel context.CancelFunc
}

func (p *permit) set(open bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx == nil || open && p.ctx.Err() != nil {
		p.ctx, p.cancel = context.WithCancel(context.Background())
	}
	if !open {
		p.cancel()
	}
}

// whenClosed calls end once the permit is withdrawn, unless stop is called first.
func (p *permit) whenClosed(end func()) (stop func() bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return context.AfterFunc(p.ctx, end)
}

// stamp is a time that many goroutines share.
type stamp struct{ micros atomic.Int64 }

func (s *stamp) touch()         { s.micros.Store(time.Now().UnixMicro()) }
func (s *stamp) get() time.Time { return time.UnixMicro(s.micros.Load()).UTC() }

func (f *Fleet) keepLease(ctx context.Context) {
	ticker := time.NewTicker(f.node.Lease / renewalsPerLease)
	defer ticker.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-f.renewNow:
		case <-f.store.SiteChanged():
		}
		err := f.renew(ctx)
		if errors.Is(err, ErrExpelled) {
			f.log.Warn("joining the site again", "reason", err)
			err = f.rejoin(ctx)
		}
		switch {
		case errors.Is(err, ErrReplaced):
			f.fatal <- err
			return
		case err == nil:
			if failing {
				f.log.Info("the database answers again")
			}
			nudge(f.tendNow)
		case !failing && ctx.Err() == nil:
			f.log.Error("cannot renew this node's lease; changes are refused until the database answers", "error", err)
		}
		failing = err != nil
	}
}

// join outlasts a slow answer, and another node that expels this one's dead forerunner at that moment.
func (f *Fleet) join(ctx context.Context) (err error) {
	const tries = 3
	for range tries {
		if err = f.store.Join(ctx, f.node); err == nil {
			err = f.renew(ctx)
		}
		if err == nil || errors.Is(err, ErrReplaced) {
			break
		}
	}
	return err
}

func (f *Fleet) rejoin(ctx context.Context) error {
	joining, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	if err := f.store.Join(joining, f.node); err != nil {
		return err
	}
	return f.renew(ctx)
}

// renew extends the lease, and brings the owned shards in line with what the database says.
func (f *Fleet) renew(ctx context.Context) error {
	l := &f.lease
	l.renewing.Lock()
	defer l.renewing.Unlock()
	ctx, cancel := context.WithTimeout(ctx, max(f.node.Lease/2, time.Second))
	defer cancel()

	// The lease is counted from before the request, so it ends here before it does in the database.
	began := time.Now()
	loaded := slices.DeleteFunc(f.ownedShards(), func(t *ownedShard) bool { return !t.loaded.Load() })
	report := Heartbeat{
		Paused: l.paused.Load(), Leaving: f.leaving.Load(), Serving: shardsOf(loaded), DroppedBootRequests: f.dropped.report(),
	}
	site, err := f.store.Renew(ctx, f.node, report)
	if err != nil {
		l.steadySince = time.Time{}
		if errors.Is(err, ErrExpelled) || errors.Is(err, ErrReplaced) {
			l.until.Store(0)
			f.dropShards()
		}
		f.metrics.renewalFailures.Inc()
		return err
	}
	f.matchShards(&site)
	f.applyDroppedElsewhere(l.site.Swap(&site), &site)
	l.running.set(!site.Paused)
	wake := l.paused.Swap(site.Paused) != site.Paused
	if wake {
		// The pause is not complete until every node has said that it has stopped.
		nudge(f.renewNow)
	}
	if !l.valid() && !l.renewedAt.IsZero() {
		l.outage.Store(&outage{since: l.renewedAt.UTC()})
		l.steadySince = time.Time{}
	}
	if l.renewedAt = began; l.steadySince.IsZero() {
		l.steadySince = began
	}
	l.holdUntil(began.Add(f.node.Lease))
	// An actor that found no lease, however briefly, has set no timer.
	ended := time.Duration(l.until.Swap(int64(began.Sub(l.origin) + f.node.Lease)))
	if wake || time.Since(l.origin) >= ended {
		f.tickAll()
	}
	return nil
}

func (s *Site) member(name string) Member {
	for _, member := range s.Nodes {
		if member.Name == name {
			return member
		}
	}
	return Member{}
}

// steady says whether this node has had the database for long enough that the others, if they
// live, have renewed too. Without that, the first node back from an outage would expel the rest.
func (f *Fleet) steady() bool {
	l := &f.lease
	l.renewing.Lock()
	defer l.renewing.Unlock()
	return !l.steadySince.IsZero() && time.Since(l.steadySince) >= f.node.Lease/2
}
