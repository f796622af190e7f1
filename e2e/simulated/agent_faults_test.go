//go:build e2e

package simulated

import (
	"net/http"
	"strings"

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

func (m *subject) awaitReleaseFailure() (message string) {
	m.t.Helper()
	var host view
	m.await("the release to fail", func() bool {
		host = m.host()
		m.expect(host.State != "Ready", "the host is back in the pool")
		return host.Failure.Cause == "ReleaseFailed"
	})
	m.expect(host.DataOwner == "default", "the data's owner is %q", host.DataOwner)
	return host.Failure.Message
}

func (m *subject) recoverClean() {
	m.t.Helper()
	m.call(http.MethodPost, m.hostPath()+"/recover", nil)
	owner := m.awaitState("Ready").DataOwner
	m.expect(m.Disk().Blank && owner == "", "the host is back in the pool, with the data of %q", owner)
}

func (m *subject) lastDriveFailsTheRelease(fault sim.Fault) {
	m.t.Helper()
	m.Inject(fault)
	m.call(http.MethodDelete, m.instancePath(), nil)
	message := m.awaitReleaseFailure()
	m.expect(strings.Contains(message, m.Drives()[1].Serial), "the failure does not name the drive: %s", message)
	m.expectDrives("/", "/"+oldOS)
}

// unseenDriveFailsTheRelease has a drive that only the BMC has ever shown.
func unseenDriveFailsTheRelease(m *subject, fault sim.FaultInfo) {
	m.through(fault, func() {
		m.installImage(1)
		m.lastDriveFailsTheRelease(fault.Fault)
	})
	m.Clear(fault.Fault)
	m.recoverClean()
}

func missingDriveIsAccepted(m *subject, fault sim.FaultInfo) {
	m.register()
	m.installImage(1)
	m.lastDriveFailsTheRelease(fault.Fault)
	m.call(http.MethodPost, m.hostPath()+"/recover", nil)
	m.awaitReleaseFailure()

	m.cli("host", "accept-hardware", m.Name())
	if m.host().State == "Failed" {
		m.call(http.MethodPost, m.hostPath()+"/recover", nil)
	}
	m.expect(m.awaitState("Ready").DataOwner == "", "the host is not clean")
}

func failedEraseIsRepeated(m *subject) {
	m.installImage(1)
	m.lastDriveFailsTheRelease(sim.EraseFails)
	m.recoverClean()
}
