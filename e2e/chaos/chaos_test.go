//go:build e2e

package chaos

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

var (
	seed       = flag.Uint64("seed", 1, "the seed of the faults and of the tenants' choices")
	faultCount = flag.Int("faults", 2*len(faults), "how many faults to inflict")
)

func TestChaos(t *testing.T) {
	const hosts, tenants = 17, 14
	s := newSite(t, hosts, lease)
	_, err := insist(s, "maintenance", func(ctx context.Context) (wire.Host, error) {
		return s.api.UpdateHost(ctx, bystander, wire.HostUpdate{HostFields: wire.HostFields{Maintenance: new(true)}})
	})
	s.must(err)
	s.witnessCommits()
	history := s.follow()
	told := &ledger{installs: map[string]int{}, holders: map[string]string{}}

	working, stop := context.WithCancel(t.Context())
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stop()
	workers.Go(func() { s.operate(working) })
	for i := range uint64(tenants) {
		w := &tenant{site: s, ledger: told, random: rand.New(rand.NewPCG(*seed, i+1)), name: fmt.Sprint("w", i)}
		workers.Go(func() { w.work(working) })
	}
	saboteur := &saboteur{site: s, random: rand.New(rand.NewPCG(*seed, 0))}
	saboteur.inflict(*faultCount)
	stop()
	workers.Wait()
	if t.Failed() {
		t.Fatalf("seed %d", *seed)
	}
	s.awaitBalance()
	s.await("the baseline to be deleted", func() bool {
		err := s.api.DeleteBaseline(t.Context(), "bios")
		return err == nil || client.CodeOf(err) == wire.CodeNotFound
	})
	s.awaitRest()

	events := history()
	s.auditHistory(events, told)
	s.auditPower(events, saboteur.freezes)
	s.auditScripts()
	s.auditCommits()
	if s.counts["settled: Ready phone-home"] == 0 || s.counts["BMC commands"] == 0 || s.counts["attempts served"] == 0 {
		t.Error("the run did too little to show anything")
	}
	t.Logf("seed %d: %d faults, %d events", *seed, *faultCount, len(events))
	for _, what := range slices.Sorted(maps.Keys(s.counts)) {
		t.Logf("%6d  %s", s.counts[what], what)
	}
	if times := slices.Sorted(slices.Values(saboteur.takeOvers)); len(times) > 0 {
		t.Logf("take-over after kill -9, with a lease of %s: median %s, longest %s", lease, times[len(times)/2],
			times[len(times)-1])
	}
}

func TestARollingRestartFailsNoRequestThatIsRetriedOnce(t *testing.T) {
	// With so long a lease, only a hand-over can move hosts in time.
	s := newSite(t, 12, time.Minute)
	s.awaitBalance()
	const handOverPatience = 3 * time.Second
	var restarting sync.RWMutex
	down := 0
	calling, stop := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	defer callers.Wait()
	defer stop()
	for name := range s.machines {
		callers.Go(func() {
			for call := 0; calling.Err() == nil; call++ {
				patch := func(node int) (int, error) {
					return s.nodes[node%len(s.nodes)].Call(t.Context(), http.MethodPatch, "/api/v1/hosts/"+name,
						wire.HostFields{Labels: map[string]string{"call": fmt.Sprint(call)}}, nil)
				}
				restarting.RLock()
				began := time.Now()
				_, err := patch(call)
				if err != nil && (call%len(s.nodes) == down || time.Since(began) >= handOverPatience) {
					// The retry goes to a node that is up, as a load balancer's would.
					_, err = patch(down + 1)
				}
				if err != nil {
					t.Errorf("a node that stayed up failed a request: %v", err)
				}
				restarting.RUnlock()
				time.Sleep(20 * time.Millisecond)
			}
		})
	}
	for i, node := range s.nodes {
		restarting.Lock()
		down = i
		restarting.Unlock()
		s.must(node.Stop(t.Context()))
		s.must(node.Start(t.Context()))
		s.awaitBalance()
	}
}

func TestADeadNodesDeadlinesFireWithNoRequest(t *testing.T) {
	s := newSite(t, 6, lease)
	s.awaitBalance()
	for _, machine := range s.machines {
		machine.InjectTimes(sim.InstallerHangs, sim.Always)
	}
	_, err := insist(s, "hung", func(ctx context.Context) (wire.List[wire.Instance], error) {
		return s.api.CreateBatch(ctx, wire.NewBatch{
			NamePrefix: "hung", Count: len(s.machines), InstanceFields: wire.InstanceFields{
				IPXEScript: sim.Script{Images: s.images}.String(), Completion: "phone-home", ProvisioningDeadline: "6s"},
		})
	})
	s.must(err)
	s.nodes[0].Kill()
	s.nodes[1].Kill()
	// A list comes from the database, and wakes no actor.
	s.await("every deadline to fire", func() bool {
		return !slices.ContainsFunc(s.hosts(), func(host wire.Host) bool {
			return host.Failure == nil || host.Failure.Reason != "deadline"
		})
	})
}
