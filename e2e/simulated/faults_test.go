//go:build e2e

package simulated

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"example.com/reeve/bmc/sim"
)

// A journey takes a machine through one fault. The machine starts as somebody's running server.
type journey struct {
	dpus, gpus int
	// networkFirst has the machine ask what to boot whenever it starts.
	networkFirst bool
	// uefi is for a journey that needs it. The others take turns.
	uefi   bool
	timing sim.Timing
	// agent gets the journey a site that has the agent's files, and erases by it.
	agent bool
	// settings, if there are any, get the journey a site of its own.
	settings map[string]string
	run      func(m *subject, fault sim.FaultInfo)
}

var journeys = map[sim.Fault]journey{
	sim.AlreadyInState: installs(1), sim.TransitionalState: installs(1), sim.StaleState: installs(1),
	sim.AcceptedButIgnored: installs(1), sim.ResetTypeMissing: both(), sim.ActionInfoOnly: both(),
	sim.GracefulIgnored: installs(1), sim.RestartWhileOff: both(),
	sim.PowerLags: both(), sim.PowerPending: installs(1), sim.ResetTask: both(),
	sim.ResetTaskFails:   {dpus: 1, timing: sim.Timing{DPUBoot: 4 * time.Second}, run: failedRestartIsSentAgain},
	sim.StuckPoweringOff: {run: stuckShutdownIsForced}, sim.NoResetAction: {run: resetActionIsGained},

	sim.ETagDialects: installs(1), sim.SettingsRequired: installs(1), sim.SettingsDecoy: installs(1),
	sim.RefusedDuringPOST: both(), sim.OverrideLost: installs(1), sim.OnceVsContinuous: installs(1),
	sim.NoBootOverride: {run: bootsInItsOwnOrder},
	sim.OverrideStays:  {timing: slowInstall, run: livesAWholeLife},
	sim.LegacyFallback: {uefi: true, run: installs(1).run},

	sim.SessionExhaustion: installs(1), sim.SessionExpiry: both(), sim.NoSessionService: both(),
	sim.GoodLoginRefused: {run: loginIsRefusedOnce}, sim.NotReady: installs(1), sim.HangOrReset: installs(1),
	sim.LateWrite: installs(1), sim.LostReply: both(),
	sim.Lockout: {run: wrongPasswordLocksNothing}, sim.PasswordChangeRequired: {run: passwordIsChanged},
	sim.Hang: {run: outlastsAnOutage}, sim.Unreachable: {run: outlastsAnOutage},
	sim.TLS:            needsTrust("legacy", object{"tls": "insecure", "legacyCiphers": true}),
	sim.SelfSigned:     needsTrust("certificate", object{"tls": "trust-on-first-use"}),
	sim.NegativeSerial: {run: negativeSerialIsTakenOrNamed},
	sim.SlowReplies: {timing: sim.Timing{SlowReply: 800 * time.Millisecond}, settings: slowBMCTimers,
		run: slowBMCGetsEachCommandOnce},

	sim.SeveralSystems: both(), sim.UnusableIdentity: installs(1), sim.SerialSwapped: {run: hardwareIsAccepted},
	sim.NoSerial: installs(1), sim.NoBootProgress: both(), sim.SushyTools: {timing: slowInstall, run: livesAWholeLife},

	sim.StrictPasswords: rotates(), sim.PasswordReplyLost: rotates(), sim.PasswordLate: rotates(),
	sim.PasswordIgnored: rotates(), sim.PasswordEndsSessions: rotates(),
	sim.PasswordRejected: keepsItsPassword("the BMC says"), sim.NoAccountService: keepsItsPassword("account"),

	sim.GPUMissing: losesAPart("7 gpus in place of 8"), sim.DIMMMissing: losesAPart("gib of memory in place of 128"),
	sim.AbsentPartsListed: losesAPart("1 disk in place of 2", sim.DriveMissing),
	sim.InventoryEmpty:    seemsShortWhileOffAndInPOST(), sim.InventoryPartial: seemsShortWhileOffAndInPOST(),
	sim.NoExpand: showsFacts(wholeMachine), sim.HealthCritical: withGPUs(criticalHealthShows),
	sim.PartUnreadable: showsFacts("32 cores, 128 GiB, ? GPUs, 2 disks"),
	sim.PartUnanswered: showsFacts("32 cores, 128 GiB, ? GPUs, 2 disks"),
	sim.GPUUnseen:      {agent: true, gpus: 8, run: gpuThatOnlyTheAgentMisses},
	sim.NoLLDP:         byAgent(inspectionEndsWithoutSwitches),

	sim.MACsOnDPU: learnsMACs(1), sim.BaseMACOnDPU: learnsMACs(1), sim.MACsOnlyWhileOn: {run: learnsMACsOnceItRuns},
	sim.NoMACs:      {networkFirst: true, run: isToldWhatToDoWithoutMACs},
	sim.NICReplaced: {networkFirst: true, run: newNICIsRecognised},

	sim.BMCReboots: updates(), sim.TaskVanishes: updates(), sim.VersionMatching: updates(),
	sim.ColdCycleNeeded: updates(), sim.HostBootsBeforeDPU: both(), sim.BlueFieldDialect: both(),
	sim.DPUBMCUnpowered: both(), sim.UpdateFails: {dpus: 1, run: updateIsAskedAgain},
	sim.UpdateHangs:       {dpus: 1, run: updateTimesOut},
	sim.UpdateScheduled:   {run: longFlashIsAwaited(hostWorkflow)},
	sim.UpdateUnseen:      {run: longFlashIsAwaited(hostWorkflow)},
	sim.UpdateWithoutTask: {run: longFlashIsAwaited(hostWorkflow)},
	sim.UpdateInJob:       {dpus: 2, run: longFlashIsAwaited(dpuWorkflow)},
	sim.UpdateJobFails:    {run: jobsErrorIsShown}, sim.BMCUpdateNeedsReset: {run: onlyTheBMCIsRestarted},
	sim.DPUWithoutOS: {dpus: 1, run: pausedDPUIsUpdated}, sim.DPUOtherPassword: {dpus: 2, run: dpuLoginBlocksTheHost},
	sim.UpdateStopsBoot: {run: biosThatDoesNotBootFails},

	sim.MultiNIC: installs(1), sim.MACSpellings: installs(1), sim.UUIDByteOrder: installs(1), sim.ProxyOrNAT: installs(1),
	sim.KernelFetchFails: installs(2), sim.InstallerFails: installs(2), sim.NeverReachesIPXE: installs(1),
	sim.SitsInSetup: installs(1), sim.PowersOffAfterInstall: installs(1), sim.DiskDoesNotBoot: installs(2),
	sim.InstallerHangs: {run: isInstalledAgain}, sim.NeverPhonesHome: {run: isInstalledAgain},
	sim.EraseFails: {run: eraseIsRepeated}, sim.EraseScheduled: installs(1), sim.LateDrive: installs(1),
	sim.InstallerCrashes: {timing: slowInstall, run: crashedInstallerIsServedAgain},
	sim.HostKeyMissing:   byAgent(hasTwoHostKeys),

	sim.AgentCrashes: installsAndErases(2), sim.AgentHangs: installsAndErases(2), sim.DownloadCut: installsImage(2),
	sim.AgentWithoutNetwork: installsAndErases(2), sim.AgentRepliesLost: installsImage(1),
	sim.DriveSlow: installsImage(1), sim.DrivesWithoutSerials: installsImage(1),
	sim.AgentOtherVersion: failsUntouched("agent-version"), sim.AgentOtherMACs: failsUntouched("wrong-machine"),
	sim.AgentStalls: byAgent(stallEndsAtTheDeadline), sim.DiskWriteFails: byAgent(badDiskFails),
	sim.DriveUnseen: byAgent(unseenDriveFailsTheRelease), sim.DriveMissing: byAgent(missingDriveIsAccepted),
}

// againByAgent are the faults that lie on the way to the agent, or from it to the OS.
var againByAgent = map[sim.Fault]journey{
	sim.KernelFetchFails: installsAndErases(2), sim.NeverReachesIPXE: installsAndErases(1),
	sim.OverrideLost: installsAndErases(1), sim.DiskDoesNotBoot: installsImage(2), sim.MultiNIC: installsImage(1),
	sim.OverrideStays: installsImage(1), sim.NoBootOverride: installsImage(1), sim.SushyTools: installsImage(1),
	sim.LateDrive: installsImage(1), sim.ProxyOrNAT: installsImage(1),
}

func TestEveryFault(t *testing.T) {
	t.Parallel()
	shared := newSite(t, map[string]string{"release_erase": "redfish"})
	withAgent := newAgentSite(t, nil)
	travel := func(i int, fault sim.FaultInfo, journey journey) func(*testing.T) {
		return func(t *testing.T) {
			site := shared
			switch {
			case journey.run == nil:
				t.Fatal("this fault has no journey")
			case journey.agent:
				site = withAgent
			case journey.settings != nil:
				site = newSite(t, journey.settings)
			}
			journey.run(site.rack(t, sim.Config{
				On: true, OS: oldOS, DPUs: journey.dpus, UEFI: journey.uefi || i%2 == 1, Timing: journey.timing,
				GPUs: journey.gpus, NetworkFirst: journey.networkFirst || fault.Fault == sim.NoBootOverride,
				RetriesBoot: fault.Fault == sim.DiskDoesNotBoot,
			}), fault)
		}
	}
	tests := map[string]func(*testing.T){}
	for i, fault := range sim.Faults() {
		tests[string(fault.Fault)] = travel(i, fault, journeys[fault.Fault])
		if journey, again := againByAgent[fault.Fault]; again {
			tests[string(fault.Fault)+" by the agent"] = travel(i, fault, journey)
		}
	}
	together(t, tests)
}

// through registers the machine and does work. A lasting fault is there from the start; a passing
// one is kept for the work, and must have struck by its end.
func (m *subject) through(fault sim.FaultInfo, work func()) {
	m.t.Helper()
	if fault.Times == sim.Always {
		m.Inject(fault.Fault)
		m.register()
		work()
		return
	}
	m.register()
	m.Inject(fault.Fault)
	m.glitching = true
	work()
	m.expect(!m.BMC().Pending(fault.Fault), "the fault never struck")
}

func installs(serves int) journey {
	return journey{run: func(m *subject, fault sim.FaultInfo) {
		m.through(fault, func() { m.provision(serves) })
		m.release()
	}}
}

func updates() journey {
	return journey{dpus: 2, run: func(m *subject, fault sim.FaultInfo) {
		m.through(fault, func() {
			m.update(dpuWorkflow)
			m.update(hostWorkflow)
		})
	}}
}

func both() journey {
	return journey{dpus: 2, run: func(m *subject, fault sim.FaultInfo) {
		m.through(fault, func() {
			m.update(dpuWorkflow)
			m.provision(1)
		})
	}}
}

func bootsInItsOwnOrder(m *subject, fault sim.FaultInfo) {
	m.through(fault, func() {
		m.awaitProblem("boot override")
		m.provision(1)
	})
}

func loginIsRefusedOnce(m *subject, fault sim.FaultInfo) {
	m.Inject(fault.Fault)
	m.register()
	m.expect(m.BMC().Counts().FailedLogins == 1, "the fault never struck")
	m.provision(1)
}

func needsTrust(problem string, trust object) journey {
	return journey{run: func(m *subject, fault sim.FaultInfo) {
		m.Inject(fault.Fault)
		m.submit()
		m.awaitProblem(problem)
		m.expect(m.BMC().Counts().Requests == 0, "a request went to a BMC that is not trusted")
		m.login = trust
		m.reconnect()
	}}
}

// reconnect gives Reeve the changed login, and installs.
func (m *subject) reconnect() {
	m.t.Helper()
	m.call(http.MethodPatch, m.hostPath(), object{"bmc": m.endpoint(m.addresses.Host)})
	m.awaitState("Ready")
	m.provision(1)
}

func wrongPasswordLocksNothing(m *subject, fault sim.FaultInfo) {
	m.Inject(fault.Fault)
	m.login = object{"password": "not-the-password"}
	m.submit()
	m.awaitProblem("password")
	// Another machine's install is the clock: time enough for many polls.
	other := m.site.rack(m.t, sim.Config{})
	other.register()
	other.provision(1)
	m.expect(!m.BMC().Locked(), "Reeve locked the account: %+v", m.BMC().Counts())
	m.login = object{}
	m.reconnect()
}

func passwordIsChanged(m *subject, fault sim.FaultInfo) {
	m.Inject(fault.Fault)
	m.submit()
	m.awaitProblem("change")
	m.BMC().SetPassword("a-changed-password")
	m.login = object{"password": "a-changed-password"}
	m.reconnect()
}

func outlastsAnOutage(m *subject, fault sim.FaultInfo) {
	m.register()
	m.create(sim.Script{}, nil)
	m.Inject(fault.Fault)
	m.awaitProblem("bmc")
	m.Clear(fault.Fault)
	m.awaitInstalled(1)
}

func hardwareIsAccepted(m *subject, fault sim.FaultInfo) {
	m.register()
	m.Inject(fault.Fault)
	m.call(http.MethodPatch, m.hostPath(), object{"desiredPowerState": "off"})
	m.awaitProblem("serial")
	m.awaitReadings(2)
	m.expect(len(m.BMC().Writes()) == 0, "the wrong machine was written to")
	m.cli("host", "accept-hardware", m.Name())
	m.await("the desired power state", func() bool { return m.Status().Power == sim.Off })
	m.provision(1)
}

func (m *subject) awaitFailure(cause, reason string) {
	m.t.Helper()
	failure := m.awaitState("Failed").Failure
	m.expect(failure.Cause == cause && (reason == "" || failure.Reason == reason), "failed with %+v, want %s %s", failure,
		cause, reason)
}

func updateIsAskedAgain(m *subject, fault sim.FaultInfo) {
	m.register()
	m.Inject(fault.Fault)
	m.askForUpdate(dpuWorkflow)
	m.awaitFailure("ReprovisioningFailed", "")
	m.expect(len(m.BMC().PowerLog()) == 0, "the power changed around a failed update")
	m.update(dpuWorkflow)
}

func updateTimesOut(m *subject, fault sim.FaultInfo) {
	m.register()
	m.Inject(fault.Fault)
	m.askForUpdate(dpuWorkflow)
	m.awaitFailure("ReprovisioningFailed", "deadline")
	m.expect(len(m.BMC().PowerLog()) == 0, "the power changed while firmware was being written")
	status := m.status(http.MethodPost, m.hostPath()+"/reset-bmc", object{})
	m.expect(status == http.StatusConflict, "reset-bmc on a failed host whose flash still runs got %d", status)
	// The task ends with the DPU's power, which only somebody at the rack will cut.
	m.PressPowerButton()
	m.await("the host to be off", func() bool { return m.Status().Power == sim.Off })
	m.update(dpuWorkflow)
}

func biosThatDoesNotBootFails(m *subject, fault sim.FaultInfo) {
	m.through(fault, func() {
		m.askForUpdate(hostWorkflow)
		m.awaitFailure("ReprovisioningFailed", "")
	})
	m.expectUpdated(hostWorkflow)
	message := m.host().Failure.Message
	m.expect(strings.Contains(message, "firmware setup"), "the failure says %q", message)
}

func isInstalledAgain(m *subject, fault sim.FaultInfo) {
	m.through(fault, func() {
		m.create(sim.Script{}, nil)
		m.await("the fault to strike", func() bool { return !m.BMC().Pending(fault.Fault) })
	})
	m.awaitReadings(3)
	m.expect(m.instanceView().Status == "Provisioning", "the instance did not wait for its evidence")
	m.call(http.MethodPatch, m.instancePath(), object{"rebootWithCustomIpxe": true})
	m.awaitInstalled(1)
}

func eraseIsRepeated(m *subject, fault sim.FaultInfo) {
	m.through(fault, func() {
		m.provision(1)
		m.call(http.MethodDelete, m.instancePath(), nil)
		m.awaitFailure("ReleaseFailed", "")
	})
	m.expect(!m.Disk().Blank, "the erase did not fail")
	m.call(http.MethodPost, m.hostPath()+"/recover", nil)
	m.awaitState("Ready")
	m.expect(m.Disk().Blank, "the host is back in the pool with data on its drives")
}
