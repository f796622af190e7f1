//go:build bench

package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

// benchRestart measures how much waiting Reeve adds to a BMC's own, at the default timers.
func benchRestart(ctx context.Context) {
	const restarts = 9
	withSite(ctx, siteOptions{hosts: 1, booting: true}, func(s *site) {
		s.register()
		images := s.serveImages()
		id := s.create("one", 1, wire.InstanceFields{IPXEScript: sim.Script{Images: images}.String(),
			Completion: "phone-home"})[0].ID
		got(s.api.WaitForInstance(ctx, id))
		machine := s.machines[0]
		machine.Inject(sim.PowerLags)

		var own, bare []time.Duration
		for range restarts {
			awaitMachine(ctx, machine, osRuns)
			own = append(own, timed(func() {
				got(s.api.UpdateInstance(ctx, id, wire.InstanceChange{TriggerReboot: true}))
				if instance := got(s.api.WaitForInstance(ctx, id)); instance.Status != "Ready" || instance.Problem != "" {
					must(fmt.Errorf("the reboot ended %s: %s", instance.Status, instance.Problem))
				}
			}))
			awaitMachine(ctx, machine, osRuns)
			bare = append(bare, timed(func() {
				s.reset(machine, "GracefulShutdown", sim.Off)
				s.reset(machine, "On", sim.On)
			}))
		}
		took, baseline := quantile(own, 0.5), quantile(bare, 0.5)
		atMost("seconds for the slowest restart through a BMC that shows each command after 1 s", quantile(own, 1).Seconds(),
			4,
			"the median of %d is %s, %.2f times the %s of the two commands alone", restarts, took,
			took.Seconds()/baseline.Seconds(), baseline)
	})
}

func osRuns(status sim.Status) bool { return status.Stage == sim.StageRunning }

func awaitMachine(ctx context.Context, machine *sim.Machine, reached func(sim.Status) bool) {
	for !reached(machine.Status()) {
		sleep(ctx, time.Millisecond)
	}
}

// reset sends a command past Reeve, and returns the moment that the machine has carried it out.
func (s *site) reset(machine *sim.Machine, kind string, goal sim.PowerState) {
	path := "/redfish/v1/Systems/" + machine.BMC().SystemID() + "/Actions/ComputerSystem.Reset"
	request := httptest.NewRequestWithContext(s.ctx, http.MethodPost, path, strings.NewReader(`{"ResetType": "`+kind+`"}`))
	request.Header.Set("Content-Type", "application/json")
	request.SetBasicAuth(sim.DefaultUsername, sim.DefaultPassword)
	reply := httptest.NewRecorder()
	if machine.BMC().ServeHTTP(reply, request); reply.Code != http.StatusNoContent {
		must(fmt.Errorf("%s got %d: %s", kind, reply.Code, reply.Body))
	}
	awaitMachine(s.ctx, machine, func(status sim.Status) bool { return status.Power == goal })
}
