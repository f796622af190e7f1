package lifecycle_test

import (
	"math/rand/v2"
	"strings"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// schedule is one random life of a host: a machine, requests and faults, and then calm.
type schedule struct {
	*world
	// faultRate is the share of calls and commits that go wrong, in percent.
	faultRate int
	// usualTask is how this machine's BMCs carry out an update that goes well.
	usualTask taskKind
	// Stale ids and tokens come back in late messages.
	oldInstance string
	oldToken    spec.Secret
}

func (s *schedule) chance(percent int) bool { return s.random.IntN(100) < percent }

func (s *schedule) upTo(limit time.Duration) time.Duration {
	return time.Duration(s.random.Int64N(int64(limit)))
}

func pick[T any](s *schedule, choices ...T) T { return choices[s.random.IntN(len(choices))] }

// newSchedule keeps every wait a few readings long, so that a schedule is cheap and faults meet deadlines.
func newSchedule(seed uint64) *schedule {
	s := &schedule{world: newWorld(seed)}
	s.Settings = Settings{
		QuietWindow: time.Minute, ProvisioningDeadline: 5 * time.Minute, MaxServes: pick(s, 1, 2, 4),
		RetryDelay: 30 * time.Second, BootTimeout: pick(s, 30*time.Second, 80*time.Second),
		PowerPollInterval: time.Minute, PowerMismatchReadings: pick(s, 1, 2), PowerMaxAttempts: pick(s, 1, 3, 3),
		PowerSettleTimeout: 30 * time.Second, GracefulShutdownTimeout: pick(s, 15*time.Second, 45*time.Second),
		PowerDownWait: 30 * time.Second, StepTimeout: 4 * time.Minute,
		BMCTimeout: 10 * time.Second, BMCRetryInterval: 20 * time.Second,
		ReleaseErase: pick(s, EraseNone, EraseRedfish, EraseScript, EraseAgent), EraseScript: wipeScript,
		RescueScript: rescueScript, ReleaseHold: s.chance(10),
	}
	s.faultRate = pick(s, 0, 3, 10, 25)
	s.power, s.dpus, s.dpusKeepPower = pick(s, driver.On, driver.Off), pick(s, 0, 0, 1, 2), s.chance(30)
	s.bootsByItself, s.networkFirst, s.diskBoots = s.chance(92), s.chance(50), s.chance(70)
	s.ignoresGrace, s.showsSwitching, s.noBootOverride = s.chance(25), s.chance(50), s.chance(8)
	s.coldCyclesNeeded = pick(s, 0, 0, 0, 1, 3)
	s.continuous, s.showsProgress, s.bootRetries = s.chance(15), s.chance(50), pick(s, 0, 8)
	s.shutdownTime = pick(s, 2*switchTime, 2*switchTime, 40*time.Second, 100*time.Second)
	s.lateDrive, s.noDrives, s.drivesUnerasable = s.chance(40), s.chance(4), s.chance(4)
	s.showsMACs, s.macsAfterPOST = pick(s, nil, []spec.MAC{machineMAC}), s.chance(50)
	if s.chance(8) {
		s.showsMACs = []spec.MAC{"02:00:00:00:00:ff"}
	}
	if s.chance(3) {
		s.duplicateOf = "n2"
	}
	s.hangsUp = func() bool { return s.chance(s.faultRate / 3) }
	if s.chance(50) {
		s.usualTask = taskKind(s.random.IntN(int(taskKinds)))
	}
	s.nextInstaller = func() installer { return pick(s, installs, installer(s.random.IntN(int(installerKinds)))) }
	s.nextAgent = func() agentFate { return pick(s, agentWorks, agentFate(s.random.IntN(int(agentFates)))) }
	s.nextRead, s.nextWrite, s.nextCommit = s.readFate, s.writeFate, s.commitFate
	s.nextChange, s.factsTime = s.changeFate, pick(s, time.Second, 10*time.Second)
	s.drawIPMI(seed)
	s.drawBusyNode(seed)
	return s
}

// drawIPMI has a generator of its own, which leaves every other seed's schedule as it is.
func (s *schedule) drawIPMI(seed uint64) {
	random := rand.New(rand.NewPCG(seed, 1))
	if s.ipmi = random.IntN(100) < 15; !s.ipmi {
		return
	}
	s.expiresFlags, s.clearsFlags = random.IntN(2) == 0, random.IntN(3) == 0
	s.showsMACs, s.showsProgress = nil, false
}

// drawBusyNode has the node read as many facts as it may for a while. It too has a generator of its own.
func (s *schedule) drawBusyNode(seed uint64) {
	random := rand.New(rand.NewPCG(seed, 2))
	if random.IntN(100) >= 20 {
		return
	}
	upToTenMinutes := func() time.Duration { return time.Duration(random.Int64N(int64(10 * time.Minute))) }
	begins := upToTenMinutes()
	s.after(begins, func() { s.factsBusy = true })
	s.after(begins+upToTenMinutes(), func() { s.factsBusy = false })
}

func (s *schedule) readFate() (*driver.BMCError, time.Duration) {
	if !s.chance(s.faultRate) {
		return nil, 0
	}
	return pick(s, nil, nil, busy, badPassword), s.upTo(s.BMCTimeout)
}

func (s *schedule) writeFate(write *Write) writeFate {
	s.taskTime, s.taskEnd, s.taskKind = 0, driver.TaskDone, s.usualTask
	if !s.chance(2 * s.faultRate) {
		return writeFate{}
	}
	slow := s.upTo(s.BMCTimeout - bmcLatency)
	switch s.random.IntN(9) {
	case 0:
		return writeFate{fault: pick(s, busy, busy, refusal, unsupported, unlicensed)}
	case 1:
		return writeFate{fault: pick(s, nil, silence), ignored: true, replies: slow}
	case 2, 3:
		return writeFate{fault: silence, replies: slow, lands: s.upTo(slow + s.PowerSettleTimeout - switchTime)}
	case 4:
		s.taskTime = s.upTo(3 * s.StepTimeout / 2)
		if s.taskKind != scheduledTask {
			s.taskKind = plainTask
		}
	case 5:
		s.taskEnd = pick(s, driver.TaskFailed, driver.TaskMissing)
	case 6:
		slow = s.upTo(write.Expires.Sub(s.now()) - bmcLatency)
		return writeFate{lands: slow, replies: slow}
	case 7:
		if write.Command != driver.StartUpdate && write.Command != driver.EraseDrive {
			task := pick(s, driver.TaskDone, driver.TaskFailed, driver.TaskMissing)
			return writeFate{task: task, ignored: task == driver.TaskFailed}
		}
	}
	return writeFate{replies: slow}
}

func (s *schedule) changeFate() writeFate {
	if !s.chance(3 * s.faultRate) {
		return writeFate{}
	}
	return writeFate{
		fault: pick(s, nil, silence, silence, busy, weakPassword), ignored: s.chance(30),
		lands: s.upTo(pick(s, time.Second, s.StepTimeout)), replies: s.upTo(s.BMCTimeout),
	}
}

func (s *schedule) commitFate() (commitFate, time.Duration) {
	if !s.chance(s.faultRate / 3) {
		return committed, 0
	}
	return pick(s, commitFailed, commitUnknown), s.outageLength()
}

func (s *schedule) outageLength() time.Duration {
	return s.upTo(pick(s, time.Second, 30*time.Second, 2*EntryRetryTime))
}

func (s *schedule) run() {
	s.register()
	for range 4 + s.random.IntN(18) {
		// Half of the moves come on the heels of a commit, where the races are.
		commits := s.commits + 1 + s.random.IntN(6)
		racing := s.chance(50)
		s.runUntil(s.upTo(pick(s, time.Minute, 3*time.Minute)), func() bool { return racing && s.commits >= commits })
		if s.removed {
			s.registerAgain()
		}
		s.move()
	}
	s.comeToRest()
}

func (s *schedule) register() {
	fields := spec.HostFields{
		Maintenance: spec.Optional[bool]{Set: s.chance(90)}, UnmanagedNetwork: spec.Some(s.chance(10)),
	}
	fields.BootAddresses = spec.Some([]string{machineAddress.String()})
	if s.chance(60) {
		fields.DesiredPower = spec.Some(pick(s, spec.DesiredOn, spec.DesiredOn, spec.DesiredOff, spec.DesiredUnmanaged))
	}
	// A host without MACs is whatever machine is behind its BMC.
	fields.MACs.Set = s.chance(10) && !s.referee.bmcIsAnothers(s.world)
	s.enrol(fields)
}

// registerAgain makes a new host of a machine that has been removed, once all that it was doing has ended.
func (s *schedule) registerAgain() {
	s.pass(s.CallTimeout() + 2*s.StepTimeout)
	s.process++
	s.tasks, s.uncommitted, s.sending, s.downSince = [foreignSlot + 1]task{}, nil, 0, time.Time{}
	s.unheardStep = ClockStepped{}
	s.referee, s.hiddenDrive, s.oldToken = referee{}, false, ""
	s.overruled = true
	s.register()
}

// restLimit is the longest chain that can be under way, each link of it up to its deadline: an
// outage, a task, the queued updates with their steps, and an install or a release.
func (s *schedule) restLimit() time.Duration {
	const stepsOfAnUpdate = 12
	steps := 2 + stepsOfAnUpdate*(1+len(s.stored.Queue.List()))
	return 2*EntryRetryTime + time.Duration(steps)*s.StepTimeout + 3*s.ProvisioningDeadline
}

// comeToRest stops the faults. A lock must then hold the host off. Without it the host must settle, at its desired
// power or with a way out.
func (s *schedule) comeToRest() {
	s.faultRate, s.readFault, s.bmcFaults, s.inSetup = 0, nil, [1 + spec.MaxDPUs]*driver.BMCError{}, false
	if s.paused {
		s.setPaused(false)
	}
	host := &s.stored
	s.runUntil(s.restLimit(), func() bool { return s.removed || s.serves() })
	if s.referee.lockedOff {
		off := s.runUntil(s.restLimit(), func() bool { return s.removed || s.power == driver.Off || s.awaitsOperator() })
		promise(2, off || s.duplicateOf != "" && host.HasRaised(LockNotKept), "a lock did not switch its host off")
	}
	s.send(Unlock{})
	s.send(Unrescue{InstanceID: host.Instance.ID})
	calmSince := s.now()
	rested := s.runUntil(s.restLimit(), func() bool {
		if s.removed || host.State == Registering && s.awaitsOperator() {
			return true
		}
		if !s.serves() || !atRest(host.State) || host.PendingWrite.ID != 0 || host.StateProgress.Sequence.Step != "" ||
			host.Tasks != nil && !s.waitsForABoot() && !s.awaitsOperator() || host.BMCRestart.Targets != 0 ||
			!s.host.Live.ReadStartedAt.After(calmSince) || s.host.Live.Reading != 0 {
			return false
		}
		wrong := host.DesiredPower == spec.DesiredOn && s.power == driver.Off ||
			host.DesiredPower == spec.DesiredOff && s.power == driver.On
		excused := s.referee.rightfulHolder(host) != HolderPowerManager || host.Maintenance || host.HasRaised(PowerNotKept) ||
			s.awaitsOperator() || host.Hardware.Of(spec.HostTarget).SameAs != ""
		return !wrong || excused
	})
	promise(3, rested, "the host did not come to rest once the faults had stopped")
	if s.removed {
		return
	}
	promise(3, !host.Instance.Deleting, "a delete was left hanging")
	s.runUntil(s.restLimit(), func() bool { return host.PasswordChanges == nil || host.HasRaised(PasswordInDoubt) })
	promise(3, host.PasswordChanges == nil || host.HasRaised(PasswordInDoubt) || host.Tasks != nil,
		"the change of a password neither ends nor says why")
	if host.State == Failed {
		promise(3, host.Failure.Message != "" && len(Explain(s.host, s.env()).WaysOut) > 0,
			"a failure has no cause or no way out")
		promise(3, host.RolloutSlot().Baseline == "", "a failed host keeps a roll-out's slot")
	}
}

// awaitsOperator says that the BMC has shown a new serial or certificate, and gets no write until that is accepted.
func (s *schedule) awaitsOperator() bool {
	own := s.stored.Hardware.Of(spec.HostTarget)
	return own.NewSerial != "" || own.NewPin != ""
}

// waitsForABoot says that the host's only tasks are scheduled ones, and that it says so.
func (s *schedule) waitsForABoot() bool {
	_, writing := s.writingSince()
	return !writing && strings.Contains(s.stored.Problem(), "scheduled for a boot")
}
