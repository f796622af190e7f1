//go:build bench

package main

import (
	"context"
	"fmt"
	"math"

	"example.com/reeve/api/client"
	"example.com/reeve/bmc/sim"
)

// pollingWork is what a node and its BMCs have done so far.
type pollingWork struct{ cpuSeconds, readings, requests, logins float64 }

func (s *site) pollingWork() pollingWork {
	work := pollingWork{cpuSeconds: s.metric("process_cpu_seconds_total"), readings: s.metric(powerReadings)}
	for _, machine := range s.machines {
		counts := machine.BMC().Counts()
		work.requests, work.logins = work.requests+float64(counts.Requests), work.logins+float64(counts.Logins)
	}
	return work
}

func (w pollingWork) since(before pollingWork) pollingWork {
	return pollingWork{
		w.cpuSeconds - before.cpuSeconds, w.readings - before.readings, w.requests - before.requests,
		w.logins - before.logins,
	}
}

func (w pollingWork) String() string {
	return fmt.Sprintf("%.2f s for %.0f readings, with %.0f requests and %.0f logins", w.cpuSeconds, w.readings,
		w.requests, w.logins)
}

// benchIPMIPolling runs both nodes at the same time, so that whatever else the computer does meets both.
func benchIPMIPolling(ctx context.Context) {
	const rounds = 2
	hosts := scaled(2000)
	speaksIPMI := func(int) sim.Config { return sim.Config{IPMI: true} }
	withSite(ctx, siteOptions{hosts: hosts, tls: true}, func(redfish *site) {
		withSite(ctx, siteOptions{hosts: hosts, machine: speaksIPMI}, func(ipmi *site) {
			redfish.register()
			ipmi.register()
			// The first polls are spread over an interval.
			sleep(ctx, pollInterval)
			redfishBefore, ipmiBefore := redfish.pollingWork(), ipmi.pollingWork()
			sleep(ctx, rounds*pollInterval)
			byRedfish, byIPMI := redfish.pollingWork().since(redfishBefore), ipmi.pollingWork().since(ipmiBefore)
			atMost("CPU of polling IPMI hosts, against Redfish hosts over TLS", byIPMI.cpuSeconds/byRedfish.cpuSeconds, 1,
				"%d hosts each in %s; IPMI: %s; Redfish: %s", hosts, rounds*pollInterval, byIPMI, byRedfish)
			atMost("difference between their numbers of readings", math.Abs(byIPMI.readings/byRedfish.readings-1), 0.05,
				"as a share of Redfish's")
			troubled := got(ipmi.api.Hosts(ctx, client.HostFilter{Problem: true})).Items
			atMost("IPMI hosts with a problem", float64(len(troubled)), 0, "at the end")
		})
	})
}
