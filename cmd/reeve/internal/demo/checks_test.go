package demo

import (
	"slices"
	"testing"
	"time"

	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

func TestWrongOutcomesAreCaught(t *testing.T) {
	ready := wire.Instance{Status: wire.StatusReady, Evidence: "phone-home", CustomPXEServeCount: 1}
	failed := wire.Instance{
		CustomPXEServeCount: serveBudget, Failure: &wire.Failure{Cause: "ProvisioningFailed", Message: "HTTP 404"},
	}
	running, installed, blank := sim.Status{Running: tenantOS}, sim.Disk{OS: tenantOS, Installs: 1}, sim.Disk{Blank: true}
	powerDown := []wire.Event{{Kind: "state-changed", State: "Reprovisioning/PowerDown", Holder: "dpu-reprovisioning"}}
	cycle := func(off time.Duration) []sim.PowerChange {
		return []sim.PowerChange{
			{State: sim.PoweringOff}, {State: sim.Off}, {State: sim.PoweringOn, At: time.Time{}.Add(off)}, {State: sim.On},
		}
	}
	good, updated := cycle(powerDownWait), []string{newDPUVersion}
	for name, tt := range map[string]struct {
		checks []check
		right  bool
	}{
		"a good install":           {judgeInstall(ready, 1, running, installed), true},
		"Ready on an empty disk":   {judgeInstall(ready, 1, sim.Status{}, blank), false},
		"Ready before the OS runs": {judgeInstall(ready, 1, sim.Status{}, installed), false},
		"Ready on the first serve": {judgeInstall(ready, 2, running, installed), false},
		"installed twice":          {judgeInstall(ready, 1, running, sim.Disk{OS: tenantOS, Installs: 2}), false},
		"the machine's host keys":  {[]check{judgeHostKeys([]string{"a", "b"}, []string{"b", "a"})}, true},
		"other host keys":          {[]check{judgeHostKeys([]string{"a"}, []string{"b"})}, false},
		"no host keys":             {[]check{judgeHostKeys(nil, nil)}, false},
		"a failure with its cause": {judgeFailure(failed, blank), true},
		"a broken script is Ready": {judgeFailure(ready, blank), false},
		"a good update":            {judgeUpdate(powerDown, good, updated), true},
		"on during PowerDown":      {judgeUpdate(powerDown, cycle(pollInterval), updated), false},
		"two power cycles":         {judgeUpdate(powerDown, slices.Concat(good, good), updated), false},
		"PowerDown twice":          {judgeUpdate(slices.Concat(powerDown, powerDown), good, updated), false},
		"one DPU left behind":      {judgeUpdate(powerDown, good, []string{newDPUVersion, sim.FactoryDPUVersion}), false},
		"a flash that was cut":     {[]check{judgeFlash(make([]sim.Interruption, 1))}, false},
		"no power manager":         {[]check{judgeCorrection(powerDown)}, false},
	} {
		if right := !slices.ContainsFunc(tt.checks, func(c check) bool { return !c.ok }); right != tt.right {
			t.Errorf("%s: %+v", name, tt.checks)
		}
	}
}
