package demo

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

// check is a claim about how a story ended.
type check struct {
	ok    bool
	claim string
}

func judgeInstall(instance wire.Instance, serves int, status sim.Status, disk sim.Disk) []check {
	count := "1 serve"
	if serves > 1 {
		count = fmt.Sprint(serves, " serves")
	}
	return []check{{
		instance.Status == wire.StatusReady && instance.Evidence == "phone-home" && instance.CustomPXEServeCount == serves,
		"the instance is Ready on phone-home, after " + count,
	}, {
		disk == sim.Disk{OS: tenantOS, Installs: 1} && status.Running == tenantOS,
		"the machine agrees: " + tenantOS + " was installed once, and runs from its disk",
	}}
}

func judgeHostKeys(shown, onMachine []string) check {
	return check{
		len(shown) > 0 && slices.Equal(slices.Sorted(slices.Values(shown)), slices.Sorted(slices.Values(onMachine))),
		"the SSH host keys that Reeve shows are the machine's",
	}
}

func judgeFailure(instance wire.Instance, disk sim.Disk) []check {
	failure := instance.Failure
	return []check{{
		failure != nil && failure.Cause == "ProvisioningFailed" && strings.Contains(failure.Message, "404") &&
			instance.CustomPXEServeCount == serveBudget && disk.Blank,
		fmt.Sprintf("the first attempt ended in ProvisioningFailed after %d serves, and named the 404", serveBudget),
	}}
}

func judgeUpdate(events []wire.Event, log []sim.PowerChange, versions []string) []check {
	var holders []string
	for _, event := range events {
		if event.Kind == "state-changed" && event.State == powerDown {
			holders = append(holders, event.Holder)
		}
	}
	var off time.Duration
	cycle := []sim.PowerState{sim.PoweringOff, sim.Off, sim.PoweringOn, sim.On}
	if slices.EqualFunc(log, cycle, func(c sim.PowerChange, want sim.PowerState) bool { return c.State == want }) {
		off = log[2].At.Sub(log[1].At)
	}
	return []check{{
		slices.Equal(holders, []string{"dpu-reprovisioning"}),
		"the host passed through PowerDown once, while dpu-reprovisioning held the token",
	}, {
		off >= powerDownWait,
		fmt.Sprintf("the BMC's own log shows one power cycle, and Off for all of the %s wait", powerDownWait),
	}, {
		slices.Equal(slices.Compact(versions), []string{newDPUVersion}),
		"every DPU runs " + newDPUVersion,
	}}
}

func judgeFlash(interruptions []sim.Interruption) check {
	return check{len(interruptions) == 0, "no flash lost its power"}
}

func judgeCorrection(events []wire.Event) check {
	return check{
		slices.ContainsFunc(events, func(e wire.Event) bool {
			return e.Kind == "power-command" && e.Holder == "power-manager"
		}),
		"the power manager works again, with nobody re-enabling it",
	}
}
