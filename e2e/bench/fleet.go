//go:build bench

package main

import (
	"context"
	"strings"
	"time"

	"example.com/reeve/api/wire"
)

// startUp is how long a fleet takes to be imported, to be identified, to have its facts read, and to be served after a
// start.
type startUp struct{ imported, identified, read, started time.Duration }

// measureStartUp also gives the peak of resident memory until the facts were read, in MiB.
func (s *site) measureStartUp() (times startUp, importPeak float64) {
	times.imported, times.identified, times.read = s.register()
	importPeak = s.mebibytes("VmHWM")
	times.started = quantile([]time.Duration{s.restart(), s.restart(), s.restart()}, 0.5)
	return times, importPeak
}

// medianStartUp takes three sites, because a small fleet's times are short, and so vary much.
func medianStartUp(ctx context.Context, hosts int) startUp {
	var imported, identified, read, started [3]time.Duration
	for i := range imported {
		withSite(ctx, siteOptions{settings: unpolled, hosts: hosts}, func(s *site) {
			imported[i], identified[i], read[i] = s.register()
			started[i] = s.restart()
		})
	}
	return startUp{
		quantile(imported[:], 0.5), quantile(identified[:], 0.5), quantile(read[:], 0.5), quantile(started[:], 0.5),
	}
}

// restart is after a kill, which spares the simulator a logout for each BMC.
func (s *site) restart() time.Duration {
	s.Kill()
	return timed(func() { must(s.Start(s.ctx)) })
}

// benchFleet measures what must not grow with the fleet: start-up, boot answers and memory.
func benchFleet(ctx context.Context) {
	large := scaled(100_000)
	tenth := medianStartUp(ctx, large/10)
	withSite(ctx, siteOptions{settings: unpolled, hosts: large}, func(s *site) {
		whole, importPeak := s.measureStartUp()
		atMost("import, against a tenth of the hosts", whole.imported.Seconds()/tenth.imported.Seconds(), 12,
			"%s for %d hosts, %s for %d; every BMC identified after %s and %s, and its facts read after %s and %s",
			whole.imported, large, tenth.imported, large/10, whole.identified, tenth.identified, whole.read, tenth.read)
		atMost("start to ready, against a tenth of the hosts", whole.started.Seconds()/tenth.started.Seconds(), 12,
			"%s and %s", whole.started, tenth.started)
		withSite(ctx, siteOptions{settings: unpolled, hosts: large / 100}, func(small *site) {
			small.register()
			s.measureBootAnswers(small)
		})
		s.measureMemory(importPeak)
	})
}

func (s *site) measureBootAnswers(small *site) {
	paths := s.bootPaths()
	bare := s.startBaselines(got(fetch(s.ctx, s.BootURL+paths[0])))
	on := func(url string, paths []string) load {
		return load{url: url, paths: paths, clients: 64, duration: 2 * time.Second}
	}
	// The server reports its counts up to ten seconds late.
	const transactions = `SELECT sum(xact_commit + xact_rollback)::float8 FROM pg_stat_database`
	sleep(s.ctx, 11*time.Second)
	before, asked := s.number(transactions), s.metric(bootAnswers)
	rates := compare(s.ctx, on(s.BootURL, paths), on(bare, paths), on(small.BootURL, small.bootPaths()))
	queries, answers := s.number(transactions)-before, s.metric(bootAnswers)-asked

	atLeast("boot answers, against bare gin", rates[0]/rates[1], 0.8, "%.0f and %.0f a second, at %d hosts", rates[0],
		rates[1], len(paths))
	atLeast("boot answers, against a hundredth of the hosts", rates[0]/rates[2], 0.9, "%.0f and %.0f a second", rates[0],
		rates[2])
	atMost("database transactions for each boot answer", queries/answers, 0.001,
		"%.0f, of leases and chores, during %.0f answers", queries, answers)
}

func (s *site) measureMemory(importPeak float64) {
	half := len(s.machines) / 2
	for created := 0; created < half; {
		// Each batch has its own user data, of a usual size.
		name := "m" + time.Now().Format("150405.000")
		created += len(s.create(name, min(half-created, wire.MaxBatch), wire.InstanceFields{
			IPXEScript: plainScript, Completion: "none",
			UserData: "#cloud-config\n" + strings.Repeat("# "+name+"\n", 300),
		}))
		s.awaitHosts("Assigned/Ready", created)
	}
	sleep(s.ctx, 5*time.Second)
	working, goroutines := s.mebibytes("VmHWM"), s.metric("go_goroutines")

	delete(s.Settings, "power_poll_interval")
	started := s.restart()
	sleep(s.ctx, 75*time.Second)
	polling := s.mebibytes("VmHWM")
	atMost("peak resident memory in GiB", max(importPeak, working, polling)/1024, 1,
		"%.0f MiB through the import and the reading of facts; %.0f MiB while %d of %d hosts got instances; "+
			"%.0f MiB after a start in %s and %.0f readings at the default interval",
		importPeak, working, half, len(s.machines), polling, started, s.metric(powerReadings))
	atMost("goroutines for each idle host", goroutines/float64(len(s.machines)), 0.05,
		"%.0f in all, most for kept BMC connections", goroutines)
}
