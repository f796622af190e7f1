//go:build e2e

package monitoring

import (
	"maps"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/reeve/bmc/sim"
	"example.com/reeve/boot/agent/protocol"
	"example.com/reeve/boot/agentfiles"
	"example.com/reeve/e2e/rig"
	"example.com/reeve/persistence/pgtest"
)

// site is some nodes with simulated machines, which Prometheus scrapes as one job.
type site struct {
	job         string
	nodes       []*rig.Node
	databaseURL string
	network     *sim.Network
	images      string
	hosts       atomic.Int32
	prometheus  *prometheus
}

// prepareSite starts no node yet, so that Prometheus can be told of their addresses first.
func prepareSite(t *testing.T, job string, nodes int, prefix ...string) *site {
	s := &site{
		job: job, databaseURL: pgtest.URL(t), network: rig.Network(t, sim.NetworkConfig{}), images: rig.ServeImages(t),
	}
	files := t.TempDir()
	must(t, agentfiles.Folder(files+"/agent").InstallSimulated(protocol.AMD64))
	must(t, sim.WriteScripts(files, s.images))
	// The budgets of tries are large, so that no problem ends in Failed before it is seen.
	settings := map[string]string{
		"power_poll_interval": "500ms", "power_settle_timeout": "500ms", "graceful_shutdown_timeout": "500ms",
		"power_max_attempts": "100", "bmc_timeout": "5s", "bmc_retry_interval": "200ms", "provisioning_retry_delay": "1s",
		"max_provisioning_serves": "100", "agent_dir": files + "/agent", "release_erase_script": files + "/wipe.ipxe",
	}
	for _, name := range []string{"a", "b"}[:nodes] {
		settings["node_name"] = name
		s.nodes = append(s.nodes,
			rig.Prepare(t, rig.Options{DatabaseURL: s.databaseURL, Settings: maps.Clone(settings), Prefix: prefix}))
	}
	return s
}

func (s *site) targets() (addresses []string) {
	for _, node := range s.nodes {
		addresses = append(addresses, node.Settings["api_listen"])
	}
	return addresses
}

// start returns once Prometheus has each node's counters, or it would miss their first rise.
func (s *site) start(t *testing.T, p *prometheus) {
	s.prometheus = p
	for _, node := range s.nodes {
		must(t, node.Start(t.Context()))
	}
	s.await(t, "count(reeve_shards_owned{} == 256 / %d) == %[1]d", len(s.nodes))
}

// await waits until a query gives something. Each selector's braces are filled with the site's job.
func (s *site) await(t *testing.T, format string, args ...any) {
	t.Helper()
	s.prometheus.await(t, s.job, format, args...)
}

// reeve runs a command, whose arguments hold no spaces.
func (s *site) reeve(t *testing.T, words ...string) {
	t.Helper()
	_, err := s.nodes[0].CLI(t.Context(), append(strings.Fields(strings.Join(words, " ")), "--yes")...)
	must(t, err)
}

type object map[string]any

func (s *site) call(t *testing.T, method, path string, body, answer any) {
	t.Helper()
	_, err := s.nodes[0].Call(t.Context(), method, "/api/v1"+path, body, answer)
	must(t, err)
}

// register gives a new machine a host, which has the pool's name as its label `group` too. bmc may replace fields of
// the host's BMC.
func (s *site) register(t *testing.T, config sim.Config, bmc object) *sim.Machine {
	t.Helper()
	config.Number, config.EntryURL = int(s.hosts.Add(1)), s.nodes[0].BootURL+"/boot.ipxe"
	machine := sim.New(config)
	addresses, err := s.network.Attach(machine)
	must(t, err)
	fields := object{"address": addresses.Host, "username": sim.DefaultUsername, "password": sim.DefaultPassword}
	if config.SOL {
		fields["console"] = addresses.Console
	}
	maps.Copy(fields, bmc)
	s.call(t, http.MethodPost, "/hosts", object{"name": machine.Name(), "macs": machine.MACs(), "bmc": fields,
		"pool": config.Pool, "labels": object{"group": config.Pool}}, nil)
	return machine
}

// add returns once the new host is Ready.
func (s *site) add(t *testing.T, config sim.Config) *sim.Machine {
	t.Helper()
	machine := s.register(t, config, nil)
	s.awaitState(t, machine, "Ready")
	return machine
}

func (s *site) awaitState(t *testing.T, machine *sim.Machine, state string) {
	t.Helper()
	rig.Eventually(t, machine.Name()+" to be "+state, func() bool {
		var host struct{ State string }
		s.call(t, http.MethodGet, "/hosts/"+machine.Name(), nil, &host)
		return host.State == state
	})
}

// install orders an instance that has its host's name.
func (s *site) install(t *testing.T, machine *sim.Machine, script sim.Script) {
	t.Helper()
	script.Images = s.images
	s.call(t, http.MethodPost, "/instances", object{"name": machine.Name(), "host": machine.Name(),
		"completion": "phone-home", "ipxeScript": script.String()}, nil)
}
