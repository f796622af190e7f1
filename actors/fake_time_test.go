package actors_test

import (
	"context"
	"errors"
	"net/netip"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func TestTheTimerEndsAQuietWindowWithNoRequest(t *testing.T) {
	inBubble(t, 1, func(b *bubble) {
		b.provision(0, lifecycle.CompletionQuiet)
		b.served(0)
		b.pass(15*time.Minute - time.Second)
		b.want(0, lifecycle.AssignedWaitingForProvisioningComplete)
		b.pass(2 * time.Second)
		b.want(0, lifecycle.AssignedReady)
	})
}

func TestAServeWhoseMachineHungUpDuringTheCommitIsNoEvidence(t *testing.T) {
	inBubble(t, 1, func(b *bubble) {
		b.provision(0, lifecycle.CompletionQuiet)
		asking, hangUp := context.WithCancel(b.t.Context())
		b.aroundCommits(func(_ *actors.Change, commit func() error) error {
			hangUp()
			return commit()
		})
		if answer, err := b.Boot(asking, macOf(0), lifecycle.BootRequest{}); err == nil {
			b.t.Errorf("a machine that hung up got %+v", answer)
		}
		b.pass(16 * time.Minute)
		b.want(0, lifecycle.AssignedWaitingForProvisioningComplete)
		b.served(0)
		b.pass(16 * time.Minute)
		b.want(0, lifecycle.AssignedReady)
	})
}

func TestSilenceThatReeveCouldNotHaveHeardIsNoEvidence(t *testing.T) {
	for name, deafness := range map[string]func(*bubble){
		"a restart": func(b *bubble) {
			b.Close(b.t.Context())
			b.start()
		},
		"a database outage": func(b *bubble) {
			b.store.set(func() { b.store.away = true })
			b.pass(10 * time.Minute)
			b.store.set(func() { b.store.away = false })
		},
		"a failed commit": func(b *bubble) {
			b.aroundCommits(func(*actors.Change, func() error) error { return errAway })
			if answer, err := b.boot(0); err == nil {
				b.t.Errorf("a serve that was not stored gave %+v", answer)
			}
			b.aroundCommits(nil)
		},
		"a dropped request": func(b *bubble) {
			gone, cancel := context.WithCancel(b.t.Context())
			cancel()
			if _, err := b.Boot(gone, macOf(0), lifecycle.BootRequest{}); err == nil {
				b.t.Error("a request whose caller had gone was answered")
			}
		},
		"a pause": func(b *bubble) {
			b.store.set(func() { b.store.paused = true })
			b.pass(2 * time.Hour)
			b.store.set(func() { b.store.paused = false })
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, 1, func(b *bubble) {
				b.provision(0, lifecycle.CompletionQuiet)
				b.served(0)
				b.pass(10 * time.Minute)
				deafness(b)
				b.pass(14 * time.Minute)
				b.want(0, lifecycle.AssignedWaitingForProvisioningComplete)
				b.pass(2 * time.Minute)
				b.want(0, lifecycle.AssignedReady)
				if serves := b.stored(0).Instance.Attempt.Serves; serves != 1 {
					b.t.Errorf("%d serves were counted", serves)
				}
			})
		})
	}
}

func TestNoBMCWriteLeavesBeforeItsIntentIsStored(t *testing.T) {
	inBubble(t, 1, func(b *bubble) {
		b.aroundCommits(func(change *actors.Change, commit func() error) error {
			if change.Outcome.Write != nil {
				return errAway
			}
			return commit()
		})
		b.reserve(0, lifecycle.CompletionQuiet)
		b.TakeUp(b.t.Context(), []string{"h0"})
		if b.pass(time.Minute); b.bmc.written("h0") != "[]" {
			b.t.Fatalf("the BMC got %s", b.bmc.written("h0"))
		}
		b.aroundCommits(nil)
		b.pass(time.Minute)
		b.want(0, lifecycle.AssignedWaitingForProvisioningComplete)
	})
}

func TestACommitWhoseAnswerWasLostIsFoundByReadingAgain(t *testing.T) {
	inBubble(t, 1, func(b *bubble) {
		b.provision(0, lifecycle.CompletionPhoneHome)
		b.aroundCommits(func(_ *actors.Change, commit func() error) error { return errors.Join(commit(), errAway) })
		_, err := b.Ask(b.t.Context(), actors.Request{
			Host: "h0", Message: lifecycle.Delete{InstanceID: b.stored(0).Instance.ID},
		})
		if !errors.Is(err, actors.ErrUnavailable) {
			b.t.Errorf("the caller got %v", err)
		}
		b.aroundCommits(nil)
		b.pass(time.Minute)
		b.want(0, lifecycle.Ready)
	})
}

func TestABMCAnswerIsKeptUntilItCanBeStored(t *testing.T) {
	inBubble(t, 1, func(b *bubble) {
		var failed atomic.Int32
		b.aroundCommits(func(change *actors.Change, commit func() error) error {
			if change.Before.PendingWrite.ID != 0 && failed.Add(1) <= 3 {
				return errAway
			}
			return commit()
		})
		// Were the answer lost, the write would be waited out for minutes.
		b.provision(0, lifecycle.CompletionQuiet)
		if got := b.bmc.written("h0"); got != "[boot-network on]" || failed.Load() < 3 {
			b.t.Errorf("the BMC got %s", got)
		}
	})
}

func TestWithoutTheDatabaseNothingIsAnsweredOrSent(t *testing.T) {
	inBubble(t, 2, func(b *bubble) {
		b.provision(0, lifecycle.CompletionPhoneHome)
		token := b.served(0)
		b.pass(time.Minute)
		sent := b.bmc.written("h0")
		b.store.set(func() { b.store.away = true })
		b.pass(2 * time.Hour)
		if _, err := b.boot(1); err == nil || b.Ready() == nil || b.bmc.written("h0") != sent {
			b.t.Errorf("boot gives %v, ready %v, and the BMC got %s", err, b.Ready(), b.bmc.written("h0"))
		}
		b.store.set(func() { b.store.away = false })
		b.pass(time.Minute)
		if err := b.Signal(b.t.Context(), "h0", lifecycle.Signal{What: lifecycle.SignalPhoneHome, Token: token}); err != nil {
			b.t.Fatal(err)
		}
		b.want(0, lifecycle.AssignedReady)
	})
}

func TestAReservationThatOvertakesAnActorIsNotLost(t *testing.T) {
	inBubble(t, 2, func(b *bubble) {
		b.reserve(0, lifecycle.CompletionQuiet)
		b.reserve(1, lifecycle.CompletionQuiet)
		edit := lifecycle.Configure{HostFields: spec.HostFields{Labels: spec.Some(spec.Labels{"a": "b"})}}
		if host, err := b.Ask(b.t.Context(), actors.Request{Host: "h0", Message: edit}); err != nil || !host.HasInstance() ||
			host.Spec.Labels["a"] != "b" {
			b.t.Errorf("an edit gave %+v, %v", host, err)
		}
		if _, err := b.Ask(b.t.Context(),
			actors.Request{Host: "h1", Message: lifecycle.Delete{InstanceID: b.stored(1).Instance.ID}}); err != nil {
			b.t.Errorf("a delete gave %v", err)
		}
	})
}

func TestABMCThatHangsOrPanicsHoldsUpNoAnswerAndNoOtherHost(t *testing.T) {
	inBubble(t, 3, func(b *bubble) {
		b.provision(0, lifecycle.CompletionQuiet)
		b.bmc.misbehave(func(ctx context.Context, host string) error {
			switch host {
			case "h0":
				<-ctx.Done()
			case "h1":
				panic("a reply that the client cannot handle")
			}
			return ctx.Err()
		})
		b.pass(3 * time.Minute)
		began := time.Now()
		if b.served(0); time.Since(began) > 0 {
			b.t.Error("the boot answer waited")
		}
		b.provision(2, lifecycle.CompletionQuiet)
		if b.stored(1).Raised == nil {
			b.t.Error("the host whose BMC call panics shows no problem")
		}
	})
}

func TestAFloodForOneHostIsRefusedAtOnceAndSparesTheOthers(t *testing.T) {
	inBubble(t, 2, func(b *bubble) {
		b.provision(0, lifecycle.CompletionQuiet)
		b.provision(1, lifecycle.CompletionQuiet)
		stuck := make(chan struct{})
		b.aroundCommits(func(change *actors.Change, commit func() error) error {
			if change.Before.Name == "h0" {
				<-stuck
			}
			return commit()
		})
		const flood = 10 * actors.MaxRequestsPerHost
		var refused atomic.Int32
		var callers sync.WaitGroup
		for range flood {
			callers.Go(func() {
				if _, err := b.boot(0); errors.Is(err, actors.ErrOverloaded) {
					refused.Add(1)
				}
			})
			synctest.Wait()
		}
		if waiting := flood - refused.Load(); waiting != actors.MaxRequestsPerHost+1 {
			b.t.Errorf("%d requests wait", waiting)
		}
		b.served(1)
		close(stuck)
		callers.Wait()
		if _, err := b.boot(0); err != nil {
			b.t.Errorf("after the flood: %v", err)
		}
	})
}

func TestTenantsLeaveRoomForAMachineAndMachinesForAnOperator(t *testing.T) {
	inBubble(t, 1, func(b *bubble) {
		b.provision(0, lifecycle.CompletionQuiet)
		stuck := make(chan struct{})
		b.aroundCommits(func(_ *actors.Change, commit func() error) error {
			<-stuck
			return commit()
		})
		var callers sync.WaitGroup
		admitted := func(send func() error) int32 {
			const flood = 2 * actors.MaxRequestsPerHost
			var refused atomic.Int32
			for range flood {
				callers.Go(func() {
					if errors.Is(send(), actors.ErrOverloaded) {
						refused.Add(1)
					}
				})
				synctest.Wait()
			}
			return flood - refused.Load()
		}
		ask := func(byTenant bool) func() error {
			return func() error {
				_, err := b.Ask(b.t.Context(), actors.Request{
					Host: "h0", Message: lifecycle.Lock{Reason: "smoke"}, ByTenant: byTenant,
				})
				return err
			}
		}
		got := []int32{admitted(ask(true)), admitted(func() error { _, err := b.boot(0); return err }), admitted(ask(false))}
		// The first of them is being handled.
		if !slices.Equal(got, []int32{25, 8, 8}) {
			b.t.Errorf("of a tenant's, the machine's and an operator's requests, %v got in", got)
		}
		close(stuck)
		callers.Wait()
	})
}

func TestIdleHostsCostNoGoroutineAndNoCommit(t *testing.T) {
	const hosts = 200
	before := runtime.NumGoroutine()
	inBubble(t, hosts, func(b *bubble) {
		var commits int
		b.store.set(func() { commits = b.store.commits })
		b.pass(5 * time.Minute)
		for n := range hosts {
			if answer, err := b.boot(n); err != nil || answer.Kind != lifecycle.AskAgain {
				b.t.Fatalf("host %d answers %+v, %v", n, answer, err)
			}
		}
		synctest.Wait()
		b.store.set(func() { commits = b.store.commits - commits })
		if grown := runtime.NumGoroutine() - before; commits != 0 || grown > hosts/10 {
			b.t.Errorf("%d commits, and %d more goroutines", commits, grown)
		}
	})
}

func TestNoCachedAnswerOutlivesWhatItStandsOn(t *testing.T) {
	inBubble(t, 1, func(b *bubble) {
		want := func(when string, source string, kind lifecycle.BootKind) {
			answer, err := b.Boot(b.t.Context(), macOf(0), lifecycle.BootRequest{Source: netip.MustParseAddr(source)})
			if answer.Kind != kind || (err != nil) != (kind == "") {
				b.t.Errorf("%s the answer is %+v, %v", when, answer, err)
			}
		}
		configure := func(fields spec.HostFields) {
			_, _ = b.Ask(b.t.Context(), actors.Request{Host: "h0", Message: lifecycle.Configure{HostFields: fields}})
		}
		configure(spec.HostFields{BootAddresses: spec.Some([]string{"192.0.2.1"})})
		want("at rest", "192.0.2.1", lifecycle.AskAgain)
		want("for a stranger", "192.0.2.2", lifecycle.GoToDisk)

		for _, paused := range []bool{true, false} {
			b.store.set(func() { b.store.paused = paused })
			b.pass(time.Minute)
			want("around a pause", "192.0.2.1",
				map[bool]lifecycle.BootKind{true: lifecycle.GoToDisk, false: lifecycle.AskAgain}[paused])
		}
		b.aroundCommits(func(_ *actors.Change, commit func() error) error { return errors.Join(commit(), errAway) })
		configure(spec.HostFields{Maintenance: spec.Some(true)})
		want("while a commit's outcome is unknown", "192.0.2.1", "")
		b.pass(time.Second)
		want("in maintenance", "192.0.2.1", lifecycle.GoToDisk)
	})
}
