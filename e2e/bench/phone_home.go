//go:build bench

package main

import (
	"context"
	"fmt"
	"regexp"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
)

var phoneHomeLine = regexp.MustCompile(`(?m)^set phone-home-url (\S+)`)

// relay is one signal, and the client that waits to hear of it.
type relay struct {
	signal string
	wait   func() error
}

func benchPhoneHome(ctx context.Context) {
	withSite(ctx, siteOptions{settings: unpolled, hosts: scaled(3000)}, func(s *site) {
		s.register()
		instances := s.create("wait", len(s.machines)*2/3, wire.InstanceFields{
			IPXEScript: plainScript, Completion: "phone-home",
		})
		s.awaitHosts("Assigned/WaitingForProvisioningComplete", len(instances))
		// One collection in the baseline would be its p99, and flatter Reeve.
		plain := s.startBaselines("{}", "GOGC=off")
		var ours, bare []relay
		for _, instance := range instances {
			script := got(fetch(ctx, s.BootURL+bootPath(instance.MACs[0])))
			ours = append(ours, relay{phoneHomeLine.FindStringSubmatch(script)[1], func() error {
				settled, err := s.api.WaitForInstance(ctx, instance.ID)
				if err == nil && settled.Evidence != "phone-home" {
					err = fmt.Errorf("a wait ended without the phone-home: %s", settled.Problem)
				}
				return err
			}})
			bare = append(bare, relay{plain + "/commit/" + instance.ID, func() error {
				_, err := fetch(ctx, plain+"/wait/"+instance.ID)
				return err
			}})
		}
		sleep(ctx, 5*time.Second)

		// The same load runs behind both: boot requests of the free hosts, and the polls of those that wait.
		behind := load{url: s.BootURL, clients: 20, duration: time.Hour, pause: 10 * time.Millisecond}
		for _, host := range got(s.api.Hosts(ctx, client.HostFilter{State: "Ready"})).Items {
			behind.paths = append(behind.paths, bootPath(host.MACs[0]))
		}
		loading, stop := context.WithCancel(ctx)
		loaded := make(chan tally)
		go func() { loaded <- behind.run(loading) }()
		floor, reeve := relayAll(ctx, bare), relayAll(ctx, ours)
		stop()
		p99, bareP99 := quantile(reeve, 0.99), quantile(floor, 0.99)
		atMost("phone-home to Ready at p99, against a bare commit and notify", p99.Seconds()/bareP99.Seconds(), 5,
			"%s and %s (medians %s and %s), for %d waiting clients, beside %.0f boot requests a second",
			p99, bareP99, quantile(reeve, 0.5), quantile(floor, 0.5), len(ours), (<-loaded).rate(ok))
	})
}

// relayAll has every client wait, sends 200 signals a second, and times each until its client knows.
func relayAll(ctx context.Context, relays []relay) []time.Duration {
	defer suspendGC()()
	sent, heard := make([]time.Time, len(relays)), make([]time.Time, len(relays))
	var calls errgroup.Group
	for i, r := range relays {
		calls.Go(func() error {
			err := r.wait()
			heard[i] = time.Now()
			return err
		})
	}
	sleep(ctx, 3*time.Second)
	pace := time.NewTicker(5 * time.Millisecond)
	defer pace.Stop()
	for i, r := range relays {
		<-pace.C
		sent[i] = time.Now()
		calls.Go(func() error {
			_, err := fetch(ctx, r.signal)
			return err
		})
	}
	must(calls.Wait())
	latencies := make([]time.Duration, len(relays))
	for i := range relays {
		latencies[i] = heard[i].Sub(sent[i]).Round(10 * time.Microsecond)
	}
	return latencies
}
