//go:build e2e

package simulated

import (
	"strings"

	"example.com/reeve/bmc/sim"
)

var (
	bmcWorkflow   = workflow{kind: "host", component: sim.BMCFirmware}
	dpuOSWorkflow = workflow{kind: "dpu", component: sim.DPUOS}
)

// longFlashIsAwaited relies on the check that ends every test to see a flash that was cut short.
func longFlashIsAwaited(w workflow) func(*subject, sim.FaultInfo) {
	return func(m *subject, fault sim.FaultInfo) {
		m.through(fault, func() { m.update(w) })
		m.expect(m.timesOff() == 1, "want one cold cycle, got %d", m.timesOff())
		for _, bmc := range m.targets(w) {
			m.expect(imagesSent(bmc) == 1, "the image was sent %d times", imagesSent(bmc))
		}
	}
}

func jobsErrorIsShown(m *subject, fault sim.FaultInfo) {
	m.through(fault, m.expectFailedFlashIsShown)
	m.update(hostWorkflow)
}

func (m *subject) expectFailedFlashIsShown() {
	m.t.Helper()
	m.askForUpdate(hostWorkflow)
	m.awaitFailure("ReprovisioningFailed", "update")
	message := m.host().Failure.Message
	m.expect(strings.Contains(message, "writing the flash failed"), "the failure lacks the BMC's words: %s", message)
	m.expect(len(m.BMC().PowerLog()) == 0, "the power changed around a failed update")
}

func onlyTheBMCIsRestarted(m *subject, fault sim.FaultInfo) {
	m.through(fault, func() { m.update(bmcWorkflow) })
	m.expect(bmcResets(m.BMC()) == 1, "the BMC was reset %d times", bmcResets(m.BMC()))
	m.expect(len(m.BMC().PowerLog()) == 0 && m.Status().Boots == 0, "the host's power was not left alone")
}

func pausedDPUIsUpdated(m *subject, fault sim.FaultInfo) {
	m.through(fault, func() { m.update(dpuOSWorkflow) })
	m.provision(1)
}
