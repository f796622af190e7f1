//go:build e2e

package simulated

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"example.com/reeve/bmc/sim"
)

func erasesByTheAgent(site *site) map[string]func(*testing.T) {
	with := func(faults ...sim.Fault) sim.Config { return sim.Config{OS: oldOS, Faults: faults, LogReads: true} }
	return map[string]func(*testing.T){
		"host erase":                              site.on(used, hostIsErasedByTheAgent),
		"a disk that fails its erase":             site.on(used, failedEraseIsRepeated),
		"an unseen drive without a serial":        site.on(with(sim.DriveUnseen, sim.DrivesWithoutSerials), eraseByHandFails),
		"an unseen drive that the BMC lists late": site.on(with(sim.DriveUnseen, sim.LateDrive), eraseByHandFails),
		"an unseen drive of a host never rented":  site.on(with(sim.DriveUnseen), eraseByHandFails),
		"the BMC's erase after the agent's":       site.on(with(sim.DrivesWithoutSerials), bmcErasesWhatTheAgentSaw),
	}
}

func hostIsErasedByTheAgent(m *subject) {
	m.cli("host", "erase", m.Name(), "--yes", "--wait")
	m.expect(m.Disk().Blank, "the erase is over, and the drives are not blank")
	history := m.cli("host", "events", m.Name(), "-o", "json")
	for _, words := range []string{m.Drives()[0].Serial, m.Drives()[1].Serial, "nvme-sanitize"} {
		m.expect(strings.Contains(history, words), "no event names %s", words)
	}
}

// eraseByHandFails has the erase last until the BMC has shown all its drives.
func eraseByHandFails(m *subject) {
	m.Inject(sim.AgentStalls)
	m.call(http.MethodPost, m.hostPath()+"/erase", object{})
	m.awaitScreen(stalled)
	m.await("Reeve to read the last drive", func() bool {
		return slices.ContainsFunc(m.BMC().Log(), func(r sim.Request) bool { return strings.HasSuffix(r.Path, "/Drives/1") })
	})
	m.awaitReadings(2)
	m.Clear(sim.AgentStalls)
	m.awaitFailure("ReleaseFailed", "erase")
	m.expectDrives("/", "/"+oldOS)
}

func bmcErasesWhatTheAgentSaw(m *subject) {
	m.installImage(1)
	m.release()
	m.cli("host", "erase", m.Name(), "--method", "redfish", "--yes", "--wait")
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
