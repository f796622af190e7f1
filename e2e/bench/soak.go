//go:build bench

package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

// levelRatio bounds the last quarter against the one before. Steady growth from nothing gives 1.33 or more.
const levelRatio = 1.1

// benchSoak rents, installs and releases hosts at a steady pace, and looks for anything that keeps growing.
func benchSoak(ctx context.Context) {
	duration := time.Duration(float64(20*time.Minute) * *scale)
	retention := max(time.Second, duration/20).String()
	settings := map[string]string{
		"event_retention": retention, "idempotency_retention": retention, "audit_retention": retention,
	}
	withSite(ctx, siteOptions{settings: settings, hosts: max(500, scaled(10_000)), booting: true}, func(s *site) {
		s.register()
		images := s.serveImages()
		work := &rentals{
			api:    got(client.New(client.Options{Server: s.APIURL, Token: s.newTenant("renter")})),
			script: sim.Script{Images: images, CloudInit: true}.String(), perSecond: scaled(20), kept: duration / 40,
		}
		all := growth{duration: duration, series: map[string]*series{}}
		node := s.withinMemory(func() {
			pace, stop := context.WithTimeout(ctx, duration)
			var running sync.WaitGroup
			defer running.Wait()
			defer stop()
			running.Go(func() { work.run(ctx, pace.Done()) })
			s.sampleGrowth(&all)
		})
		due := work.perSecond * int(duration.Seconds()-1)
		report(fmt.Sprintf("%s of creates, installs and deletes", duration),
			node.lived && len(work.failures) == 0 && work.released >= due*95/100, node.String(),
			"%d instances became Ready and were deleted, of about %d planned, with a retention of %s; %d failures %v",
			work.released, due, retention, len(work.failures), work.failures[:min(1, len(work.failures))])
		if node.lived {
			all.report()
		}
	})
}

// rentals creates half of each second's instances one by one, and half as a batch. The client gives each request a key.
type rentals struct {
	api       *client.Client
	script    string
	perSecond int
	// kept is how long an instance stays once it is Ready.
	kept time.Duration

	running  sync.WaitGroup
	mu       sync.Mutex
	released int
	failures []error
}

// run returns when the instances that were created before stop have been deleted.
func (r *rentals) run(ctx context.Context, stop <-chan struct{}) {
	defer r.running.Wait()
	half := r.perSecond / 2
	ticker := time.NewTicker(time.Second / time.Duration(half))
	defer ticker.Stop()
	for n := 0; ; n++ {
		select {
		case <-stop:
			return
		case <-ticker.C:
		}
		r.running.Go(func() {
			instance, err := r.api.CreateInstance(ctx, wire.NewInstance{Name: fmt.Sprint("one-", n), InstanceFields: r.fields()})
			r.follow(ctx, err, instance)
		})
		if n%half == 0 {
			r.running.Go(func() {
				batch, err := r.api.CreateBatch(ctx,
					wire.NewBatch{NamePrefix: fmt.Sprint("batch-", n), Count: r.perSecond - half, InstanceFields: r.fields()})
				r.follow(ctx, err, batch.Items...)
			})
		}
	}
}

func (r *rentals) fields() wire.InstanceFields {
	return wire.InstanceFields{IPXEScript: r.script, Completion: "phone-home", UserData: plainUserData(4 << 10)}
}

func (r *rentals) follow(ctx context.Context, createErr error, instances ...wire.Instance) {
	if createErr != nil {
		r.count(createErr)
		return
	}
	for _, instance := range instances {
		r.running.Go(func() { r.count(r.useAndDelete(ctx, instance.ID)) })
	}
}

func (r *rentals) useAndDelete(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, r.kept+2*time.Minute)
	defer cancel()
	instance, err := r.api.WaitForInstance(ctx, id)
	if err != nil {
		return err
	}
	if instance.Status != wire.StatusReady {
		return fmt.Errorf("%s is %s: %s", instance.Name, instance.Status, instance.Problem)
	}
	select {
	case <-time.After(r.kept):
	case <-ctx.Done():
	}
	_, err = r.api.DeleteInstance(ctx, id)
	return err
}

func (r *rentals) count(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		r.failures = append(r.failures, err)
	} else {
		r.released++
	}
}

// eighths is how many parts of the run a series is printed in.
const eighths = 8

// measure says how samples are summed up.
type measure struct {
	// quantile stands for a part of the run.
	quantile float64
	// floor is the value below which a change means nothing.
	floor float64
}

var (
	// The heap is at its least just after a collection, when all of it is live.
	liveHeap   = measure{quantile: 0, floor: 1}
	goroutines = measure{quantile: 0.5, floor: 1}
	// Rows rise between prunings and fall with each, so their peaks are compared.
	tableRows = measure{quantile: 1, floor: 100}
	tableSize = measure{quantile: 1, floor: 1}
)

type series struct {
	measure
	samples [eighths][]float64
}

func (s *series) over(from, to int) float64 {
	return quantile(slices.Concat(s.samples[from:to]...), s.quantile)
}

// growth holds every series of a run, by name.
type growth struct {
	duration time.Duration
	series   map[string]*series
}

func (s *site) sampleGrowth(all *growth) {
	const interval, forEachOfTables = 500 * time.Millisecond, 6
	conn := s.connect()
	defer conn.Close(s.ctx)
	for n, began := 0, time.Now(); ; n++ {
		part := int(eighths * time.Since(began) / all.duration)
		if part >= eighths {
			return
		}
		add := func(name string, m measure, value float64) {
			if all.series[name] == nil {
				all.series[name] = &series{measure: m}
			}
			all.series[name].samples[part] = append(all.series[name].samples[part], value)
		}
		add("MiB of live heap", liveHeap, s.metric("go_memstats_heap_alloc_bytes ")/(1<<20))
		if n%forEachOfTables == 0 {
			add("goroutines", goroutines, s.metric("go_goroutines"))
			// Usage records are kept for good.
			tables := got(conn.Query(s.ctx,
				`SELECT relid::regclass::text FROM pg_stat_user_tables WHERE relname <> 'usage_records'`))
			for _, table := range got(pgx.CollectRows(tables, pgx.RowTo[string])) {
				var rows, size float64
				must(conn.QueryRow(s.ctx, `SELECT count(*)::float8, pg_total_relation_size($1::text::regclass)::float8 FROM `+
					table, table).Scan(&rows, &size))
				add("table "+table+", rows", tableRows, rows)
				add("table "+table+", MiB", tableSize, size/(1<<20))
			}
		}
		sleep(s.ctx, interval)
	}
}

func (g *growth) report() {
	small := 0
	for _, name := range slices.Sorted(maps.Keys(g.series)) {
		s := g.series[name]
		before, last := s.over(eighths/2, eighths*3/4), s.over(eighths*3/4, eighths)
		if last <= s.floor {
			small++
			continue
		}
		parts := numbered(eighths, func(i int) string {
			return strings.TrimSuffix(fmt.Sprintf("%.1f", s.over(i, i+1)), ".0")
		})
		atMost(name+", the last quarter against the one before", last/max(before, s.floor), levelRatio, "by eighths %s",
			strings.Join(parts, " "))
	}
	fmt.Printf("       %d other series ended within %g rows or %g MiB\n", small, tableRows.floor, tableSize.floor)
}
