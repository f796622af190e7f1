//go:build e2e

package redfish

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"example.com/reeve/bmc/redfish/redfishtest"
)

// publishedFacts is for the trees whose hardware was captured too.
var publishedFacts = map[string]string{
	"dell-idrac9-r750":    "2 CPUs, 36 cores, amd64, 128 GiB, 0 GPUs, 2 disks",
	"hpe-ilo5-dl385":      "2 CPUs, 128 cores, amd64, 1024 GiB, 0 GPUs, 18 disks",
	"supermicro-sys821ge": "2 CPUs, 64 cores, amd64, 2048 GiB, 8 GPUs, 8 disks",
	"nvidia-gb200":        "2 CPUs, 144 cores, arm64, 960 GiB, 4 GPUs, 9 disks",
}

func (h host) expectFacts(want string) {
	h.t.Helper()
	h.call(http.MethodPost, "/hosts/"+h.name+"/refresh", nil)
	h.await("the facts", func(v view) bool { return !v.ReadingHardware })
	facts := struct {
		CPUs, Cores, MemoryGiB int
		GPUs                   json.RawMessage
		Arch                   string
		Disks                  []struct{}
	}{}
	if _, err := h.node.Call(h.t.Context(), http.MethodGet, "/api/v1/hosts/"+h.name+"/hardware", nil, &facts); err != nil {
		h.t.Fatal(err)
	}
	got := fmt.Sprintf("%d CPUs, %d cores, %s, %d GiB, %s GPUs, %d disks",
		facts.CPUs, facts.Cores, facts.Arch, facts.MemoryGiB, facts.GPUs, len(facts.Disks))
	if got != want {
		h.t.Errorf("the facts are %s, want %s", got, want)
	}
}

func TestPublishedTrees(t *testing.T) {
	trees := map[string]*redfishtest.Tree{}
	for _, system := range redfishtest.Systems {
		if trees[system.Tree] == nil {
			trees[system.Tree] = redfishtest.Serve(t, "../..", system.Tree)
		}
	}
	node := startReeve(t)
	for i, want := range redfishtest.Systems {
		t.Run(want.Tree+"/"+want.ID, func(t *testing.T) {
			tree, mac := trees[want.Tree], cmp.Or(want.MAC, fmt.Sprintf("02:00:00:00:00:%02x", i))
			h := register(t, node, fmt.Sprint("host-", i), mac, object{
				"address": tree.URL, "username": redfishtest.Username, "password": redfishtest.Password,
				"tls": "trust-on-first-use",
			})
			if want.NeedsID {
				h.awaitProblem("systemId: Node0, Node1")
				h.change(object{"bmc": object{"systemId": want.ID}})
			}
			seen := h.await("registration", func(v view) bool { return v.State == "Ready" })
			if seen.System.ID != want.ID || seen.System.Serial != want.Serial ||
				(seen.Problem != "") != want.NoBootOverride ||
				strings.Contains(seen.Problem, "no boot override") != want.NoBootOverride {
				t.Fatalf("registered as %+v", seen)
			}
			h.change(object{"desiredPowerState": "on"})
			h.awaitPower("On")
			if facts, published := publishedFacts[want.Tree]; published {
				h.expectFacts(facts)
			}
			h.change(object{"desiredPowerState": "off"})
			h.awaitPower("Off")

			before := len(tree.Boots(want.ID))
			h.call(http.MethodPost, "/instances", object{
				"name": h.name, "host": h.name, "ipxeScript": "#!ipxe\necho " + h.name + "\n",
			})
			h.await("the network boot", func(v view) bool { return v.State == "Assigned/WaitingForProvisioningComplete" })
			wanted := []string{"Pxe"}
			if want.NoBootOverride {
				wanted = []string{"None"}
			}
			if boots := tree.Boots(want.ID)[before:]; !slices.Equal(boots, wanted) {
				t.Fatalf("booted from %v", boots)
			}
			response, err := http.Get(node.BootURL + "/api/v0/pxe/boot?mac=" + mac)
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			if script, err := io.ReadAll(response.Body); err != nil || !strings.Contains(string(script), "echo "+h.name) {
				t.Fatalf("served %q, %v", script, err)
			}
		})
	}
	if err := node.Stop(t.Context()); err != nil {
		t.Fatal(err)
	}
	for name, tree := range trees {
		if open := tree.OpenSessions(); open != 0 {
			t.Errorf("%s is left with %d sessions", name, open)
		}
	}
}
