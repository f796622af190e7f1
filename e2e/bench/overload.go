//go:build bench

package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"example.com/reeve/actors"
)

const ok, busy = http.StatusOK, http.StatusServiceUnavailable

func benchOverload(ctx context.Context) {
	withCountedServes(ctx, func(s *site) {
		const duration = 10 * time.Second
		paths := s.bootPaths()
		usual := load{url: s.BootURL, paths: paths, clients: 256, duration: duration}
		bystanders := load{url: s.BootURL, paths: paths[1:], clients: 8, duration: duration, pause: 20 * time.Millisecond}
		before, undisturbed := usual.run(ctx), bystanders.run(ctx)

		during := make(chan tally)
		go func() { during <- bystanders.run(ctx) }()
		flood := load{url: s.BootURL, paths: paths[:1], clients: 10 * actors.MaxRequestsPerHost, duration: duration}.run(ctx)
		disturbed := <-during
		report("a flood for one host", disturbed.others(ok) == 0 && flood.others(ok, busy) == 0 && flood.rate(busy) > 0,
			fmt.Sprintf("%d requests for other hosts failed", disturbed.others(ok)),
			"%.0f a second refused (p99 %s) and %.0f served; the other hosts' p99 went from %s to %s",
			flood.rate(busy), flood.latency(busy, 0.99), flood.rate(ok), undisturbed.latency(ok, 0.99), disturbed.latency(ok,
				0.99))

		// Two cores cannot send ten times what they can serve, so the database is slowed instead.
		s.slowCommits(true)
		// The clients fit the boot listener's part of 20,000 open files. Those beyond the node's limit ask again and again.
		excess := load{url: s.BootURL, paths: paths, clients: actors.MaxRequests + 400, duration: duration,
			pause: 10 * time.Millisecond}.run(ctx)
		s.slowCommits(false)
		times := (excess.rate(ok) + excess.rate(busy)) / excess.rate(ok)
		report("more requests than it can serve", excess.others(ok, busy) == 0 && times >= 10,
			fmt.Sprintf("%.0f times as many, %d unanswered", times, excess.others(ok, busy)),
			"%.0f a second refused (median %s, p99 %s) and %.0f served; peak resident memory %.0f MiB",
			excess.rate(busy), excess.latency(busy, 0.5), excess.latency(busy, 0.99), excess.rate(ok), s.mebibytes("VmHWM"))

		after := usual.run(ctx)
		atLeast("serves straight after, against before", after.rate(ok)/before.rate(ok), 0.8,
			"%.0f and %.0f a second; %d failed", after.rate(ok), before.rate(ok), after.others(ok))
	})
}

// slowCommits has every transaction that writes events take half a second, as a struggling disk would.
func (s *site) slowCommits(slow bool) {
	statement := `DROP FUNCTION linger CASCADE`
	if slow {
		statement = `
			CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.5); RETURN NULL; END';
			CREATE TRIGGER linger AFTER INSERT ON events EXECUTE FUNCTION linger()`
	}
	conn := s.connect()
	defer conn.Close(s.ctx)
	got(conn.Exec(s.ctx, statement))
}
