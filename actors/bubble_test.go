package actors_test

import (
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/reeve/actors"
	"example.com/reeve/actors/cluster"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// bubble is one node on fake time.
type bubble struct {
	*actors.Fleet
	t       *testing.T
	store   *memory
	bmc     *switches
	serial  serialPort
	metrics *prometheus.Registry
	// wallOffset is the sum of the steps of the node's wall clock.
	wallOffset atomic.Int64
}

func inBubble(t *testing.T, hosts int, test func(b *bubble)) {
	synctest.Test(t, func(t *testing.T) {
		b := &bubble{
			t: t, store: &memory{records: map[string]actors.Record{}, other: cluster.Member{Name: "other", Leaving: true},
				renewedAt: time.Now()}, bmc: newSwitches(),
		}
		for n := range hosts {
			outcome, refusals := lifecycle.Register(hostName(n), fieldsOf(n), time.Now())
			if len(refusals) > 0 {
				t.Fatal(refusals)
			}
			b.store.put(outcome.Host)
		}
		b.start()
		defer func() {
			b.Close(t.Context())
			// Long enough for a terminal to give up.
			time.Sleep(5 * time.Minute)
		}()
		test(b)
	})
}

func (b *bubble) start() {
	var err error
	b.metrics = prometheus.NewRegistry()
	b.Fleet, err = actors.Start(b.t.Context(), actors.Options{
		Store: b.store, BMC: withSerialPort{b.bmc, &b.serial}, Settings: testSettings(), Registerer: b.metrics,
		Node: cluster.Node{Name: "only", Lease: time.Minute}, Logger: slog.New(slog.DiscardHandler),
		WallClock: func(now time.Time) time.Time { return now.Add(time.Duration(b.wallOffset.Load())).UTC() }})
	if err != nil {
		b.t.Fatal(err)
	}
	b.pass(time.Second)
}

func (b *bubble) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (b *bubble) ask(message lifecycle.Message) {
	b.t.Helper()
	if _, err := b.Ask(b.t.Context(), actors.Request{Host: hostName(0), Message: message}); err != nil {
		b.t.Fatal(err)
	}
	b.pass(time.Second)
}

func (b *bubble) stored(n int) (host lifecycle.Host) {
	b.store.set(func() { host = b.store.records[hostName(n)].Host })
	return host
}

func (b *bubble) want(n int, state lifecycle.State) {
	b.t.Helper()
	if host := b.stored(n); host.State != state {
		b.t.Fatalf("%s is %s (%s), want %s", host.Name, host.State, host.Problem(), state)
	}
}

// reserve gives a host an instance behind its actor's back.
func (b *bubble) reserve(n int, completion lifecycle.Completion) {
	order := &lifecycle.InstanceSpec{Script: "#!ipxe\nboot", Completion: completion}
	outcome := lifecycle.Reserve(b.stored(n), lifecycle.Allocate{Tenant: "a", Name: "web", Spec: order}, b.Env())
	if outcome.Err != nil {
		b.t.Fatal(outcome.Err)
	}
	b.store.set(func() { b.store.put(outcome.Host) })
}

func (b *bubble) provision(n int, completion lifecycle.Completion) {
	b.t.Helper()
	b.reserve(n, completion)
	b.TakeUp(b.t.Context(), []string{hostName(n)})
	b.pass(time.Second)
	b.want(n, lifecycle.AssignedWaitingForProvisioningComplete)
}

func (b *bubble) boot(n int) (lifecycle.BootAnswer, error) {
	return b.Boot(b.t.Context(), macOf(n), lifecycle.BootRequest{})
}

func (b *bubble) served(n int) spec.Secret {
	b.t.Helper()
	answer, err := b.boot(n)
	if err != nil || answer.Kind != lifecycle.RunScript {
		b.t.Fatalf("the boot answer is %+v, %v", answer, err)
	}
	return answer.Token
}

func (b *bubble) aroundCommits(around func(*actors.Change, func() error) error) {
	b.store.set(func() { b.store.around = around })
}
