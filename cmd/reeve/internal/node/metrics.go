package node

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/rollout"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/baselines"
)

const (
	// maxPoolLabels bounds the series, since each host may have a pool of its own. Baselines have a limit already.
	maxPoolLabels = 100

	// The site is counted as often as a BMC is polled, within these bounds.
	minCountInterval, maxCountInterval = time.Second, 15 * time.Second
	// countRestFactor keeps the counting of a large site to a small share of one connection's time. It stretches the
	// interval at most maxCountDelay times.
	countRestFactor, maxCountDelay = 50, 20

	countTimeout = 30 * time.Second
)

var (
	poolHosts = prometheus.NewDesc("reeve_pool_hosts",
		"A pool's hosts, by whether they are free or why not.", []string{"pool", "availability"}, nil)
	poolUnerased = prometheus.NewDesc("reeve_pool_unerased_hosts",
		"A pool's free hosts that hold a tenant's data, which only that tenant can rent.", []string{"pool"}, nil)
	rolloutPhase = prometheus.NewDesc("reeve_rollout_phase",
		"1 for the phase that a baseline's roll-out is in, and 0 for the others.", []string{"baseline", "phase"}, nil)
	rolloutHosts = prometheus.NewDesc("reeve_rollout_hosts",
		"The hosts that a baseline selects, by verdict.", []string{"baseline", "verdict"}, nil)
)

var (
	rolloutPhases = []rollout.Phase{
		rollout.PhaseRolling, rollout.PhaseWaiting, rollout.PhaseComplete, rollout.PhasePaused, rollout.PhaseHalted,
	}
	rolloutVerdicts = []rollout.Verdict{
		rollout.Unchecked, rollout.UpToDate, rollout.Pending, rollout.WaitingForTenant, rollout.Updating, rollout.Failed,
		rollout.Withdrawn, rollout.Unread, rollout.Unsuitable, rollout.Disputed,
	}
)

// siteGauges are the pools and the roll-outs as they were last counted in the database. So every node gives the same,
// what is deleted leaves no series, and a scrape, which needs no token, causes no query.
type siteGauges struct {
	latest atomic.Pointer[[]prometheus.Metric]
}

// Describe implements prometheus.Collector.
func (*siteGauges) Describe(to chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{poolHosts, poolUnerased, rolloutPhase, rolloutHosts} {
		to <- desc
	}
}

// Collect implements prometheus.Collector.
func (g *siteGauges) Collect(to chan<- prometheus.Metric) {
	if latest := g.latest.Load(); latest != nil {
		for _, metric := range *latest {
			to <- metric
		}
	}
}

// keepSiteGauges counts the site again and again, until the node is closed.
func (n *Node) keepSiteGauges(ctx context.Context) {
	gauges := &siteGauges{}
	n.registry.MustRegister(gauges)
	ctx, stop := context.WithCancel(persistence.ForOperators(context.WithoutCancel(ctx)))
	var running sync.WaitGroup
	n.onClose(func(context.Context) error { stop(); running.Wait(); return nil })
	interval := min(max(n.settings.PowerPollInterval, minCountInterval), maxCountInterval)
	running.Go(func() {
		for ctx.Err() == nil {
			began := time.Now()
			if err := gauges.count(ctx, n.store); err != nil && ctx.Err() == nil && n.fleet.Ready() == nil {
				n.log.Warn("the metrics of pools and roll-outs are out of date", "error", err)
			}
			select {
			case <-ctx.Done():
			case <-time.After(min(max(countRestFactor*time.Since(began), interval), maxCountDelay*interval)):
			}
		}
	})
}

func (g *siteGauges) count(ctx context.Context, store *persistence.Store) error {
	ctx, cancel := context.WithTimeout(ctx, countTimeout)
	defer cancel()
	pools, err := store.CountPools(ctx, maxPoolLabels)
	if err != nil {
		return err
	}
	metrics := poolGauges(pools)
	err = store.Rollouts.Snapshot(ctx, func(snapshot *baselines.Snapshot) error {
		for _, baseline := range snapshot.Baselines {
			progress, err := snapshot.Progress(ctx, &baseline, 0)
			if err != nil {
				return err
			}
			metrics = append(metrics, rolloutGauges(&baseline, progress)...)
		}
		return nil
	})
	if err == nil {
		g.latest.Store(&metrics)
	}
	return err
}

// poolGauges gives each pool its free hosts also when there are none, which is what an alert looks for.
func poolGauges(counts []persistence.PoolCount) (metrics []prometheus.Metric) {
	free := map[string]persistence.PoolCount{}
	for _, count := range counts {
		if count.Availability == lifecycle.Free {
			free[count.Pool] = count
			continue
		}
		metrics = append(metrics, gauge(poolHosts, count.Hosts, count.Pool, string(count.Availability)))
		if _, seen := free[count.Pool]; !seen {
			free[count.Pool] = persistence.PoolCount{}
		}
	}
	for pool, count := range free {
		metrics = append(metrics, gauge(poolHosts, count.Hosts, pool, string(lifecycle.Free)),
			gauge(poolUnerased, count.WithData, pool))
	}
	return metrics
}

func rolloutGauges(baseline *rollout.Baseline, progress rollout.Progress) (metrics []prometheus.Metric) {
	current := map[rollout.Phase]int{baseline.Phase(progress): 1}
	for _, phase := range rolloutPhases {
		metrics = append(metrics, gauge(rolloutPhase, current[phase], baseline.Name, string(phase)))
	}
	for _, verdict := range rolloutVerdicts {
		metrics = append(metrics, gauge(rolloutHosts, progress.Counts[verdict], baseline.Name, string(verdict)))
	}
	return metrics
}

func gauge(desc *prometheus.Desc, value int, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
}
