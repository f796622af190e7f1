//go:build bench

package main

import (
	"context"
	"log/slog"
	"time"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

func benchProvisioning(ctx context.Context) {
	many := scaled(10_000)
	// The smaller size takes seconds, and so varies much.
	tenthWrong := 0
	tenth := quantile(numbered(3, func(int) time.Duration {
		took, wrong := provisionAll(ctx, many/10)
		tenthWrong += wrong
		return took
	}), 0.5)
	whole, wrong := provisionAll(ctx, many)
	atMost("instances created at once, against a tenth as many", whole.Seconds()/tenth.Seconds(), 12,
		"%s for %d, %s for %d", whole, many, tenth, many/10)
	atMost("instances with a wrong serve count or disk", float64(wrong+tenthWrong), 0, "one first install in ten failed")
}

// provisionAll gives the time until every instance is Ready, and how many ended otherwise than they should.
func provisionAll(ctx context.Context, n int) (took time.Duration, wrong int) {
	settings := map[string]string{"provisioning_retry_delay": "1s"}
	withSite(ctx, siteOptions{settings: settings, hosts: n, booting: true}, func(s *site) {
		s.register()
		images := s.serveImages()
		serves, machines := map[string]int{}, map[string]*sim.Machine{}
		for i, machine := range s.machines {
			serves[machine.Name()], machines[machine.Name()] = 1, machine
			if i%10 == 0 {
				machine.Inject(sim.KernelFetchFails)
				serves[machine.Name()] = 2
			}
		}
		took = timed(func() {
			s.create("all", n, wire.InstanceFields{IPXEScript: sim.Script{Images: images}.String(), Completion: "phone-home"})
			s.awaitHosts("Assigned/Ready", n)
		})
		for _, instance := range got(s.api.Instances(ctx, client.InstanceFilter{})).Items {
			if instance.CustomPXEServeCount != serves[instance.Host] || machines[instance.Host].Disk().Installs != 1 {
				if wrong++; wrong == 1 {
					slog.Error("an instance ended wrongly", "host", instance.Host, "serves", instance.CustomPXEServeCount, "want",
						serves[instance.Host],
						"installs", machines[instance.Host].Disk().Installs)
				}
			}
		}
	})
	return took, wrong
}
