//go:build e2e

package simulated

import (
	"net/http"

	"example.com/reeve/bmc/sim"
)

func byAgent(run func(*subject, sim.FaultInfo)) journey { return journey{agent: true, run: run} }

// installsImage ends with an erase, which a lasting fault meets too.
func installsImage(serves int) journey {
	return byAgent(func(m *subject, fault sim.FaultInfo) {
		m.through(fault, func() { m.installImage(serves) })
		m.expectDrives(installed, "/"+oldOS)
		m.release()
	})
}

// installsAndErases has a passing fault strike another machine's erase meanwhile, which saves waiting twice.
func installsAndErases(serves int) journey {
	return byAgent(func(m *subject, fault sim.FaultInfo) {
		other := m.site.rack(m.t, used)
		other.through(fault, func() {
			other.call(http.MethodPost, other.hostPath()+"/erase", object{})
			installsImage(serves).run(m, fault)
			other.awaitState("Ready")
		})
		other.expect(other.Disk().Blank, "the erase is over, and the drives are not blank")
	})
}

func hasTwoHostKeys(m *subject, fault sim.FaultInfo) {
	m.through(fault, func() { m.installImage(1) })
	m.expectHostKeys(2)
}

// stallEndsAtTheDeadline lasts longer than Reeve would bear silence.
func stallEndsAtTheDeadline(m *subject, fault sim.FaultInfo) {
	m.through(fault, func() {
		m.createFrom(m.imageOf(tenantOS), object{"provisioningDeadline": "25s"})
		m.awaitProgress("writing", 50)
		m.awaitFailure("ProvisioningFailed", "deadline")
	})
	m.expect(m.timesPrinted("agent: starting") == 1, "an agent that reports was started again")
	m.awaitScreen(refused)
	m.Clear(fault.Fault)
	m.awaitReadings(2)
	m.expectDrives("/"+tenantOS, "/"+oldOS)
}

// failsUntouched wants a failure at once, and an install once the fault is mended.
func failsUntouched(reason string) journey {
	return byAgent(func(m *subject, fault sim.FaultInfo) {
		m.through(fault, func() {
			m.createFrom(m.imageOf(tenantOS), nil)
			m.expectFailsAtOnce(reason)
		})
		m.expectUntouched()
		m.call(http.MethodDelete, m.instancePath(), nil)
		m.awaitReleaseFailure()
		m.expectUntouched()
		m.Clear(fault.Fault)
		m.recoverClean()
	})
}

func badDiskFails(m *subject, fault sim.FaultInfo) {
	m.through(fault, func() {
		m.createFrom(m.imageOf(tenantOS), nil)
		m.expectFailsAtOnce("disk-error")
	})
	m.expectDrives("/"+tenantOS, "/"+oldOS)
	m.reinstall(nil)
	m.awaitInstalled(1)
}
