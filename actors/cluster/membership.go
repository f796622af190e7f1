package cluster

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"
)

// renewalsPerLease leaves room for a few renewals to fail.
const renewalsPerLease = 5

// membership keeps this node on the site's list, by renewing its lease.
type membership struct {
	node    Node
	store   Store
	hosts   Hosts
	lease   *NodeLease
	shards  *shardTable
	dropped *droppedBootRequests
	clocks  *clockWatch
	log     *slog.Logger
	metrics *metrics

	leaving  atomic.Bool
	renewNow wakeUp

	renewing sync.Mutex
	// renewedAt is the start of the last good renewal, and steadySince that of the first in a row.
	renewedAt, steadySince time.Time
}

// keepRenewing calls renewed after each good renewal. It returns nil when the context ends, or else the error after
// which the node must stop.
func (m *membership) keepRenewing(ctx context.Context, renewed func()) error {
	ticker := time.NewTicker(m.node.Lease / renewalsPerLease)
	defer ticker.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		case <-m.renewNow:
		case <-m.store.SiteChanged():
		}
		err := m.renew(ctx)
		if errors.Is(err, ErrExpelled) {
			m.log.Warn("joining the site again", "reason", err)
			err = m.rejoin(ctx)
		}
		switch {
		case isFatal(err):
			return err
		case err == nil:
			if failing {
				m.log.Info("the database answers again")
			}
			renewed()
		case !failing && ctx.Err() == nil:
			m.log.Error("cannot renew this node's lease; changes are refused until the database answers", "error", err)
		}
		failing = err != nil
	}
}

// join tries a few times. The database may be slow, or another node may be expelling this one's earlier process.
func (m *membership) join(ctx context.Context) (err error) {
	const tries = 3
	for range tries {
		if err = m.store.Join(ctx, m.node); err == nil {
			err = m.renew(ctx)
		}
		if err == nil || isFatal(err) {
			break
		}
	}
	return err
}

func (m *membership) rejoin(ctx context.Context) error {
	joining, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	if err := m.store.Join(joining, m.node); err != nil {
		return err
	}
	return m.renew(ctx)
}

// renew extends the lease, and brings the owned shards in line with what the database says.
func (m *membership) renew(ctx context.Context) error {
	m.renewing.Lock()
	defer m.renewing.Unlock()
	ctx, cancel := context.WithTimeout(ctx, max(m.node.Lease/2, time.Second))
	defer cancel()

	// The lease is counted from before the request, so it ends here before it does in the database.
	began := time.Now()
	site, err := m.store.Renew(ctx, m.node, m.heartbeat())
	if err != nil {
		m.steadySince = time.Time{}
		if errors.Is(err, ErrExpelled) || errors.Is(err, ErrReplaced) {
			m.lease.revoke()
			m.shards.removeAll()
		}
		m.metrics.renewalFailures.Inc()
		return err
	}

	// All that the site says takes effect before the lease is valid again.
	m.shards.match(&site, m.node.Name)
	before := m.lease.site.Swap(&site)
	m.dropped.applyOthers(before, &site, m.node.Name)
	formatChanged := before != nil && before.Format != site.Format
	pauseChanged := m.lease.setPaused(site.Paused)
	if pauseChanged {
		// The pause is not complete until every node has said that it has stopped.
		m.renewNow.send()
	}
	if !m.lease.Valid() && !m.renewedAt.IsZero() {
		m.lease.outage.Store(&Outage{Since: m.renewedAt.UTC()})
		m.steadySince = time.Time{}
	}
	// By a clock that has stepped forward every lease has run out, so the others get time to renew.
	if m.clocks.compare(began, site.Now) {
		m.steadySince = time.Time{}
	}
	m.renewedAt = began
	if m.steadySince.IsZero() {
		m.steadySince = began
	}
	// An actor that found no lease, however briefly, has set no timer.
	hadRunOut := m.lease.extend(began.Add(m.node.Lease))
	if stepped := m.clocks.nodeClockHasStepped(); stepped || hadRunOut || pauseChanged || formatChanged {
		m.hosts.WakeAll()
	}
	return nil
}

func (m *membership) heartbeat() Heartbeat {
	return Heartbeat{
		Paused:              m.lease.Paused(),
		Leaving:             m.leaving.Load(),
		Serving:             IDs(m.shards.list(func(shard *OwnedShard) bool { return shard.loaded.Load() })),
		ClockSkew:           time.Duration(m.clocks.skew.Load()),
		DroppedBootRequests: m.dropped.report(),
	}
}

// steady says whether this node has had the database for long enough that the others, if they
// live, have renewed too. Without that, the first node back from an outage would expel the rest.
func (m *membership) steady() bool {
	m.renewing.Lock()
	defer m.renewing.Unlock()
	return !m.steadySince.IsZero() && time.Since(m.steadySince) >= m.node.Lease/2
}
