//go:build e2e

package console

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
)

// Were these parsed, each would leave an element of the class "injected".
const (
	labelMarkup = `<b class="injected">bold</b>`
	bmcMarkup   = `<i class="injected">fan tray</i> is missing`
)

type object map[string]any

// site is a Reeve with simulated machines.
type site struct {
	*rig.Node
	t       testing.TB
	network *sim.Network
	images  string
}

func newSite(t testing.TB, config sim.NetworkConfig, pollInterval string) *site {
	network, images := rig.Network(t, config), rig.ServeImages(t)
	return &site{t: t, network: network, images: images, Node: rig.Run(t, rig.Options{Settings: map[string]string{
		"provisioning_retry_delay": "1s", "max_provisioning_serves": "2", "power_poll_interval": pollInterval,
		"bmc_retry_interval": "100ms", "power_down_wait": "1s"}})}
}

// call gives the token in the answer, if there is one.
func (s *site) call(method, path string, body object) string {
	s.t.Helper()
	var content, answer any
	var made struct{ Token string }
	if body != nil {
		content, answer = body, &made
	}
	_, err := s.Call(s.t.Context(), method, "/api/v1"+path, content, answer)
	must(s.t, err)
	return made.Token
}

// rack makes a machine, and gives its registration.
func (s *site) rack(number int, labels object) object {
	_, registration := s.rackWith(sim.Config{Number: number}, labels)
	return registration
}

func (s *site) rackWith(config sim.Config, labels object) (*sim.Machine, object) {
	config.EntryURL = s.BootURL + "/boot.ipxe"
	machine := sim.New(config)
	addresses, err := s.network.Attach(machine)
	must(s.t, err)
	return machine, object{"name": machine.Name(), "macs": machine.MACs(), "labels": labels, "bmc": object{
		"address": addresses.Host, "console": addresses.Console,
		"username": sim.DefaultUsername, "password": sim.DefaultPassword,
	}}
}

func (s *site) until(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(10 * *patience); !done(); time.Sleep(250 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// count pages through the hosts in a state, or through all.
func (s *site) count(state string) (hosts int) {
	for query := (url.Values{"state": {state}, "limit": {"5000"}}); ; {
		var page struct {
			Items []struct{}
			Next  string
		}
		_, err := s.Call(s.t.Context(), http.MethodGet, "/api/v1/hosts?"+query.Encode(), nil, &page)
		must(s.t, err)
		if hosts += len(page.Items); page.Next == "" {
			return hosts
		}
		query.Set("cursor", page.Next)
	}
}

// addComplainer registers a host whose BMC answers everything with an error.
func (s *site) addComplainer(name, message string) {
	bmc := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusInternalServerError)
		_ = json.NewEncoder(w).Encode(object{"error": object{"code": "Base.1.8.GeneralError", "message": message}})
	}))
	s.t.Cleanup(bmc.Close)
	s.call(http.MethodPost, "/hosts", object{"name": name, "macs": []string{"02:00:00:00:00:aa"},
		"bmc": object{"address": bmc.URL, "username": "admin", "password": "password"}})
}

func (s *site) install(name, host string, script sim.Script) {
	script.Images, script.OS = s.images, "linux"
	s.call(http.MethodPost, "/instances", object{
		"name": name, "host": host, "completion": "phone-home", "ipxeScript": script.String(),
	})
}

func (s *site) bootStranger(mac string) {
	response, err := http.Get(s.BootURL + "/api/v0/pxe/boot?mac=" + mac)
	must(s.t, err)
	must(s.t, response.Body.Close())
}
