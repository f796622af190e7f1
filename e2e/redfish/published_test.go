//go:build e2e

package redfish

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"example.com/reeve/bmc/redfish/redfishtest"
)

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
			for _, power := range []string{"On", "Off"} {
				h.change(object{"desiredPowerState": strings.ToLower(power)})
				h.awaitPower(power)
			}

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
