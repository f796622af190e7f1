package actors_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/cluster"
	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func TestAReservationThatArrivesWithoutALeaseIsNotLost(t *testing.T) {
	inBubble(t, 2, func(b *bubble) {
		b.store.set(func() { b.store.away = true })
		b.pass(2 * time.Minute)
		b.reserve(0, lifecycle.CompletionQuiet)
		b.store.set(func() { b.store.reserved = []actors.Record{b.store.records["h0"]} })
		b.TakeUp(b.t.Context(), []string{"h0", "h1"})
		b.pass(time.Second)
		b.store.set(func() { b.store.away = false })
		b.pass(time.Minute)
		b.want(0, lifecycle.AssignedWaitingForProvisioningComplete)
	})
}

func TestARequestIsJudgedAgainstAReservationThatHasNotArrived(t *testing.T) {
	inBubble(t, 1, func(b *bubble) {
		maintenance := func(on bool) lifecycle.Configure {
			return lifecycle.Configure{HostFields: spec.HostFields{Maintenance: spec.Some(on)}}
		}
		reserved := lifecycle.Reserve(b.stored(0), maintenance(true), b.Env())
		b.store.set(func() { b.store.put(reserved.Host) })
		if _, err := b.Ask(b.t.Context(), actors.Request{Host: "h0", Message: maintenance(false)}); err != nil ||
			b.stored(0).Maintenance {
			b.t.Errorf("the request was acknowledged and not stored (%v)", err)
		}
	})
}

// holdFirstWrite starts a provisioning whose first write hangs until it is let go or cancelled.
func (b *bubble) holdFirstWrite() (letGo chan struct{}, cancelled *atomic.Bool) {
	letGo, cancelled = make(chan struct{}), new(atomic.Bool)
	var held atomic.Bool
	b.bmc.misbehave(func(ctx context.Context, _ string) error {
		if _, isWrite := ctx.Deadline(); isWrite && !held.Swap(true) {
			select {
			case <-letGo:
			case <-ctx.Done():
				cancelled.Store(true)
			}
		}
		return ctx.Err()
	})
	b.reserve(0, lifecycle.CompletionQuiet)
	b.TakeUp(b.t.Context(), []string{"h0"})
	b.pass(time.Millisecond)
	return letGo, cancelled
}

func TestAWriteUnderWayEndsWithTheLeaseOrThePause(t *testing.T) {
	t.Run("the lease", func(t *testing.T) {
		inBubble(t, 1, func(b *bubble) {
			b.store.set(func() { b.store.unrenewable = true })
			b.pass(45 * time.Second)
			_, cancelled := b.holdFirstWrite()
			if b.pass(20 * time.Second); !cancelled.Load() {
				b.t.Error("the write outlived the lease")
			}
		})
	})
	t.Run("the pause", func(t *testing.T) {
		inBubble(t, 1, func(b *bubble) {
			_, cancelled := b.holdFirstWrite()
			b.store.set(func() { b.store.paused = true })
			if b.pass(15 * time.Second); !cancelled.Load() {
				b.t.Error("the write outlived the pause")
			}
		})
	})
}

func TestABMCAnswerCountsAfterAnOutageLongerThanItsFlight(t *testing.T) {
	inBubble(t, 1, func(b *bubble) {
		letGo, _ := b.holdFirstWrite()
		b.store.set(func() { b.store.away = true })
		close(letGo)
		b.pass(10 * time.Minute)
		b.store.set(func() { b.store.away = false })
		if b.pass(time.Minute); b.bmc.written("h0") != "[boot-network on]" {
			b.t.Errorf("the BMC got %s", b.bmc.written("h0"))
		}
	})
}

func TestARemovedHostsWriteDoesNotHoldUpADrain(t *testing.T) {
	inBubble(t, 1, func(b *bubble) {
		letGo, _ := b.holdFirstWrite()
		if _, err := b.Ask(b.t.Context(), actors.Request{Host: "h0", Message: lifecycle.Remove{Force: true}}); err != nil {
			b.t.Fatal(err)
		}
		b.pass(time.Second)
		close(letGo)
		ctx, cancel := context.WithTimeout(b.t.Context(), time.Minute)
		defer cancel()
		if b.Drain(ctx); ctx.Err() != nil {
			b.t.Error("the drain waited for an answer that no actor would take")
		}
	})
}

func TestWhatAnotherNodeTurnedAwayRestartsOnlyThatHostsWindow(t *testing.T) {
	for name, c := range map[string]struct {
		dropped cluster.DroppedBootRequests
		other   lifecycle.State
	}{
		"by name": {cluster.DroppedBootRequests{Count: 1, Latest: []string{"h0"}}, lifecycle.AssignedReady},
		"by MAC":  {cluster.DroppedBootRequests{Count: 1, Latest: []string{string(macOf(0))}}, lifecycle.AssignedReady},
		"beyond naming": {cluster.DroppedBootRequests{Count: 2, Latest: []string{"h9"}},
			lifecycle.AssignedWaitingForProvisioningComplete},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, 2, func(b *bubble) {
				for n := range 2 {
					b.provision(n, lifecycle.CompletionQuiet)
					b.served(n)
				}
				b.pass(10 * time.Minute)
				b.store.set(func() { b.store.other.DroppedBootRequests = c.dropped })
				b.pass(6 * time.Minute)
				b.want(0, lifecycle.AssignedWaitingForProvisioningComplete)
				b.want(1, c.other)
			})
		})
	}
}

func TestReadsWaitForASlowDatabase(t *testing.T) {
	const hosts = 2000
	inBubble(t, hosts, func(b *bubble) {
		var waiting atomic.Int32
		caughtUp := make(chan struct{})
		b.aroundCommits(func(_ *actors.Change, commit func() error) error {
			waiting.Add(1)
			<-caughtUp
			return commit()
		})
		b.bmc.mu.Lock()
		for n := range hosts {
			b.bmc.on[hostName(n)] = true
		}
		b.bmc.mu.Unlock()
		b.pass(2 * time.Minute)
		if n := waiting.Load(); n == 0 || n == hosts {
			b.t.Errorf("%d of %d readings wait for their commit", n, hosts)
		}
		close(caughtUp)
		b.pass(time.Second)
		for n := range hosts {
			if power := b.stored(n).Power; power != driver.On {
				b.t.Fatalf("%s is stored as %s", hostName(n), power)
			}
		}
	})
}
