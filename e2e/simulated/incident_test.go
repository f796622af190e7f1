//go:build e2e

package simulated

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"example.com/reeve/bmc/sim"
)

// The incident: reprovisioning switches a host off, and the power manager switches it back on.
// Here the power manager is as eager as it can be made.
func TestPowerManagerLeavesPowerDownAlone(t *testing.T) {
	site := newSite(t, map[string]string{"power_poll_interval": "100ms", "power_mismatch_readings": "1",
		// A forced off that follows a slow shutdown could land just after the host has gone off.
		"graceful_shutdown_timeout": "1m"})
	tests := map[string]func(*testing.T){}
	for _, w := range []workflow{dpuWorkflow, hostWorkflow} {
		for _, tenant := range []bool{false, true} {
			for _, method := range []sim.UpdateMethod{sim.SimpleUpdate, sim.MultipartPush, sim.HTTPPush} {
				tests[fmt.Sprintf("%s,tenant=%t,%s", w.kind, tenant, method)] = func(t *testing.T) {
					incident(site.rack(t, sim.Config{On: true, OS: "old", DPUs: 2, OnlyUpdateMethod: method}), w, tenant)
				}
			}
		}
	}
	together(t, tests)
}

func incident(m *subject, w workflow, tenant bool) {
	m.register()
	m.call(http.MethodPatch, m.hostPath(), object{"desiredPowerState": "on"})
	resting := "Ready"
	if tenant {
		m.provision(1)
		resting = "Assigned/Ready"
	}
	disk, changes, writes := m.Disk(), len(m.BMC().PowerLog()), len(m.BMC().Writes())

	m.askForUpdate(w)
	if tenant {
		m.expect(m.instanceView().UpdatePending && m.host().State == resting, "the update did not wait for the tenant")
		m.call(http.MethodPatch, m.instancePath(), object{"applyUpdatesOnReboot": true})
	}
	m.await("the workflow to end", func() bool {
		host := m.host()
		m.expect(host.State == resting || host.PowerToken.Holder == w.holder, "%s holds the token in %s",
			host.PowerToken.Holder, host.State)
		return host.State == resting
	})
	m.expectUpdated(w)
	m.expect(m.Disk() == disk, "the disk changed")

	log := m.BMC().PowerLog()[changes:]
	var states []sim.PowerState
	for _, change := range log {
		states = append(states, change.State)
	}
	m.expect(slices.Equal(states, []sim.PowerState{sim.PoweringOff, sim.Off, sim.PoweringOn, sim.On}),
		"want one power cycle, got %v", states)
	for _, write := range m.BMC().Writes()[writes:] {
		during := write.At.After(log[1].At) && write.At.Before(log[1].At.Add(powerDownWait))
		m.expect(!during, "the BMC was written to during the power-down wait: %+v", write)
	}
	m.expect(log[2].At.Sub(log[1].At) >= powerDownWait, "off for only %s", log[2].At.Sub(log[1].At))

	m.expect(m.host().PowerToken.Holder == "power-manager", "the token did not return")
	changes = len(m.BMC().PowerLog())
	m.PressPowerButton()
	m.await("the power manager to correct the drift", func() bool {
		return slices.ContainsFunc(m.BMC().PowerLog()[changes:], func(c sim.PowerChange) bool { return c.State == sim.On })
	})
}

func TestPowerButtonDuringPowerDown(t *testing.T) {
	const wait = 8 * time.Second
	site := newSite(t, map[string]string{"power_down_wait": wait.String()})
	m := site.rack(t, sim.Config{On: true, DPUs: sim.MaxDPUs})
	m.register()
	m.askForUpdate(dpuWorkflow)
	m.awaitState(dpuWorkflow.powerDown)
	m.PressPowerButton()
	m.awaitState("Ready")
	m.expectUpdated(dpuWorkflow)

	var causes []string
	log := m.BMC().PowerLog()
	for _, change := range log {
		if change.State == sim.On || change.State == sim.Off {
			causes = append(causes, change.Cause)
		}
	}
	m.expect(slices.Equal(causes, []string{"ForceOff", sim.CauseButton, "ForceOff", "On"}), "the power was changed by %v",
		causes)
	off := log[len(log)-2].At.Sub(log[len(log)-3].At)
	m.expect(off >= wait, "the wait did not start again: off for %s", off)
}
