package actors_test

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"example.com/reeve/actors/cluster"
	"example.com/reeve/actors/lifecycle"
)

func (b *bubble) wantSteps(want ...cluster.ClockStep) {
	b.t.Helper()
	b.store.set(func() {
		if !slices.Equal(b.store.clockSteps, want) {
			b.t.Errorf("the reported steps are %v, want %v", b.store.clockSteps, want)
		}
	})
}

func TestAStepOfTheNodesClockIsReportedAndTakenAsAnOutage(t *testing.T) {
	for _, by := range []time.Duration{20 * time.Minute, 2 * time.Hour, -time.Hour} {
		t.Run(by.String(), func(t *testing.T) {
			inBubble(t, 3, func(b *bubble) {
				b.provision(0, lifecycle.CompletionQuiet)
				b.provision(1, lifecycle.CompletionPhoneHome)
				b.served(0)
				b.served(1)
				var polls atomic.Int32
				b.bmc.misbehave(func(_ context.Context, host string) error {
					if host == hostName(2) {
						polls.Add(1)
					}
					return nil
				})
				b.wallOffset.Store(int64(by))

				b.pass(14 * time.Minute)
				b.want(0, lifecycle.AssignedWaitingForProvisioningComplete)
				b.wantSteps(cluster.ClockStep{By: by})
				if n := polls.Load(); n < 13 || n > 15 {
					b.t.Errorf("the resting host was read %d times in 14 minutes", n)
				}
				b.pass(2 * time.Minute)
				b.want(0, lifecycle.AssignedReady)
				b.pass(43 * time.Minute)
				b.want(1, lifecycle.AssignedWaitingForProvisioningComplete)
				b.pass(2 * time.Minute)
				b.want(1, lifecycle.Failed)
			})
		})
	}
}

func TestAStepOfTheDatabasesClockIsReported(t *testing.T) {
	inBubble(t, 1, func(b *bubble) {
		b.store.set(func() { b.store.clockOffset = time.Second })
		b.pass(time.Minute)
		b.wantSteps()
		b.store.set(func() { b.store.clockOffset += time.Hour })
		b.pass(time.Minute)
		b.wantSteps(cluster.ClockStep{OfDatabase: true, By: time.Hour})
	})
}
