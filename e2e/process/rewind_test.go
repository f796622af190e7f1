//go:build e2e

package process

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/client"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
	"example.com/reeve/persistence/pgtest"
)

func TestADatabaseThatHasGoneBackInTimePausesTheSite(t *testing.T) {
	for name, whileRunning := range map[string]bool{"under a running node": true, "while the node is down": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			network := rig.Network(t, sim.NetworkConfig{TLS: true})
			database := pgtest.NewServer(t)
			n := rig.Run(t, rig.Options{DatabaseURL: database.URL(t), Settings: quickPolls})
			machine := addMachine(t, n, network, 1)
			failOver := database.Snapshot(t)
			api := n.Operator(t)

			// The standby still says that the host is to be kept off.
			cli(t, n, "host", "power-options", "update", machine.Name(), "--desired-power-state", "on")
			waitForPower(t, n, machine, "On")
			before, err := api.Hosts(t.Context(), client.HostFilter{})
			must(t, err)
			changes := len(machine.BMC().PowerLog())
			if whileRunning {
				stream, _ := openStream(t, n, before.Position)
				failOver()
				if _, err := io.Copy(io.Discard, stream); err != nil {
					t.Fatalf("the stream did not end: %v", err)
				}
			} else {
				must(t, n.Stop(t.Context()))
				failOver()
				must(t, n.Start(t.Context()))
			}

			rig.Eventually(t, "the actor goes by what the database holds", func() bool {
				host, err := api.ActOnHost(t.Context(), machine.Name(), lifecycle.ActionRefresh)
				return err == nil && host.DesiredPowerState == "off"
			})
			// Each refresh drops the reading that is under way, so this wait asks for none.
			waitForPower(t, n, machine, "On")
			if out := cli(t, n, "site", "status"); !strings.Contains(out, "paused by database-rewind") ||
				!strings.Contains(out, "lost changes") || len(machine.BMC().PowerLog()) != changes {
				t.Fatalf("the site is not holding still:\n%s", out)
			}
			if _, status := openStream(t, n, before.Position); status != http.StatusGone {
				t.Errorf("a position from the lost history gives %d", status)
			}
			cli(t, n, "site", "resume")
			waitForPower(t, n, machine, "Off")
			if site, err := api.Site(t.Context()); err != nil || len(site.Warnings) > 0 {
				t.Errorf("after the resume: %+v, %v", site, err)
			}
		})
	}
}

func openStream(t *testing.T, n *rig.Node, after int64) (events io.Reader, status int) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet,
		fmt.Sprint(n.APIURL, "/api/v1/events?after=", after), nil)
	must(t, err)
	request.Header.Set("Authorization", "Bearer "+n.Token())
	response, err := (&http.Client{Timeout: 2 * time.Minute}).Do(request)
	must(t, err)
	t.Cleanup(func() { response.Body.Close() })
	return response.Body, response.StatusCode
}
