//go:build e2e

package chaos

import (
	"bytes"
	"context"
	"fmt"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
	"example.com/reeve/persistence/pgtest"
)

const (
	lease       = 2 * time.Second
	bmcTimeout  = 2 * time.Second
	quietWindow = 3 * time.Second
	maxServes   = 4
	// longWrite outlasts power_settle_timeout, so a node that loses sight of a flash would cut it short.
	longWrite = 3 * time.Second
	// patience bounds every wait, so that a slow machine fails no test.
	patience = 4 * time.Minute
)

// updateStyles are dealt out to the machines. An update that nothing shows is left out, for its long wait.
var updateStyles = [][]sim.Fault{nil, {sim.UpdateScheduled}, {sim.UpdateInJob}, {sim.UpdateWithoutTask}, nil}

// site is three nodes behind load balancers, with a rack of simulated machines.
type site struct {
	t           *testing.T
	database    *pgtest.Server
	databaseURL string
	nodes       []*rig.Node
	links       []*link
	api         *client.Client
	machines    map[string]*sim.Machine
	images      string
	scripts     scriptCount

	mu     sync.Mutex
	counts map[string]int
}

func newSite(t *testing.T, hosts int, leaseDuration time.Duration) *site {
	s := &site{t: t, database: pgtest.NewServer(t), machines: map[string]*sim.Machine{}, counts: map[string]int{},
		scripts: scriptCount{byAttempt: map[string]int{}}}
	s.databaseURL = s.database.URL(t)
	for i := range 3 {
		s.links = append(s.links, newLink(t, s.databaseURL))
		s.nodes = append(s.nodes, rig.Prepare(t, rig.Options{DatabaseURL: s.links[i].url, Settings: map[string]string{
			"node_name": nodeName(i), "lease_duration": leaseDuration.String(), "api_rate_limit": "0",
			"provisioning_quiet_window": quietWindow.String(), "provisioning_deadline": "90s",
			"provisioning_boot_timeout": "15s",
			"provisioning_retry_delay":  "1s", "max_provisioning_serves": strconv.Itoa(maxServes),
			"power_poll_interval": "500ms", "power_settle_timeout": "2s", "graceful_shutdown_timeout": "2s",
			"power_down_wait": "500ms", "reprovisioning_step_timeout": "60s", "bmc_timeout": bmcTimeout.String(),
			"bmc_retry_interval": "100ms",
		}}))
		s.must(s.nodes[i].Launch())
	}
	for _, node := range s.nodes {
		s.must(node.WaitReady(t.Context()))
	}
	var err error
	s.api, err = client.New(client.Options{Token: rig.SharedToken, RetryFor: -1,
		Server: balance(t, s.urls(func(n *rig.Node) string { return n.APIURL }), 2*lease, nil)})
	s.must(err)
	s.addRack(hosts, balance(t, s.urls(func(n *rig.Node) string { return n.BootURL }), lease/2, s.scripts.watch))
	return s
}

func nodeName(i int) string { return fmt.Sprint("node-", i) }

func (s *site) urls(of func(*rig.Node) string) func() []string {
	return func() []string { return []string{of(s.nodes[0]), of(s.nodes[1]), of(s.nodes[2])} }
}

func (s *site) addRack(hosts int, bootURL string) {
	images := httptest.NewServer(&sim.Images{})
	s.t.Cleanup(images.Close)
	s.images = images.URL
	network, err := sim.NewNetwork(sim.NetworkConfig{})
	s.must(err)
	s.t.Cleanup(network.Close)
	for i := range hosts {
		machine := sim.New(sim.Config{
			Number: i + 1, EntryURL: bootURL + "/boot.ipxe", UEFI: i%2 == 0, NetworkFirst: i%3 == 0, DPUs: 1 + i%2,
			Faults: updateStyles[i%len(updateStyles)], Timing: sim.Timing{LongWrite: longWrite},
		})
		_, err := network.Attach(machine)
		s.must(err)
		s.machines[machine.Name()] = machine
	}
	s.t.Cleanup(s.auditWrites)
	var inventory bytes.Buffer
	s.must(network.WriteInventory(&inventory))
	command := s.nodes[0].Command(s.t.Context(), "host", "import", "-", "--available")
	command.Stdin = &inventory
	if out, err := command.CombinedOutput(); err != nil {
		s.t.Fatalf("%v: %s", err, out)
	}
	s.awaitRest()
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) count(what string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts[what]++
}

// await says whether a condition came true in time.
func (s *site) await(what string, done func() bool) bool {
	s.t.Helper()
	poll := time.NewTicker(50 * time.Millisecond)
	defer poll.Stop()
	for limit := time.Now().Add(patience); !done(); <-poll.C {
		if s.t.Failed() {
			return false
		}
		if time.Now().After(limit) {
			s.t.Errorf("gave up waiting for %s", what)
			return false
		}
	}
	return true
}

// insist repeats a call, under one idempotency key, until some node gives a definite answer.
func insist[T any](s *site, key string, call func(context.Context) (T, error)) (answer T, err error) {
	s.t.Helper()
	ctx := client.WithIdempotencyKey(s.t.Context(), key)
	s.await("an answer to "+key, func() bool {
		answer, err = call(ctx)
		code := client.CodeOf(err)
		return err == nil || code != "" && code != wire.CodeUnavailable
	})
	return answer, err
}

func (s *site) hosts() []wire.Host {
	list, err := insist(s, "hosts", func(ctx context.Context) (wire.List[wire.Host], error) {
		return s.api.Hosts(ctx, client.HostFilter{})
	})
	if err != nil {
		s.t.Error(err)
	}
	return list.Items
}

// awaitRest waits until no host runs a workflow, and each really has the power that it should.
func (s *site) awaitRest() {
	s.t.Helper()
	var restless string
	if !s.await("every host to come to rest", func() bool {
		for _, host := range s.hosts() {
			resting := host.State == "Ready" && len(host.PendingUpdates) == 0 || host.State == "Assigned/Ready" ||
				host.State == "Failed"
			power := s.machines[host.Name].Status().Power
			drifted := host.PowerToken.Holder == "power-manager" &&
				(host.DesiredPowerState == "on" && power != sim.On || host.DesiredPowerState == "off" && power != sim.Off)
			if !resting || drifted || host.PowerToken.Holder == "operator" {
				restless = fmt.Sprintf("%s is %s and %s: %s", host.Name, host.State, power, host.Problem)
				return false
			}
		}
		return true
	}) {
		s.t.Fatal(restless)
	}
}

// shares gives how many shards each listed node has, as one node sees it.
func (s *site) shares(asked *rig.Node) map[string]int {
	var nodes wire.List[wire.Node]
	shares := map[string]int{}
	if _, err := asked.Call(s.t.Context(), "GET", "/api/v1/nodes", nil, &nodes); err == nil {
		for _, node := range nodes.Items {
			shares[node.Name] = node.Shards
		}
	}
	return shares
}

func (s *site) awaitBalance() {
	s.await("even shares", func() bool {
		shares := s.shares(s.nodes[0])
		return shares[nodeName(0)] == 86 && shares[nodeName(1)] == 85 && shares[nodeName(2)] == 85
	})
}
