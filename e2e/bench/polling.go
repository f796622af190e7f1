//go:build bench

package main

import (
	"context"
	"time"

	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

const (
	powerReadings = `reeve_bmc_request_duration_seconds_count{operation="power"}`
	commits       = `reeve_commit_duration_seconds_count`
	// pollInterval is Reeve's default.
	pollInterval = time.Minute
)

func requestsTo(machines []*sim.Machine) (each []int, all int) {
	for _, machine := range machines {
		n := machine.BMC().Counts().Requests
		each, all = append(each, n), all+n
	}
	return each, all
}

func benchPolling(ctx context.Context) {
	withSite(ctx, siteOptions{hosts: scaled(10_000), tls: true, booting: true}, func(s *site) {
		s.register()
		images := s.serveImages()
		const probes = 5
		tenth := len(s.machines) / 10
		healthy := s.provisionEach(s.machines[:probes], images)
		// A host's facts are read once more when it has first booted.
		s.awaitNone("booted hosts whose facts are yet to be read again",
			`availability = 'in-use' AND status->'factsReadUpAt' IS NULL`, func() {})

		sleep(ctx, 5*time.Second)
		_, requestsBefore := requestsTo(s.machines)
		readings, written, cpu := s.metric(powerReadings), s.metric(commits), s.metric("process_cpu_seconds_total")
		sleep(ctx, pollInterval)
		_, requests := requestsTo(s.machines)
		readings, written, cpu = s.metric(powerReadings)-readings, s.metric(commits)-written,
			s.metric("process_cpu_seconds_total")-cpu
		atMost("requests for each power reading", float64(requests-requestsBefore)/readings, 1.005,
			"%d requests and %.0f readings of %d BMCs over TLS in a minute, for %.0f%% of a core", requests-requestsBefore,
			readings, len(s.machines), 100*cpu/pollInterval.Seconds())
		atMost("commits while nothing changed", written, 0, "in that minute")

		others := s.machines[2*probes : len(s.machines)-tenth]
		for _, machine := range s.machines[len(s.machines)-tenth:] {
			machine.Inject(sim.Hang)
		}
		sleep(ctx, pollInterval/2)
		before, _ := requestsTo(others)
		due := time.Now().Add(pollInterval + time.Second)
		hanging := s.provisionEach(s.machines[probes:2*probes], images)
		sleep(ctx, time.Until(due))
		after, _ := requestsTo(others)
		var late float64
		for i := range others {
			if after[i] == before[i] {
				late++
			}
		}
		atMost("healthy BMCs not read within the interval and a second", late, 0, "of %d, while %d hang", len(others), tenth)
		atMost("a provisioning while they hang, against before", hanging.Seconds()/healthy.Seconds(), 1.05,
			"medians %s and %s", hanging, healthy)
	})
}

// provisionEach gives the median time from create to Ready.
func (s *site) provisionEach(machines []*sim.Machine, images string) time.Duration {
	times := make(chan time.Duration)
	for _, machine := range machines {
		began := time.Now()
		instance := got(s.api.CreateInstance(s.ctx, wire.NewInstance{
			Name: machine.Name(), InstanceFields: wire.InstanceFields{
				Host: machine.Name(), IPXEScript: sim.Script{Images: images}.String(), Completion: "phone-home"},
		}))
		go func() {
			if settled, err := s.api.WaitForInstance(s.ctx, instance.ID); err != nil || settled.Status != wire.StatusReady {
				began = time.Time{} // shows as an endless provisioning
			}
			times <- time.Since(began).Round(time.Millisecond)
		}()
	}
	var all []time.Duration
	for range machines {
		all = append(all, <-times)
	}
	return quantile(all, 0.5)
}
