//go:build e2e

package simulated

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"example.com/reeve/bmc/sim"
)

const lockReason = "smoke in rack <r1>"

func TestALockOutranksEveryoneButAFlash(t *testing.T) {
	t.Parallel()
	site := newSite(t, nil)
	on := func(test func(*subject), faults ...sim.Fault) func(*testing.T) {
		return func(t *testing.T) {
			m := site.rack(t, sim.Config{Faults: faults})
			m.register()
			test(m)
		}
	}
	together(t, map[string]func(*testing.T){
		"a rented host in maintenance": on(lockKeepsTheTenantOut),
		"a flash":                      on(lockWaitsForAFlash, sim.UpdateInJob),
		"an install":                   on(lockHoldsAnInstall, sim.InstallerHangs),
	})
}

func (m *subject) lockOff() {
	m.t.Helper()
	out := m.cli("host", "lock", m.Name(), "--reason", lockReason, "--off", "--wait")
	m.expect(strings.Contains(out, "held Off"), "the command said %q", out)
	m.await("the host to be off", func() bool { return m.Status().Power == sim.Off })
}

func lockKeepsTheTenantOut(m *subject) {
	m.provision(1)
	m.cli("host", "maintenance", m.Name(), "on")
	m.lockOff()
	instance := m.instanceView()
	m.expect(instance.Lock != nil && instance.Lock.Reason == lockReason && strings.Contains(instance.Problem, lockReason),
		"the tenant is shown %+v", instance)
	for _, wish := range []object{{"triggerReboot": true}, {"rebootWithCustomIpxe": true}} {
		status := m.status(http.MethodPatch, m.instancePath(), wish)
		m.expect(status == http.StatusConflict, "%v got %d", wish, status)
	}
	timesOff := m.timesOff()
	m.PressPowerButton()
	// The machine need not get as far as a boot, since Reeve may find it still powering on.
	m.await("the host to be switched off again", func() bool { return m.timesOff() > timesOff })
	m.cli("host", "maintenance", m.Name(), "off")
	m.awaitReadings(3)
	m.expect(m.Status().Power == sim.Off && m.host().PowerToken.Holder == "operator", "the lock has given way")
	m.cli("host", "unlock", m.Name())
	m.await("the tenant's OS to run again", func() bool { return m.Status().Running == tenantOS })
}

// lockWaitsForAFlash is judged by the machine's list of interruptions, as every test is.
func lockWaitsForAFlash(m *subject) {
	m.call(http.MethodPatch, m.hostPath(), object{"desiredPowerState": "on"})
	m.await("the host to be on", func() bool { return m.host().PowerState == "On" })
	m.askForUpdate(hostWorkflow)
	m.await("the image to be sent", func() bool {
		return slices.ContainsFunc(m.BMC().Writes(), func(w sim.Request) bool { return strings.Contains(w.Path, "Update") })
	})
	m.lockOff()
	m.cli("host", "unlock", m.Name())
	m.awaitState("Ready")
	m.expectUpdated(hostWorkflow)
}

func lockHoldsAnInstall(m *subject) {
	m.create(sim.Script{}, nil)
	m.await("the installer to hang", func() bool { return !m.BMC().Pending(sim.InstallerHangs) })
	m.lockOff()
	m.awaitReadings(3)
	m.expect(m.Status().Power == sim.Off && m.instanceView().Status == "Provisioning", "the install has gone on")
	m.cli("host", "unlock", m.Name())
	m.awaitInstalled(2)
}

func TestALockWorksInAPauseAndOutlastsACrash(t *testing.T) {
	t.Parallel()
	site := newSite(t, nil)
	m := site.rack(t, sim.Config{})
	m.register()
	m.provision(1)
	m.cli("site", "pause")
	m.lockOff()
	m.cli("site", "resume")
	site.Kill()
	boots := m.Status().Boots
	m.PressPowerButton()
	m.await("the machine to start", func() bool { return m.Status().Boots > boots })
	must(t, site.Start(t.Context()))
	m.await("the host to be switched off again", func() bool { return m.Status().Power == sim.Off })
	m.expect(m.host().Lock != nil, "the lock is gone")
}
