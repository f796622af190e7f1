package actors_test

import (
	"math"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// values are by series, without the prefix reeve_.
type values map[string]float64

func (b *bubble) wantMetrics(want values) {
	b.t.Helper()
	scrape := httptest.NewRecorder()
	promhttp.HandlerFor(b.metrics, promhttp.HandlerOpts{}).ServeHTTP(scrape, httptest.NewRequest(http.MethodGet, "/", nil))
	for series, value := range want {
		_, rest, _ := strings.Cut(scrape.Body.String(), "\nreeve_"+series+" ")
		text, _, _ := strings.Cut(rest, "\n")
		if got, err := strconv.ParseFloat(text, 64); err != nil || math.Abs(got-value) > 0.001 {
			b.t.Errorf("%s is %q, want %v", series, text, value)
		}
	}
}

func TestOneBackedUpMailboxShowsUntilAMinuteHasPassed(t *testing.T) {
	inBubble(t, 100, func(b *bubble) {
		b.aroundCommits(func(_ *actors.Change, commit func() error) error {
			time.Sleep(3 * time.Second)
			return commit()
		})
		var callers sync.WaitGroup
		callers.Go(func() { b.ask(lifecycle.Lock{Reason: "slow"}) })
		for range 5 {
			b.pass(100 * time.Millisecond)
			callers.Go(func() { _, _, _ = b.Explain(b.t.Context(), hostName(0)) })
		}
		b.pass(time.Second)
		b.wantMetrics(values{"actor_deepest_mailbox": 4, `actor_queued_requests_total{kind="explain"}`: 4, "hosts_locked": 0})
		callers.Wait()

		b.pass(29 * time.Second)
		b.wantMetrics(values{"actor_deepest_mailbox": 4, "actor_longest_wait_seconds": 2.9,
			"actor_longest_turn_seconds": 3, "actor_longest_commit_seconds": 3, "hosts_locked": 1})
		b.pass(31 * time.Second)
		b.wantMetrics(values{"actor_deepest_mailbox": 0, "actor_longest_wait_seconds": 0,
			"actor_longest_turn_seconds": 0, "actor_longest_commit_seconds": 0})
	})
}

func TestALockIsCountedOnlyIfItIsStored(t *testing.T) {
	inBubble(t, 1, func(b *bubble) {
		for stored, around := range []func(*actors.Change, func() error) error{
			func(*actors.Change, func() error) error { return errAway },
			func(_ *actors.Change, commit func() error) error { _ = commit(); return errAway },
		} {
			b.aroundCommits(around)
			lock := actors.Request{Host: hostName(0), Message: lifecycle.Lock{Reason: "a"}}
			if _, err := b.Ask(b.t.Context(), lock); err == nil {
				b.t.Fatal("the commit did not fail")
			}
			b.aroundCommits(nil)
			b.pass(time.Minute)
			b.wantMetrics(values{"hosts_locked": float64(stored)})
		}
		b.ask(lifecycle.Unlock{})
		b.wantMetrics(values{"hosts_locked": 0})
	})
}

func TestAnUnreachableConsoleIsCountedWhileItIsNeeded(t *testing.T) {
	withConsole(t, sameBMC, func(b *bubble) {
		b.serial.drop(unreachable)
		b.provision(0, lifecycle.CompletionPhoneHome)
		b.pass(time.Minute)
		b.wantMetrics(values{"console_unreachable_hosts": 1})
		b.serial.drop(nil)
		b.pass(time.Minute)
		b.wantMetrics(values{"console_unreachable_hosts": 0})
		b.serial.drop(unreachable)
		b.pass(time.Minute)
		b.wantMetrics(values{"console_unreachable_hosts": 1})
		b.ask(lifecycle.Abort{})
		b.pass(time.Minute)
		b.wantMetrics(values{"console_unreachable_hosts": 0})
	})
}

// bootAgent has the first host's agent call 20 seconds after its serve. It gives a way to send each report twice, 10
// seconds after the last.
func (b *bubble) bootAgent(run string, disks ...lifecycle.Disk) func(lifecycle.Phase, lifecycle.AgentReport) {
	b.t.Helper()
	send := func(message lifecycle.Message) {
		b.t.Helper()
		if _, err := b.Agent(b.t.Context(), hostName(0), message); err != nil {
			b.t.Fatal(err)
		}
	}
	answer, err := b.boot(0)
	if err != nil || answer.Token == "" {
		b.t.Fatalf("the boot answer is %+v, %v", answer, err)
	}
	b.pass(20 * time.Second)
	send(lifecycle.AgentHello{Token: answer.Token, Run: run, MACs: []spec.MAC{macOf(0)}, Disks: disks})
	return func(phase lifecycle.Phase, report lifecycle.AgentReport) {
		b.t.Helper()
		b.pass(10 * time.Second)
		report.Token, report.Run, report.Phase, report.Disks = answer.Token, run, phase, disks
		send(report)
		_, _ = b.Agent(b.t.Context(), hostName(0), report) // It is refused if the first has ended the attempt.
		b.pass(time.Microsecond)
	}
}

func TestAnImageIsCountedOnceAndItsFailedWriteIsNotTimed(t *testing.T) {
	inBubble(t, 1, func(b *bubble) {
		order := &lifecycle.InstanceSpec{Image: &lifecycle.Image{Name: "os"}, Completion: lifecycle.CompletionPhoneHome}
		outcome := lifecycle.Reserve(b.stored(0), lifecycle.Allocate{Tenant: "a", Name: "web", Spec: order}, b.Env())
		if outcome.Err != nil {
			b.t.Fatal(outcome.Err)
		}
		b.store.set(func() { b.store.put(outcome.Host) })
		b.TakeUp(b.t.Context(), []string{hostName(0)})
		b.pass(time.Second)
		b.wantMetrics(values{`agent_jobs{phase="starting",purpose="image"}`: 1})

		disk := lifecycle.Disk{Name: "vda", Serial: "1", Bytes: 1 << 40}
		report := b.bootAgent("first", disk)
		report(lifecycle.PhaseWriting, lifecycle.AgentReport{RootDisk: disk})
		b.wantMetrics(values{`agent_jobs{phase="starting",purpose="image"}`: 0,
			`agent_jobs{phase="writing",purpose="image"}`: 1})
		report(lifecycle.PhaseFailed, lifecycle.AgentReport{Failure: lifecycle.AgentFailure{Retryable: true}})

		b.pass(time.Minute)
		report = b.bootAgent("second", disk)
		report(lifecycle.PhaseWriting, lifecycle.AgentReport{RootDisk: disk})
		report(lifecycle.PhaseFinishing, lifecycle.AgentReport{ImageBytes: 5000})
		report(lifecycle.PhaseInstalled, lifecycle.AgentReport{})
		// An OS that never calls is no failure of the agent's.
		b.pass(2 * time.Hour)
		b.want(0, lifecycle.Failed)
		b.wantMetrics(values{
			`agent_jobs{phase="installed",purpose="image"}`: 0, `agent_bytes_total{purpose="image"}`: 5000,
			"agent_write_speed_bytes_per_second_sum": 500, "agent_write_speed_bytes_per_second_count": 1,
			`agent_phase_duration_seconds_sum{phase="starting",purpose="image"}`: 40,
			`agent_phase_duration_seconds_sum{phase="writing",purpose="image"}`:  10,
			`agent_jobs_ended_total{purpose="image",result="retried"}`:           1,
			`agent_jobs_ended_total{purpose="image",result="done"}`:              1,
			`agent_jobs_ended_total{purpose="image",result="failed"}`:            0,
		})
	})
}

func TestAnEraseIsCountedByItsMethodAndAMachineCannotAddALabel(t *testing.T) {
	inBubble(t, 1, func(b *bubble) {
		good, odd := lifecycle.Disk{Name: "vda", Serial: "1", Bytes: 700}, lifecycle.Disk{Name: "vdb", Serial: "2", Bytes: -1}
		erase := func(marks int, disks ...lifecycle.Disk) {
			b.ask(lifecycle.Erase{Method: lifecycle.EraseAgent})
			b.pass(time.Minute)
			report := b.bootAgent("run", disks...)
			report(lifecycle.PhaseErasing, lifecycle.AgentReport{})
			erasures := []lifecycle.Erasure{{Disk: good, Method: "overwrite", Marks: marks}, {Disk: odd, Method: "h0", Marks: 1}}
			report(lifecycle.PhaseErased, lifecycle.AgentReport{Erasures: erasures[:len(disks)]})
			b.pass(time.Minute)
		}
		const missing = `hosts_with_condition{blocking="true",code="drive-missing"}`
		erase(0, good, odd)
		erase(1, good)
		b.wantMetrics(values{`agent_jobs_ended_total{purpose="erase",result="failed"}`: 2, `erases_total{method="agent"}`: 0,
			`erased_disks_total{method="overwrite"}`: 0, missing: 1, "hosts_blocked": 1})
		erase(1, good, odd)
		b.wantMetrics(values{`agent_jobs_ended_total{purpose="erase",result="done"}`: 1, `erases_total{method="agent"}`: 1,
			`erased_disks_total{method="overwrite"}`: 1, `erased_disks_total{method="other"}`: 1,
			`agent_bytes_total{purpose="erase"}`: 700, missing: 0, "hosts_blocked": 0})
	})
}
