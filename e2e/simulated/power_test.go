//go:build e2e

package simulated

import (
	"net/http"

	"example.com/reeve/bmc/sim"
)

// failedRestartIsSentAgain has the fault strike the warm restart that follows the DPU's start, because
// no reading can show whether that one happened.
func failedRestartIsSentAgain(m *subject, fault sim.FaultInfo) {
	m.Inject(sim.ResetTask)
	m.register()
	m.create(sim.Script{}, nil)
	m.await("the cold start", func() bool { return m.Status().Boots > 0 })
	m.Inject(fault.Fault)
	m.awaitInstalled(1)
	m.expect(!m.BMC().Pending(fault.Fault), "the fault never struck")
	m.expect(m.hostResets("ForceRestart") == 2 && m.timesOff() == 1, "want the restart twice, and no second cold cycle")
}

func stuckShutdownIsForced(m *subject, fault sim.FaultInfo) {
	m.register()
	m.provision(1)
	stick := func() {
		m.Inject(fault.Fault)
		m.awaitReadings(2)
	}
	stick()
	m.cli("host", "power-cycle", m.Name(), "--yes")
	m.await("the forced off", func() bool { return !m.BMC().Pending(fault.Fault) })
	m.awaitState("Assigned/Ready")
	m.await("the OS to run again", func() bool { return m.Status().Running == tenantOS })
	stick()
	m.release()
}

func resetActionIsGained(m *subject, fault sim.FaultInfo) {
	m.Inject(fault.Fault)
	m.submit()
	m.awaitProblem("on and off")
	m.Clear(fault.Fault)
	m.expect(m.status(http.MethodPost, m.hostPath()+"/refresh", object{}) == http.StatusAccepted,
		"refresh was not answered with 202")
	m.awaitNoProblem()
	m.awaitState("Ready")
	m.provision(1)
}
