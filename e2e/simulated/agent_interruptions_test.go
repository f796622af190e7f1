//go:build e2e

package simulated

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"example.com/reeve/bmc/sim"
)

// What the simulated agent prints.
const (
	stalled = "the drive does not answer"
	refused = "Reeve refuses the job"
)

// midWrite and midErase leave the agent halfway, until the fault is cleared.
func (m *subject) midWrite() {
	m.t.Helper()
	m.Inject(sim.AgentStalls)
	m.createFrom(m.imageOf(tenantOS), nil)
	m.awaitProgress("writing", 50)
}

func (m *subject) midErase() {
	m.t.Helper()
	m.installImage(1)
	m.Inject(sim.AgentStalls)
	m.call(http.MethodDelete, m.instancePath(), nil)
	m.awaitScreen(stalled)
}

func (m *subject) awaitProgress(phase string, percent int) {
	m.t.Helper()
	m.await("the progress to show", func() bool { return m.instanceView().Progress == progress{phase, percent} })
}

func (m *subject) awaitErased(agentBoots int) {
	m.t.Helper()
	owner := m.awaitState("Ready").DataOwner
	m.expect(m.Disk().Blank && owner == "", "the host is back in the pool, with the data of %q", owner)
	got := m.timesPrinted("agent: starting")
	m.expect(got == agentBoots, "the agent started %d times, want %d", got, agentBoots)
}

func TestAnAgentIsInterrupted(t *testing.T) {
	t.Parallel()
	site := newAgentSite(t, nil)
	together(t, map[string]func(*testing.T){
		"a lock before a write":      site.on(used, lockKeepsTheOldOS),
		"a lock in a write":          site.on(used, lockHoldsAWrite),
		"a lock that is off, write":  site.on(used, lockCutsAWrite),
		"a lock in an erase":         site.on(used, lockHoldsAnErase),
		"a lock that is off, erase":  site.on(used, lockCutsAnErase),
		"a delete in a write":        site.on(used, deleteEndsAWrite),
		"a reinstall in a write":     site.on(used, reinstallEndsAWrite),
		"an abort in a write":        site.on(used, abortEndsAWrite),
		"a removal in an erase":      site.on(used, removalEndsAnErase),
		"the power button, in write": site.on(used, powerCutIsRetried),
		"a pause":                    pauseHoldsTheAgent,
		"a killed node":              agentOutlastsItsNode,
	})
}

func (m *subject) lock() { m.cli("host", "lock", m.Name(), "--reason", lockReason) }

// expectHeld lets a stalled write go on, and wants it to stop short of a disk that boots.
func (m *subject) expectHeld() {
	m.t.Helper()
	m.Clear(sim.AgentStalls)
	m.awaitScreen(`held before "finishing"`)
	m.awaitReadings(3)
	m.expectDrives("/"+tenantOS, "/"+oldOS)
}

func lockKeepsTheOldOS(m *subject) {
	locked := make(chan struct{})
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-locked:
			new(sim.Images).ServeHTTP(w, r)
		case <-m.t.Context().Done():
		}
	}))
	m.t.Cleanup(slow.Close)
	address, checksum := sim.OSImage(slow.URL, tenantOS)
	m.createFrom(object{"url": address, "checksum": checksum}, nil)
	m.awaitProgress("preparing", 0)
	m.lock()
	close(locked)
	m.awaitScreen(`held before "writing"`)
	m.awaitReadings(3)
	m.expectUntouched()
	m.cli("host", "unlock", m.Name())
	m.awaitInstalled(1)
}

func lockHoldsAWrite(m *subject) {
	m.midWrite()
	m.lock()
	m.expectHeld()
	m.cli("host", "unlock", m.Name())
	m.awaitInstalled(1)
}

func lockCutsAWrite(m *subject) {
	m.midWrite()
	m.lockOff()
	m.Clear(sim.AgentStalls)
	m.awaitReadings(3)
	m.expectDrives("/"+tenantOS, "/"+oldOS)
	m.cli("host", "unlock", m.Name())
	m.awaitInstalled(2)
}

func lockHoldsAnErase(m *subject) {
	m.midErase()
	m.lock()
	m.Clear(sim.AgentStalls)
	m.await("the erase to end", func() bool { return m.Disk().Blank })
	m.awaitReadings(3)
	m.expect(m.Status().Power == sim.On, "a locked host was switched off")
	m.cli("host", "unlock", m.Name())
	m.awaitErased(2)
}

func lockCutsAnErase(m *subject) {
	m.midErase()
	m.lockOff()
	m.Clear(sim.AgentStalls)
	m.awaitReadings(3)
	m.expect(!m.Disk().Blank && m.host().DataOwner == "default", "an erase that was cut counts")
	m.cli("host", "unlock", m.Name())
	m.awaitErased(3)
}

func deleteEndsAWrite(m *subject) {
	m.midWrite()
	m.call(http.MethodDelete, m.instancePath(), nil)
	m.Clear(sim.AgentStalls)
	m.awaitErased(2)
	m.expect(m.Disk().Installs == 0, "the image of a deleted instance was made to boot")
}

func reinstallEndsAWrite(m *subject) {
	m.Inject(sim.AgentStalls)
	m.createFrom(m.imageOf("first"), nil)
	m.awaitProgress("writing", 50)
	m.storeImage(m.imageOf(tenantOS))
	m.reinstall(object{"image": m.Name()})
	m.Clear(sim.AgentStalls)
	m.awaitInstalled(1)
	m.expect(m.Disk().Installs == 1, "the first image was made to boot")
}

func abortEndsAWrite(m *subject) {
	m.midWrite()
	m.cli("host", "abort", m.Name(), "--yes")
	m.awaitFailure("ProvisioningFailed", "aborted")
	m.Clear(sim.AgentStalls)
	m.awaitScreen(refused)
	m.expectDrives("/"+tenantOS, "/"+oldOS)
	m.expect(m.instanceView().Progress == progress{}, "a failed instance shows progress")
}

func removalEndsAnErase(m *subject) {
	m.midErase()
	m.cli("host", "remove", m.Name(), "--force", "--yes")
	m.awaitScreen(refused)
	m.Clear(sim.AgentStalls)
	m.register()
	m.expect(!m.Disk().Blank && m.host().DataOwner == "default", "an erase that was cut counts")
}

func powerCutIsRetried(m *subject) {
	m.midWrite()
	m.PressPowerButton()
	m.Clear(sim.AgentStalls)
	m.awaitInstalled(2)
}

// halfway gives a site of its own, with one machine in a write and one in an erase.
func halfway(t *testing.T) (site *site, writer, eraser *subject) {
	t.Helper()
	site = newAgentSite(t, nil)
	writer, eraser = site.rack(t, used), site.rack(t, used)
	writer.register()
	eraser.register()
	writer.midWrite()
	eraser.midErase()
	return site, writer, eraser
}

func pauseHoldsTheAgent(t *testing.T) {
	_, writer, eraser := halfway(t)
	writer.cli("site", "pause")
	eraser.Clear(sim.AgentStalls)
	writer.expectHeld()
	eraser.expect(eraser.Status().Power == sim.On, "a host was switched off in a pause")
	writer.cli("site", "resume")
	writer.awaitInstalled(1)
	eraser.awaitErased(2)
}

func agentOutlastsItsNode(t *testing.T) {
	site, writer, eraser := halfway(t)
	site.Kill()
	writer.Clear(sim.AgentStalls)
	eraser.Clear(sim.AgentStalls)
	eraser.await("the erase to end", func() bool { return eraser.Disk().Blank })
	writer.expectDrives("/"+tenantOS, "/"+oldOS)
	must(t, site.Start(t.Context()))
	writer.awaitInstalled(1)
	eraser.awaitErased(2)
}
