//go:build e2e

package console

import (
	"net/http"

	"example.com/reeve/bmc/sim"
)

func (s scene) showsARollout() {
	baseline := object{
		"kind": "host", "imageUri": sim.FirmwareURL(s.images, sim.HostFirmware, "9.9"),
		"versions": object{sim.HostFirmware: "9.9"}, "selector": object{"fw": "yes"}, "stageBy": "rack", "canary": 1,
	}
	s.call(http.MethodPut, "/firmware-baselines/bios", baseline)
	s.sees("#unfinished", "bios", "halted", "1 of 3 up to date", "1 failed")
	s.sees("#activity", "bios")
	s.sees("#navigation", "1 halted")
	s.click("#unfinished a")
	s.sees("#rollout-state", "Halted after 1 failure", "reeve firmware resume bios")
	s.sees("#rollout-facts", "1 of 1 done")
	s.lists("#stage-list a", "rack=r2", "rack=r10", "no rack label")
	s.lists("#stage-list p", "1 of 1 up to date", "0 of 1 up to date · 1 failed", "0 of 1 up to date · 1 pending")
	s.lists("#stage-list [aria-current] a", "no rack label")
	s.lists("#rollout-hosts a", "fw-2", "fw-3")
	s.photograph("rollout")
	s.click("#stage-list li:last-child a")
	s.shows("fw-3")

	// Without a name, the page shows the roll-out that needs an operator most.
	baseline["selector"], baseline["paused"] = object{"fw": "no"}, true
	s.call(http.MethodPut, "/firmware-baselines/another", baseline)
	s.goTo("#/rollouts")
	s.lists("#rollout-list a", "bios", "another")
	s.sees("#rollout-name", "bios")
	s.click(`#rollout-list [href$="another"]`)
	s.sees("#rollout-state", "Paused")
	s.call(http.MethodDelete, "/firmware-baselines/another", nil)
	s.sees("#rollout-error", "no firmware baseline another")
	s.await("!document.querySelector('#rollout').checkVisibility()")
}
