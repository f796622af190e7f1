//go:build e2e && linux

package vm

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"example.com/reeve/e2e/rig"
)

const (
	// bootURL is also the address in the manual's examples, which therefore run unchanged.
	bootURL = "http://" + serverIP + ":8471"
	// chainToReeve makes the site's DHCP server point iPXE at Reeve.
	chainToReeve = "--dhcp-boot=" + bootURL + "/boot.ipxe"
	hostPath     = "/api/v1/hosts/vm-1"
)

// object is a JSON request body.
type object map[string]any

type instance struct {
	ID, Status, Evidence string
	Attempt              int
	Serves               int `json:"customPxeServeCount"`
	Progress             struct{ Phase string }
	Failure              struct{ Cause, Reason, Message, Console string }
}

func (i instance) path() string { return "/api/v1/instances/" + i.ID }

type host struct {
	State, PowerState, DataOwner string
	Failure                      struct{ Reason, Message string }
}

// site is a running Reeve with one registered host.
type site struct {
	t    *testing.T
	node *rig.Node
	bmc  *bmc
}

func startSite(
	t *testing.T, boot func(context.Context, string) error, settings map[string]string, source string,
) *site {
	t.Helper()
	power, address := startBMC(t, boot)
	return startSiteAt(t, power, address, settings, source)
}

// startSiteAt registers the host with the BMC that answers at address.
func startSiteAt(t *testing.T, power *bmc, address string, settings map[string]string, source string) *site {
	t.Helper()
	all := map[string]string{
		"boot_listen": serverIP + ":8471", "provisioning_retry_delay": "1s", "bmc_retry_interval": "200ms",
		"power_poll_interval": "2s", "graceful_shutdown_timeout": "1s",
	}
	maps.Copy(all, settings)
	s := &site{t: t, bmc: power, node: rig.Run(t, rig.Options{Settings: all})}
	t.Cleanup(func() {
		if t.Failed() {
			var events json.RawMessage
			_, _ = s.node.Call(context.Background(), http.MethodGet, hostPath+"/events", nil, &events)
			t.Logf("the host's events: %s", events)
		}
	})
	s.call(http.MethodPost, "/api/v1/hosts", object{
		"name": "vm-1", "macs": []string{guestMAC}, "bootAddresses": []string{source + "/32"},
		"bmc": object{"address": address, "username": bmcUser, "password": bmcPassword},
	}, nil)
	eventually(t, "the host to be taken in", func() bool { return s.host().State == "Ready" })
	return s
}

func (s *site) call(method, path string, body, out any) {
	s.t.Helper()
	if _, err := s.node.Call(s.t.Context(), method, path, body, out); err != nil {
		s.t.Fatal(err)
	}
}

// reeve runs a command of the built binary against the site, and gives what it printed.
func (s *site) reeve(args ...string) string {
	s.t.Helper()
	output, err := s.node.CLI(s.t.Context(), args...)
	if err != nil {
		s.t.Fatal(err)
	}
	return output
}

func (s *site) host() (h host) {
	s.t.Helper()
	s.call(http.MethodGet, hostPath, nil, &h)
	return h
}

func (s *site) create(body object) (i instance) {
	s.t.Helper()
	body["name"] = "web-1"
	s.call(http.MethodPost, "/api/v1/instances", body, &i)
	return i
}

func (s *site) read(i instance) (now instance) {
	s.t.Helper()
	s.call(http.MethodGet, i.path(), nil, &now)
	return now
}

func (s *site) events(i instance) string {
	s.t.Helper()
	var events json.RawMessage
	s.call(http.MethodGet, i.path()+"/events", nil, &events)
	return string(events)
}

// settled waits until the instance is Ready or Failed.
func (s *site) settled(i instance) instance {
	s.t.Helper()
	eventually(s.t, "the attempt to end", func() bool {
		i = s.read(i)
		return i.Status == "Ready" || i.Status == "Failed"
	})
	return i
}

func (s *site) wantReady(i instance, serves int) {
	s.t.Helper()
	if i = s.settled(i); i.Status != "Ready" || i.Evidence != "phone-home" || i.Serves != serves {
		s.t.Fatalf("got %+v, want Ready by phone-home after %d serves", i, serves)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// filesFolder makes a boot_files_dir, from names in it to the files that they copy.
func filesFolder(t *testing.T, files map[string]string) string {
	t.Helper()
	contents := map[string]string{}
	for name, source := range files {
		contents[name] = readFile(t, source)
	}
	return folderWith(t, contents)
}

func folderWith(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return root
}
