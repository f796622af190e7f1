//go:build e2e

package simulated

import (
	"fmt"
	"net/http"
	"testing"

	"example.com/reeve/bmc/sim"
)

var longFlashes = []sim.Fault{sim.UpdateScheduled, sim.UpdateInJob, sim.UpdateWithoutTask, sim.UpdateUnseen}

// Each kind of long flash meets something else that might make Reeve lose sight of it.
func TestALongFlashIsNeverCutShort(t *testing.T) {
	t.Parallel()
	shared, crashing := newSite(t, nil), newSite(t, nil)
	tests := map[string]func(*testing.T){"Reeve is killed": func(t *testing.T) { flashesOutlastACrash(t, crashing) }}
	for _, kind := range longFlashes {
		for name, story := range map[string]func(*subject){
			"a lost reply":       updatesDespite(sim.LostReply),
			"a late write":       updatesDespite(sim.LateWrite),
			"lagging power":      updatesDespite(sim.PowerPending),
			"a host that is off": updatesWhileOff,
			"a delete":           isDeletedDuringTheFlash,
		} {
			tests[fmt.Sprint(kind, ", ", name)] = func(t *testing.T) {
				m := shared.rack(t, sim.Config{On: true, OS: "old", Faults: []sim.Fault{kind}})
				m.register()
				story(m)
			}
		}
	}
	together(t, tests)
}

func updatesDespite(fault sim.Fault) func(*subject) {
	return func(m *subject) {
		m.Inject(fault)
		m.update(hostWorkflow)
	}
}

func updatesWhileOff(m *subject) {
	m.PressPowerButton()
	m.await("Reeve to see the host off", func() bool { return m.host().PowerState == "Off" })
	m.update(hostWorkflow)
}

// awaitFlash returns while the image is being written, or just before.
func (m *subject) awaitFlash() {
	m.t.Helper()
	m.await("the flash to begin", func() bool {
		if m.BMC().Pending(sim.UpdateScheduled) {
			return m.Status().Stage == sim.StageScheduledWork
		}
		return imagesSent(m.BMC()) > 0
	})
}

func isDeletedDuringTheFlash(m *subject) {
	m.provision(1)
	m.askForUpdate(hostWorkflow)
	m.call(http.MethodPatch, m.instancePath(), object{"applyUpdatesOnReboot": true})
	m.awaitFlash()
	m.call(http.MethodDelete, m.instancePath(), nil)
	m.awaitState("Ready")
	m.expectUpdated(hostWorkflow)
}

func flashesOutlastACrash(t *testing.T, site *site) {
	var machines []*subject
	for _, kind := range longFlashes {
		m := site.rack(t, sim.Config{On: true, OS: "old", Faults: []sim.Fault{kind}})
		m.register()
		machines = append(machines, m)
	}
	for _, m := range machines {
		m.askForUpdate(hostWorkflow)
		m.awaitFlash()
	}
	site.Kill()
	must(t, site.Start(t.Context()))
	for _, m := range machines {
		m.awaitState("Ready")
		m.expectUpdated(hostWorkflow)
	}
}
