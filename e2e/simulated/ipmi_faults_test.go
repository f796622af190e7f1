//go:build e2e

package simulated

import (
	"maps"
	"net/http"
	"strings"
	"time"

	"example.com/reeve/bmc/sim"
)

func init() {
	maps.Copy(journeys, map[sim.Fault]journey{
		sim.OnlySuite3: overIPMI(isRecorded), sim.OnlySuite17: overIPMI(isRecorded), sim.FewSessions: overIPMI(isRecorded),
		sim.NoFRU: overIPMI(isRecorded), sim.BootFlagsAlwaysExpire: overIPMI(isRecorded),
		sim.EFIFlagObeyed: overIPMI(isRecorded), sim.SOLAlreadyActive: overIPMI(isRecorded),
		sim.SOLDrops: overIPMI(isRecorded), sim.SOLDropsSilently: overIPMI(isRecorded),
		sim.DatagramsLost: overIPMI(isRecorded), sim.OnlySuite0: overIPMI(suite0IsNotTaken),
		sim.SOLDisabled: overIPMI(installsImage(1).run), sim.SerialFlood: overIPMI(installsImage(1).run),
		sim.SOLOwnerUnknown: overIPMI(isRecorded), sim.SOLBacklog: overIPMI(backlogIsNotShown),
		sim.KernelPanics: overIPMI(panicIsInTheFailure), sim.KernelPanicsAndReboots: overIPMI(isServedAgainAfterItsPanic),
	})
}

// overIPMI takes the journey on a UEFI machine of its own, whose BMC speaks only IPMI.
func overIPMI(run func(*subject, sim.FaultInfo)) journey {
	return byAgent(func(m *subject, fault sim.FaultInfo) {
		// No install waits for its console to log in, which on busy cores can take longer than the usual POST.
		timing := sim.Timing{POST: 2 * time.Second, Install: slowInstall.Install}
		m = m.site.rack(m.t, sim.Config{IPMI: true, UEFI: true, On: true, OS: oldOS, Timing: timing})
		m.login = object{"bootMode": "uefi"}
		run(m, fault)
	})
}

// awaitRecorded has the machine print until the recording shows it, since what is printed between two sessions is lost.
func (m *subject) awaitRecorded() (log string) {
	m.t.Helper()
	const words = "printed for the recording"
	m.await("the console to be recorded", func() bool {
		m.WriteSerial([]byte(words + "\r\n"))
		log = m.cli("instance", "console", m.instance, "--log")
		return strings.Contains(log, words)
	})
	return log
}

// isRecorded holds the first install still, for as long as the console needs.
func isRecorded(m *subject, fault sim.FaultInfo) {
	m.through(fault, func() {
		m.Inject(sim.InstallerHangs)
		m.create(sim.Script{}, nil)
		m.await("the installer to hang", func() bool { return !m.BMC().Pending(sim.InstallerHangs) })
		m.awaitRecorded()
		m.call(http.MethodPatch, m.instancePath(), object{"rebootWithCustomIpxe": true})
		m.awaitInstalled(1)
	})
	m.release()
}

func suite0IsNotTaken(m *subject, fault sim.FaultInfo) {
	m.Inject(fault.Fault)
	m.submit()
	m.awaitProblem("cipher suite")
	m.expect(m.BMC().Counts().Logins == 0, "Reeve logged in without a password")
}

func backlogIsNotShown(m *subject, fault sim.FaultInfo) {
	const secret = "the last tenant's secret"
	m.through(fault, func() {
		m.WriteSerial([]byte(strings.Repeat(secret+"\r\n", 100)))
		m.create(sim.Script{Mode: sim.Panic}, nil)
		log := m.awaitRecorded()
		m.expect(!strings.Contains(log, secret), "the tenant reads what was printed before its time:\n%s", log)
	})
}

func panicIsInTheFailure(m *subject, fault sim.FaultInfo) {
	m.through(fault, func() {
		m.create(sim.Script{}, object{"provisioningDeadline": "30s"})
		m.awaitFailure("ProvisioningFailed", "deadline")
	})
	explained := m.cli("host", "explain", m.Name())
	m.expect(strings.Contains(explained, sim.PanicLine), "the explanation lacks the panic:\n%s", explained)
}

func isServedAgainAfterItsPanic(m *subject, fault sim.FaultInfo) {
	// With an OS left on the disk, the restart would boot that and wait for the deadline.
	m = m.site.rack(m.t, sim.Config{IPMI: true})
	m.through(fault, func() { m.provision(2) })
}
