//go:build e2e

package monitoring

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/api/client"
	"example.com/reeve/api/webhooks/webhooktest"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
)

// playTroubles brings about what the demo has not. Each story has hosts of its own, in a pool named after it.
func (s *site) playTroubles(t *testing.T) {
	together(t, map[string]func(*testing.T){
		"installs": s.troubledInstalls, "power": s.troubledPower, "conditions": s.conditionsAndLocks,
		"images": s.imageInstalls, "inspection": s.stalledInspection, "erases": s.erases, "roll-outs": s.rollouts,
		"consoles": s.consoles, "webhooks": s.webhooks,
	})
}

func (s *site) troubledInstalls(t *testing.T) {
	stuck, looping := s.add(t, sim.Config{Pool: "installs"}), s.add(t, sim.Config{Pool: "installs"})
	stuck.InjectTimes(sim.AcceptedButIgnored, sim.Always)
	s.install(t, stuck, sim.Script{})
	s.install(t, looping, sim.Script{Broken: true})
	const overdue, retrying = `reeve_hosts_overdue{state="Assigned/WaitingForRebootToReady"}`,
		`reeve_hosts_retrying{reason="looping"}`
	s.await(t, "sum(%s) == 1 and sum(%s) == 1", overdue, retrying)
	s.reeve(t, "host abort", stuck.Name())
	s.reeve(t, "host abort", looping.Name())
	s.await(t, "sum(%s) == 0 and sum(%s) == 0", overdue, retrying)
}

func (s *site) troubledPower(t *testing.T) {
	flapping := s.add(t, sim.Config{Pool: "power"})
	s.call(t, http.MethodPatch, "/hosts/"+flapping.Name(), object{"desiredPowerState": "off"}, nil)
	rig.Eventually(t, "the log to name a flapping host", func() bool {
		var host struct{ PowerState string }
		s.call(t, http.MethodGet, "/hosts/"+flapping.Name(), nil, &host)
		if host.PowerState == "Off" && flapping.Status().Power == "Off" {
			flapping.PressPowerButton()
		}
		return strings.Contains(s.nodes[0].Log()+s.nodes[1].Log(), `"power is flapping" host=`+flapping.Name())
	})
}

func (s *site) conditionsAndLocks(t *testing.T) {
	s.add(t, sim.Config{Pool: "conditions", Faults: []sim.Fault{sim.NoResetAction, sim.NoBootOverride}})
	s.reeve(t, "host lock --reason repair", s.add(t, sim.Config{Pool: "conditions"}).Name())
	s.reeve(t, "host rotate-password", s.add(t, sim.Config{Pool: "conditions"}).Name())

	lockedOut := s.register(t, sim.Config{Pool: "conditions"}, object{"password": "wrong"})
	away := s.register(t, sim.Config{Pool: "conditions", Faults: []sim.Fault{sim.Unreachable}}, nil)
	const problems = `sum(reeve_hosts_with_bmc_problem{kind="credentials"}) == %d and sum(reeve_hosts_blocked{}) == %d`
	s.await(t, problems, 1, 3)
	s.reeve(t, "host remove", lockedOut.Name())
	s.reeve(t, "host remove", away.Name())
	s.await(t, problems, 0, 1)

	_, err := fetch(s.nodes[0].BootURL + "/api/v0/pxe/boot?mac=02-ff-ff-ff-ff-ff")
	must(t, err)
	s.reeve(t, "tenant create blue")
	s.reeve(t, "tenant create green")
	for _, node := range s.nodes {
		// This brings the node's count of exposed hosts up to date.
		_, err := node.Operator(t).Site(t.Context())
		must(t, err)
	}
}

// imageInstalls rents a whole pool, and gives one host back unerased.
func (s *site) imageInstalls(t *testing.T) {
	address, checksum := sim.OSImage(s.images, "linux.qcow2")
	s.reeve(t, "image add linux --url", address, "--checksum", checksum)
	machines := []*sim.Machine{
		s.add(t, sim.Config{Pool: "images"}), s.add(t, sim.Config{Pool: "images"}),
		s.add(t, sim.Config{Pool: "images", Faults: []sim.Fault{sim.DownloadCut}}),
	}
	const free = `max(reeve_pool_hosts{pool="images", availability="free"}) == %d`
	s.await(t, free, 3)
	for _, machine := range machines {
		s.reeve(t, "instance create", machine.Name(), "--image linux --host", machine.Name())
	}
	for _, machine := range machines {
		s.awaitState(t, machine, "Assigned/Ready")
	}
	s.await(t, free, 0)
	s.reeve(t, "instance delete", machines[0].Name())
	s.await(t, `min(reeve_pool_unerased_hosts{pool="images"}) == 1`)
	s.reeve(t, "host mark-clean", machines[0].Name())
}

func (s *site) stalledInspection(t *testing.T) {
	machine := s.add(t, sim.Config{Pool: "inspection", Faults: []sim.Fault{sim.AgentStalls}})
	s.reeve(t, "host inspect", machine.Name())
	s.await(t, `sum(reeve_agent_jobs{purpose="inspect", phase="inspecting"}) == 1`)
	machine.Clear(sim.AgentStalls)
	s.awaitState(t, machine, "Ready")
}

// erases has five fail, and one of each method succeed.
func (s *site) erases(t *testing.T) {
	erase := func(method string, faults ...sim.Fault) *sim.Machine {
		machine := s.add(t, sim.Config{Pool: "erases", Faults: faults})
		s.reeve(t, "host erase --method", method, machine.Name())
		return machine
	}
	stalled := erase("agent", sim.AgentStalls)
	good := []*sim.Machine{stalled, erase("redfish"), erase("script")}
	bad := []*sim.Machine{erase("agent", sim.AgentOtherVersion)}
	for range 4 {
		bad = append(bad, erase("agent", sim.EraseFails))
	}
	s.await(t, `sum(reeve_agent_jobs{phase="erasing"}) > 0`)
	stalled.Clear(sim.AgentStalls)
	for _, machine := range good {
		s.awaitState(t, machine, "Ready")
	}
	for _, machine := range bad {
		s.awaitState(t, machine, "Failed")
	}
}

// rollouts leaves a baseline in each phase, and two that are rolling: one with an update, and one with no free host.
func (s *site) rollouts(t *testing.T) {
	baseline := func(group, version string, flags ...string) {
		s.reeve(t, "firmware set", group, "--kind host --selector group="+group, "--version", sim.HostFirmware+"="+version,
			"--image-uri", sim.FirmwareURL(s.images, sim.HostFirmware, version), strings.Join(flags, " "))
	}
	s.add(t, sim.Config{Pool: "halted", Faults: []sim.Fault{sim.UpdateFails}})
	baseline("halted", "9.0")
	s.add(t, sim.Config{Pool: "updating", Faults: []sim.Fault{sim.UpdateHangs}})
	baseline("updating", "9.0")
	s.reeve(t, "host update --maintenance", s.add(t, sim.Config{Pool: "stalled"}).Name())
	baseline("stalled", "9.0")
	rented := s.add(t, sim.Config{Pool: "waiting"})
	s.install(t, rented, sim.Script{})
	s.awaitState(t, rented, "Assigned/Ready")
	baseline("waiting", "9.0")
	baseline("complete", s.add(t, sim.Config{Pool: "complete"}).BMC().Firmware()[sim.HostFirmware])
	baseline("paused", "9.0", "--paused")

	baseline("deleted", "9.0")
	s.await(t, `reeve_rollout_phase{baseline="deleted"}`)
	s.reeve(t, "firmware delete deleted")
	s.await(t, `absent(reeve_rollout_phase{baseline="deleted"})`)
	for _, phase := range []string{"halted", "waiting", "complete", "paused"} {
		s.await(t, `min(reeve_rollout_phase{baseline=%q, phase=%[1]q}) == 1`, phase)
	}
	s.await(t, `min(reeve_rollout_hosts{baseline="updating", verdict="updating"}) == 1`)
}

func (s *site) consoles(t *testing.T) {
	silent, err := net.ListenPacket("udp4", "127.0.0.1:0")
	must(t, err)
	defer silent.Close()
	hangs := []sim.Fault{sim.InstallerHangs}
	unreachable := s.register(t, sim.Config{Pool: "consoles", Faults: hangs},
		object{"console": "ipmi://" + silent.LocalAddr().String()})
	s.awaitState(t, unreachable, "Ready")
	s.install(t, unreachable, sim.Script{})

	watched := s.add(t, sim.Config{Pool: "consoles", Faults: hangs, SOL: true})
	terminal, err := s.nodes[0].Operator(t).AttachHostConsole(t.Context(), watched.Name(), client.AttachOptions{})
	must(t, err)
	defer terminal.Close()
	s.install(t, watched, sim.Script{})
	s.await(t, "sum(reeve_console_terminals{}) == 1 and sum(reeve_api_terminals{}) == 1")
	s.await(t, "sum(reeve_console_output_bytes_total{}) > 0")
	s.await(t, "sum(reeve_console_unreachable_hosts{}) == 1")
	s.reeve(t, "host abort", unreachable.Name())
	s.await(t, "sum(reeve_console_unreachable_hosts{}) == 0")
}

func (s *site) webhooks(t *testing.T) {
	receiver := webhooktest.NewReceiver(t)
	receiver.Answer(webhooktest.Status(http.StatusInternalServerError))
	s.reeve(t, "webhook add dead --url", receiver.URL)
	s.add(t, sim.Config{Pool: "webhooks"})
	s.await(t, "min(reeve_webhook_failing_seconds{}) > 0 and min(reeve_webhook_lag_seconds{}) > 0")
}

// floodBehindASlowCommit holds the table that every commit writes to, while both nodes are asked about one host.
func (s *site) floodBehindASlowCommit(t *testing.T) {
	host := "/api/v1/hosts/" + s.add(t, sim.Config{Pool: "flood"}).Name()
	// This also shows that both nodes have counted the pools since the other stories have ended.
	s.await(t, `count(reeve_pool_hosts{pool="flood", availability="free"} == 1) == 2`)
	database, err := pgx.Connect(t.Context(), s.databaseURL)
	must(t, err)
	defer database.Close(t.Context())
	_, err = database.Exec(t.Context(), "BEGIN; LOCK TABLE events IN EXCLUSIVE MODE")
	must(t, err)

	flooding, stop := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	defer callers.Wait()
	defer stop()
	for caller := range 64 {
		callers.Go(func() {
			for ; flooding.Err() == nil; time.Sleep(100 * time.Millisecond) {
				// Many are refused.
				_, _ = s.nodes[caller%2].Call(flooding, http.MethodPatch, host,
					object{"labels": object{"caller": fmt.Sprint(caller)}}, nil)
			}
		})
	}
	s.await(t, `sum(rate(reeve_actor_refusals_total{reason="host-limit"}[10s])) > 0`)
	s.await(t, `sum(rate(reeve_actor_queued_requests_total{kind="configure"}[10s])) > 0`)
	s.await(t, "max(min_over_time(reeve_actor_deepest_mailbox{}[2s])) >= 16")
	stop()
	_, err = database.Exec(t.Context(), "ROLLBACK")
	must(t, err)
	s.await(t, "max(reeve_actor_longest_commit_seconds{}) >= 1 and max(reeve_actor_longest_wait_seconds{}) >= 1")
}

// useUpSerialSessions is for a node that has room for 11.
func (s *site) useUpSerialSessions(t *testing.T) {
	for range 9 {
		machine := s.add(t, sim.Config{Pool: "consoles", Faults: []sim.Fault{sim.InstallerHangs}, SOL: true})
		s.install(t, machine, sim.Script{})
	}
	s.await(t, "reeve_console_sessions{} == 9 and reeve_console_max_sessions{} == 11")
	s.reeve(t, "site pause")
	s.await(t, "reeve_site_paused{} == 1")
}
