//go:build e2e

package simulated

import (
	"net/http"
	"testing"

	"example.com/reeve/bmc/sim"
)

func TestLookingAfterABMC(t *testing.T) {
	t.Parallel()
	site := newSite(t, nil)
	on := func(dpus int, test func(*subject), faults ...sim.Fault) func(*testing.T) {
		return func(t *testing.T) {
			m := site.rack(t, sim.Config{On: true, OS: "old", DPUs: dpus, Faults: faults})
			m.register()
			test(m)
		}
	}
	gainsOverride := func(prompt func(*subject)) func(*testing.T) {
		return on(0, func(m *subject) {
			m.awaitProblem("boot override")
			m.Clear(sim.NoBootOverride)
			prompt(m)
			m.awaitNoProblem()
			m.provision(1)
		}, sim.NoBootOverride)
	}
	together(t, map[string]func(*testing.T){
		"reset-bmc":                         on(2, eachBMCIsResetAlone),
		"reset-bmc during the host's flash": on(0, resetIsRefusedDuring(hostWorkflow), sim.UpdateInJob),
		"reset-bmc during a DPU's flash":    on(1, resetIsRefusedDuring(dpuWorkflow), sim.UpdateWithoutTask),
		"an error in the update service": on(0, (*subject).expectFailedFlashIsShown, sim.UpdateWithoutTask,
			sim.UpdateFails),
		"refresh finds a new ability":        gainsOverride(func(m *subject) { m.cli("host", "refresh", m.Name()) }),
		"an update finds a new ability":      gainsOverride(func(m *subject) { m.update(hostWorkflow) }),
		"new credentials find a new ability": gainsOverride(changePassword),
	})
}

func changePassword(m *subject) {
	m.BMC().SetPassword(sim.OtherPassword)
	m.login = object{"password": sim.OtherPassword}
	m.call(http.MethodPatch, m.hostPath(), object{"bmc": m.endpoint(m.addresses.Host)})
}

func eachBMCIsResetAlone(m *subject) {
	m.provision(1)
	// Reeve shows Ready before the machine has had the answer to its call.
	m.await("the phone-home to be answered", func() bool { return m.Status().PhoneHomes > 0 })
	before := m.Status()
	resets := func() [3]int { return [3]int{bmcResets(m.BMC()), bmcResets(m.DPUs()[0]), bmcResets(m.DPUs()[1])} }
	awaitToken := func() {
		m.await("the token to return", func() bool { return m.host().PowerToken.Holder == "power-manager" })
	}

	logins := m.BMC().Counts().Logins
	m.expect(m.status(http.MethodPost, m.hostPath()+"/reset-bmc", object{}) == http.StatusAccepted,
		"reset-bmc was not answered with 202")
	m.await("Reeve to log in again", func() bool { return m.BMC().Counts().Logins > logins })
	m.expect(resets() == [3]int{1, 0, 0}, "resets of the host's BMC and the DPUs': %v", resets())
	awaitToken()

	m.cli("host", "reset-bmc", m.Name(), "--dpu", "dpu1", "--yes")
	m.await("the DPU's BMC to be reset", func() bool { return resets()[2] > 0 })
	awaitToken()
	m.expect(m.Status() == before, "the tenant's OS was disturbed")

	m.call(http.MethodPatch, m.instancePath(), object{"rebootWithCustomIpxe": true})
	m.awaitInstalled(1)
	m.expect(resets() == [3]int{1, 0, 1}, "resets of the host's BMC and the DPUs': %v", resets())
}

func resetIsRefusedDuring(w workflow) func(*subject) {
	return func(m *subject) {
		writer, command := m.targets(w)[0], []string{"host", "reset-bmc", m.Name(), "--yes"}
		if w == dpuWorkflow {
			command = append(command, "--dpu", "dpu0")
		}
		m.askForUpdate(w)
		m.await("the image to be sent", func() bool { return imagesSent(writer) > 0 })
		status := m.status(http.MethodPost, m.hostPath()+"/reset-bmc", object{})
		m.expect(status == http.StatusConflict, "reset-bmc during a flash got %d", status)
		_, err := m.site.CLI(m.t.Context(), command...)
		m.expect(err != nil, "the command was not refused")
		m.awaitState("Ready")
		m.expectUpdated(w)
		m.expect(bmcResets(writer) == 0, "a refused reset was sent later")
	}
}
