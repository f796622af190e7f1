//go:build e2e

package chaos

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/multinode"
)

var (
	seed       = flag.Uint64("seed", 1, "the seed of the faults and of the tenants' choices")
	faultCount = flag.Int("faults", 2*len(faults), "how many faults to inflict")
)

func TestChaos(t *testing.T) {
	const hosts, tenants = 17, 14
	s := newSite(t, hosts, lease)
	_, err := multinode.Insist(s.Site, "maintenance", func(ctx context.Context) (wire.Host, error) {
		return s.API.UpdateHost(ctx, bystander, wire.HostUpdate{HostFields: wire.HostFields{Maintenance: new(true)}})
	})
	s.Must(err)
	s.witnessCommits()
	webhook := s.AddWebhook("chaos")
	for _, machine := range s.Machines {
		machine.Inject(sim.Lockout, sim.InventoryPartial)
	}
	load := s.StartLoad(multinode.LoadConfig{Tenants: tenants, Seed: *seed, FirmwareUpdates: true})
	defer load.Stop()

	working, stop := context.WithCancel(t.Context())
	var operator sync.WaitGroup
	defer operator.Wait()
	defer stop()
	operator.Go(func() { s.operate(working) })
	operator.Go(func() { s.lockInTurn(working) })
	saboteur := &saboteur{site: s, random: rand.New(rand.NewPCG(*seed, 0))}
	saboteur.inflict(*faultCount)
	stop()
	load.Stop()
	operator.Wait()
	if t.Failed() {
		t.Fatalf("seed %d", *seed)
	}
	s.AwaitBalance()
	s.Await("the baseline to be deleted", func() bool {
		err := s.API.DeleteBaseline(t.Context(), "bios")
		return err == nil || client.CodeOf(err) == wire.CodeNotFound
	})
	t.Logf("seed %d: %d faults", *seed, *faultCount)
	s.auditLogins()
	s.auditOperator()
	load.Audit(saboteur.freezes)
	s.auditCommits()
	webhook.Audit()
	if times := slices.Sorted(slices.Values(saboteur.takeOvers)); len(times) > 0 {
		t.Logf("take-over after kill -9, with a lease of %s: median %s, longest %s",
			lease, times[len(times)/2], times[len(times)-1])
	}
}

func TestARollingRestartFailsNoRequestThatIsRetriedOnce(t *testing.T) {
	// With so long a lease, only a hand-over can move hosts in time.
	s := newSite(t, 12, time.Minute)
	s.AwaitBalance()
	const handOverPatience = 3 * time.Second
	var restarting sync.RWMutex
	down := 0
	calling, stop := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	defer callers.Wait()
	defer stop()
	for name := range s.Machines {
		callers.Go(func() {
			for call := 0; calling.Err() == nil; call++ {
				patch := func(node int) (int, error) {
					return s.Nodes[node%len(s.Nodes)].Call(t.Context(), http.MethodPatch, "/api/v1/hosts/"+name,
						wire.HostFields{Labels: map[string]string{"call": fmt.Sprint(call)}}, nil)
				}
				restarting.RLock()
				began := time.Now()
				_, err := patch(call)
				if err != nil && (call%len(s.Nodes) == down || time.Since(began) >= handOverPatience) {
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
	for i, node := range s.Nodes {
		restarting.Lock()
		down = i
		restarting.Unlock()
		s.Must(node.Stop(t.Context()))
		s.Must(node.Start(t.Context()))
		s.AwaitBalance()
	}
}

func TestADeadNodesDeadlinesFireWithNoRequest(t *testing.T) {
	s := newSite(t, 6, lease)
	s.AwaitBalance()
	for _, machine := range s.Machines {
		machine.InjectTimes(sim.InstallerHangs, sim.Always)
	}
	_, err := multinode.Insist(s.Site, "hung", func(ctx context.Context) (wire.List[wire.Instance], error) {
		return s.API.CreateBatch(ctx, wire.NewBatch{NamePrefix: "hung", Count: len(s.Machines),
			InstanceFields: wire.InstanceFields{IPXEScript: sim.Script{Images: s.Images}.String(),
				Completion: "phone-home", ProvisioningDeadline: "6s"}})
	})
	s.Must(err)
	s.Nodes[0].Kill()
	s.Nodes[1].Kill()
	// A list comes from the database, and wakes no actor.
	s.Await("every deadline to fire", func() bool {
		return !slices.ContainsFunc(s.Hosts(), func(host wire.Host) bool {
			return host.Failure == nil || host.Failure.Reason != "deadline"
		})
	})
}
