package actors

import (
	"context"
	"errors"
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
	// deaf is to be told to the others; heardSince is when one of them last said so.
	deaf       atomic.Bool
	heardSince stamp

	renewing sync.Mutex
	// renewedAt is the start of the last good renewal, and steadySince that of the first in a row.
	renewedAt, steadySince time.Time
}

type outage struct{ since time.Time }

func (l *lease) valid() bool { return time.Since(l.origin) < time.Duration(l.until.Load()) }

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

func (f *Fleet) rejoin(ctx context.Context) error {
	joining, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	if err := f.store.Join(joining, f.node); err != nil {
		return err
	}
	return f.renew(ctx)
}

// renew extends the lease, and brings the tenures in line with what the database says.
func (f *Fleet) renew(ctx context.Context) error {
	l := &f.lease
	l.renewing.Lock()
	defer l.renewing.Unlock()
	ctx, cancel := context.WithTimeout(ctx, max(f.node.Lease/2, time.Second))
	defer cancel()

	// The lease is counted from before the request, so it ends here before it does in the database.
	began := time.Now()
	report := Heartbeat{Paused: l.paused.Load(), Leaving: f.leaving.Load(), Deaf: l.deaf.Swap(false)}
	site, err := f.store.Renew(ctx, f.node, report)
	if err != nil {
		l.steadySince = time.Time{}
		if report.Deaf {
			l.deaf.Store(true)
		}
		if errors.Is(err, ErrExpelled) || errors.Is(err, ErrReplaced) {
			l.until.Store(0)
			f.dropTenures()
		}
		f.metrics.renewalFailures.Inc()
		return err
	}
	f.matchTenures(&site)
	if f.othersWereDeaf(l.site.Swap(&site), &site) {
		l.heardSince.touch()
	}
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
	// An actor that found no lease, however briefly, has set no timer.
	ended := time.Duration(l.until.Swap(int64(began.Sub(l.origin) + f.node.Lease)))
	if wake || time.Since(l.origin) >= ended {
		f.tickAll()
	}
	return nil
}

func (f *Fleet) othersWereDeaf(before, now *Site) bool {
	for _, member := range now.Nodes {
		if member.Name != f.node.Name && before != nil && member.Deafness > before.member(member.Name).Deafness {
			return true
		}
	}
	return false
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
