//go:build e2e

package multinode

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
)

const (
	shards      = 256
	bmcTimeout  = 2 * time.Second
	quietWindow = 3 * time.Second
	maxServes   = 4
	// longWrite outlasts power_settle_timeout, so a node that loses sight of a flash would cut it short.
	longWrite = 3 * time.Second
	// patience bounds every wait, so that a slow machine fails no test.
	patience = 4 * time.Minute
)

// RolloutSlots is the most hosts that the audit lets a firmware baseline update at a time.
const RolloutSlots = 2

var shortTimers = map[string]string{
	"provisioning_quiet_window": quietWindow.String(), "provisioning_deadline": "90s",
	"provisioning_boot_timeout": "15s", "provisioning_retry_delay": "1s",
	"power_poll_interval": "500ms", "power_settle_timeout": "2s", "graceful_shutdown_timeout": "2s",
	"power_down_wait": "500ms", "reprovisioning_step_timeout": "60s",
	"bmc_timeout": bmcTimeout.String(), "bmc_retry_interval": "100ms",
}

// Config describes a [Site].
type Config struct {
	// Nodes each need a DatabaseURL. Their Settings win over the site's short timers.
	Nodes []rig.Options
	Lease time.Duration
	// BalancerTimeout is how long the API's load balancer waits for a node. That of the boot listeners waits a
	// quarter as long.
	BalancerTimeout time.Duration
	Hosts           int
	// Faults are dealt out to the machines in turn.
	Faults [][]sim.Fault
	// Agent gives the nodes the agent's files and has every release erased by it. Tenants then install images too,
	// and rescue their instances.
	Agent bool
	// Consoles makes the second of every four machines an IPMI one, and gives the third and fourth a console beside
	// Redfish. Their BMCs keep output that nobody has read, which must not reach the next tenant.
	Consoles bool
	// POST is how long the machines' firmware takes; zero is the simulator's default.
	POST time.Duration
}

// Site is several nodes behind load balancers, with a rack of simulated machines.
type Site struct {
	Nodes []*rig.Node
	// API goes through the load balancer, and retries nothing.
	API      *client.Client
	Machines map[string]*sim.Machine
	// Images is the URL of the image server.
	Images string

	t          *testing.T
	agent      bool
	scripts    scriptCount
	hasConsole map[string]bool

	mu     sync.Mutex
	counts map[string]int
}

// New starts the nodes, and returns once every host is registered and at rest.
func New(t *testing.T, config Config) *Site {
	s := &Site{t: t, agent: config.Agent, Machines: map[string]*sim.Machine{}, counts: map[string]int{},
		hasConsole: map[string]bool{}, scripts: scriptCount{byAttempt: map[string]int{}}}
	var apiURLs, bootURLs []string
	for i, options := range config.Nodes {
		settings := map[string]string{
			"node_name": NodeName(i), "lease_duration": config.Lease.String(), "api_rate_limit": "0",
			"max_provisioning_serves": strconv.Itoa(maxServes),
		}
		if config.Agent {
			settings["release_erase"] = "agent"
		}
		maps.Copy(settings, shortTimers)
		maps.Copy(settings, options.Settings)
		options.Settings = settings
		node := rig.Prepare(t, options)
		s.Must(node.Launch())
		s.Nodes, apiURLs, bootURLs = append(s.Nodes, node), append(apiURLs, node.APIURL), append(bootURLs, node.BootURL)
	}
	for _, node := range s.Nodes {
		s.Must(node.WaitReady(t.Context()))
		if config.Agent {
			_, err := node.CLI(t.Context(), "agent", "build", "--simulated", "--arch", "amd64")
			s.Must(err)
		}
	}
	var err error
	s.API, err = client.New(client.Options{Token: rig.SharedToken, RetryFor: -1,
		Server: balance(t, apiURLs, config.BalancerTimeout, nil)})
	s.Must(err)
	s.addRack(config, balance(t, bootURLs, config.BalancerTimeout/4, s.scripts.watch))
	return s
}

// NodeName is the node_name of Nodes[i].
func NodeName(i int) string { return fmt.Sprint("node-", i) }

func (s *Site) addRack(config Config, bootURL string) {
	images := httptest.NewServer(&sim.Images{})
	s.t.Cleanup(images.Close)
	s.Images = images.URL
	network := rig.Network(s.t, sim.NetworkConfig{})
	timing := sim.Timing{LongWrite: longWrite, POST: config.POST}
	if config.Agent {
		// Long enough for faults to fall into writes and erases.
		timing.Install = time.Second
	}
	for i := range config.Hosts {
		machine := sim.New(sim.Config{
			Number: i + 1, EntryURL: bootURL + "/boot.ipxe", UEFI: i%2 == 0, NetworkFirst: i%3 == 0, DPUs: 1 + i%2,
			Timing: timing, IPMI: config.Consoles && i%4 == 1, SOL: config.Consoles && i%4 > 1,
		})
		if config.Consoles && i%4 > 0 {
			s.hasConsole[machine.Name()] = true
			machine.Inject(sim.SOLBacklog, sim.EFIFlagObeyed)
		}
		if len(config.Faults) > 0 {
			machine.Inject(config.Faults[i%len(config.Faults)]...)
		}
		_, err := network.Attach(machine)
		s.Must(err)
		s.Machines[machine.Name()] = machine
	}
	s.t.Cleanup(s.auditWrites)
	var inventory bytes.Buffer
	s.Must(network.WriteInventory(&inventory))
	command := s.Nodes[0].Command(s.t.Context(), "host", "import", "-", "--available")
	command.Stdin = &inventory
	if out, err := command.CombinedOutput(); err != nil {
		s.t.Fatalf("%v: %s", err, out)
	}
	s.AwaitRest()
}

// Must ends the test on an error.
func (s *Site) Must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// Count notes that something happened once more.
func (s *Site) Count(what string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts[what]++
}

// Counts tells how often each thing has happened so far.
func (s *Site) Counts() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.counts)
}

// Await says whether a condition came true in time.
func (s *Site) Await(what string, done func() bool) bool {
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

// Insist repeats a call, under one idempotency key, until some node gives a definite answer.
func Insist[T any](s *Site, key string, call func(context.Context) (T, error)) (answer T, err error) {
	s.t.Helper()
	ctx := client.WithIdempotencyKey(s.t.Context(), key)
	s.Await("an answer to "+key, func() bool {
		answer, err = call(ctx)
		code := client.CodeOf(err)
		return err == nil || code != "" && code != wire.CodeUnavailable
	})
	return answer, err
}

// Hosts lists every host.
func (s *Site) Hosts() []wire.Host { return s.listHosts().Items }

func (s *Site) listHosts() wire.List[wire.Host] {
	list, err := Insist(s, "hosts", func(ctx context.Context) (wire.List[wire.Host], error) {
		return s.API.Hosts(ctx, client.HostFilter{})
	})
	if err != nil {
		s.t.Error(err)
	}
	return list
}

// AwaitRest waits until no host runs a workflow, and each really has the power that it should.
func (s *Site) AwaitRest() {
	s.t.Helper()
	var restless string
	if !s.Await("every host to come to rest", func() bool {
		for _, host := range s.Hosts() {
			resting := host.State == "Ready" && len(host.PendingUpdates) == 0 ||
				host.State == "Assigned/Ready" || host.State == "Assigned/Rescue" || host.State == "Failed"
			power := s.Machines[host.Name].Status().Power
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

// Shares gives how many shards each listed node has, as one node sees it.
func (s *Site) Shares(asked *rig.Node) map[string]int {
	var nodes wire.List[wire.Node]
	shares := map[string]int{}
	if _, err := asked.Call(s.t.Context(), "GET", "/api/v1/nodes", nil, &nodes); err == nil {
		for _, node := range nodes.Items {
			shares[node.Name] = node.Shards
		}
	}
	return shares
}

// AwaitBalance waits until the nodes share the shards evenly.
func (s *Site) AwaitBalance() {
	s.t.Helper()
	s.Await("even shares", func() bool {
		shares := s.Shares(s.Nodes[0])
		for i := range s.Nodes {
			// The first nodes take what is left over.
			if shares[NodeName(i)] != (shards+len(s.Nodes)-1-i)/len(s.Nodes) {
				return false
			}
		}
		return true
	})
}
