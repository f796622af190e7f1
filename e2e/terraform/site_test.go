//go:build e2e

package terraform

import (
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
)

const (
	waitTimeout = 2 * time.Minute

	adasKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g ada@laptop"
	bobsKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAICAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g bob@laptop"
)

// site is one Reeve, with a network for its machines' BMCs and an image server.
type site struct {
	*rig.Node
	t        *testing.T
	api      *client.Client
	network  *sim.Network
	images   string
	machines int
}

func newSite(t *testing.T, settings map[string]string) *site {
	t.Helper()
	t.Parallel()
	network := rig.Network(t, sim.NetworkConfig{TLS: true})
	images := rig.ServeImages(t)
	all := map[string]string{
		"provisioning_retry_delay": "1s", "power_poll_interval": "300ms", "power_down_wait": "1s",
		"graceful_shutdown_timeout": "2s", "bmc_retry_interval": "100ms", "release_erase": "redfish",
	}
	maps.Copy(all, settings)
	s := &site{Node: rig.Run(t, rig.Options{Settings: all}), t: t, network: network, images: images}
	s.api = s.Operator(t)
	return s
}

// rack starts a machine that Reeve does not know yet.
func (s *site) rack(config sim.Config) (*sim.Machine, sim.Addresses) {
	s.t.Helper()
	s.machines++
	config.Number, config.EntryURL = s.machines, s.BootURL+"/boot.ipxe"
	machine := sim.New(config)
	addresses, err := s.network.Attach(machine)
	must(s.t, err)
	return machine, addresses
}

// freeHosts registers machines, and waits until they can be rented.
func (s *site) freeHosts(configs ...sim.Config) {
	s.t.Helper()
	for _, config := range configs {
		machine, addresses := s.rack(config)
		_, err := s.api.AddHost(s.t.Context(), wire.NewHost{Name: machine.Name(), HostFields: wire.HostFields{
			Labels: map[string]string{"rack": "r1"},
			BMC: wire.BMCFields{Address: &addresses.Host, Username: new(sim.DefaultUsername),
				Password: new(sim.DefaultPassword), TLS: new("trust-on-first-use"), Console: &addresses.Console},
		}})
		must(s.t, err)
		rig.Eventually(s.t, machine.Name()+" to be free", func() bool {
			host := s.host(machine.Name())
			return host.Availability == "free" && !host.ReadingHardware
		})
	}
}

// reeve runs a command as the operator.
func (s *site) reeve(args ...string) string {
	s.t.Helper()
	output, err := s.CLI(s.t.Context(), args...)
	must(s.t, err)
	return strings.TrimSpace(output)
}

// expectNames checks all that a collection has.
func (s *site) expectNames(collection string, want ...string) {
	s.t.Helper()
	var list wire.List[struct{ Name string }]
	_, err := s.Call(s.t.Context(), http.MethodGet, wire.BasePath+"/"+collection, nil, &list)
	must(s.t, err)
	var names []string
	for _, item := range list.Items {
		names = append(names, item.Name)
	}
	expect(s.t, "the list of "+collection, strings.Join(names, " "), strings.Join(want, " "))
}

func (s *site) host(name string) wire.Host {
	s.t.Helper()
	host, err := s.api.Host(s.t.Context(), name)
	must(s.t, err)
	return host
}

func (s *site) instances() []wire.Instance {
	s.t.Helper()
	list, err := s.api.Instances(s.t.Context(), client.InstanceFilter{})
	must(s.t, err)
	return list.Items
}

// onlyInstance fails unless the site has exactly one.
func (s *site) onlyInstance() wire.Instance {
	s.t.Helper()
	all := s.instances()
	if len(all) != 1 {
		s.t.Fatalf("want one instance, and the site has %+v", all)
	}
	instance, err := s.api.Instance(s.t.Context(), all[0].ID)
	must(s.t, err)
	return instance
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}
