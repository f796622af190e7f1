package lifecycle_test

import (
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
		ReleaseErase: pick(s, EraseNone, EraseRedfish, EraseScript), EraseScript: wipeScript, ReleaseHold: s.chance(10),
	}
	s.faultRate = pick(s, 0, 3, 10, 25)
	s.power, s.dpus, s.dpusKeepPower = pick(s, driver.On, driver.Off), pick(s, 0, 0, 1, 2), s.chance(30)
	s.bootsByItself, s.networkFirst, s.diskBoots = s.chance(92), s.chance(50), s.chance(70)
	s.ignoresGrace, s.showsSwitching, s.noBootOverride = s.chance(25), s.chance(50), s.chance(8)
	s.coldCyclesNeeded = pick(s, 0, 0, 0, 1, 3)
	s.continuous = s.chance(15)
	if s.chance(50) {
		s.usualTask = taskKind(s.random.IntN(int(taskKinds)))
	}
	s.nextInstaller = func() installer { return pick(s, installs, installer(s.random.IntN(int(installerKinds)))) }
	s.nextRead, s.nextWrite, s.nextCommit = s.readFate, s.writeFate, s.commitFate
	return s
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

func (s *schedule) commitFate() (commitFate, time.Duration) {
	if !s.chance(s.faultRate / 3) {
		return committed, 0
	}
	return pick(s, commitFailed, commitUnknown), s.outageLength()
}

func (s *schedule) outageLength() time.Duration {
	return s.upTo(pick(s, time.Second, 30*time.Second, 2*EntryPatience))
}

func (s *schedule) run() {
	fields := spec.HostFields{
		Maintenance: spec.Optional[bool]{Set: s.chance(90)}, UnmanagedNetwork: spec.Some(s.chance(10)),
	}
	fields.BootAddresses = spec.Some([]string{machineAddress.String()})
	if s.chance(60) {
		fields.DesiredPower = spec.Some(pick(s, spec.DesiredOn, spec.DesiredOn, spec.DesiredOff, spec.DesiredUnmanaged))
	}
	s.enrol(fields)
	for range 4 + s.random.IntN(14) {
		// Half of the moves come on the heels of a commit, where the races are.
		commits := s.commits + 1 + s.random.IntN(6)
		racing := s.chance(50)
		s.runUntil(s.upTo(pick(s, time.Minute, 3*time.Minute)), func() bool { return racing && s.commits >= commits })
		if s.removed {
			return
		}
		s.move()
	}
	s.comeToRest()
}

func (s *schedule) move() {
	if s.paused && s.chance(50) {
		s.setPaused(false)
	}
	roll := s.random.IntN(100)
	switch {
	case roll < 30 && atRest(s.stored.State) || roll < 8:
		s.beginWork()
	case roll < 50:
		s.tenantRequest()
	case roll < 72:
		s.operatorRequest()
	case roll < 80:
		s.strayMessage()
	default:
		s.mishap()
	}
	if s.stored.HasInstance() && s.chance(30) {
		s.oldInstance, s.oldToken = s.stored.Instance.ID, bootToken(s.stored)
	}
}

func (s *schedule) send(message Message) { _, _ = s.deliver(message) }

func (s *schedule) anUpdate() *Update {
	kind := UpdateHost
	if s.dpus > 0 && s.chance(70) {
		kind = UpdateDPUs
	}
	return pick(s, update, update, baselineUpdate)(kind, pick(s, "1", "2", "2", "3"))
}

// beginWork asks for something that starts a workflow on a resting host.
func (s *schedule) beginWork() {
	id, tenant := s.stored.Instance.ID, pick(s, "a", "a", "b")
	switch roll := s.random.IntN(10); {
	case id != "" && roll < 4:
		s.send(Delete{InstanceID: id})
	case id != "":
		s.send(Reprovision{Update: s.anUpdate()})
		s.send(ChangeInstance{InstanceID: id, ApplyUpdates: true, Reinstall: s.chance(40)})
	case roll < 2:
		s.send(Reprovision{Update: s.anUpdate()})
	case roll < 3:
		_ = s.reserve(pick[Reservation](s, Adopt{Tenant: tenant, Name: "web"}, GrantSlot{
			Update: baselineUpdate(s.anUpdate().Kind, "2"),
		}))
	default:
		wanted := &InstanceSpec{
			Script:     pick(s, tenantScript, callingScript),
			Completion: pick(s, "", CompletionQuiet, CompletionPhoneHome, CompletionPhoneHome, CompletionNone),
		}
		wanted.AlwaysPXE = wanted.Completion != CompletionQuiet && s.chance(15)
		_ = s.reserve(Allocate{Tenant: tenant, Name: "web", Spec: wanted})
	}
}

func (s *schedule) tenantRequest() {
	id := s.stored.Instance.ID
	if id == "" && s.chance(80) {
		s.beginWork()
		return
	}
	if s.chance(10) {
		id = s.oldInstance
	}
	switch s.random.IntN(7) {
	case 0, 1:
		s.send(Delete{InstanceID: id})
	case 2:
		s.send(Accept{InstanceID: id})
	case 3:
		s.send(ChangeInstance{InstanceID: id, Script: spec.Some(pick(s, tenantScript, tenantScript, "")),
			Completion:   spec.Some(pick(s, CompletionQuiet, CompletionPhoneHome, CompletionNone)),
			DesiredPower: spec.Optional[spec.DesiredPower]{Set: s.chance(50), Value: pick(s, spec.DesiredOn, spec.DesiredOff)}})
	default:
		s.send(ChangeInstance{InstanceID: id, Reboot: true, Reinstall: s.chance(50), ApplyUpdates: s.chance(40)})
	}
}

func (s *schedule) operatorRequest() {
	switch s.random.IntN(13) {
	case 12:
		s.send(pick[Message](s, Refresh{}, ResetBMC{}, ResetBMC{}, ResetBMC{DPU: "dpu0"}))
	case 0, 1:
		s.send(Reprovision{Update: s.anUpdate()})
	case 2:
		s.send(Abort{})
	case 3, 4:
		s.send(Recover{})
	case 5:
		s.send(PowerCycle{})
	case 6, 7:
		s.send(Configure{
			spec.HostFields{
				DesiredPower: spec.Some(pick(s, spec.DesiredOn, spec.DesiredOn, spec.DesiredOff, spec.DesiredUnmanaged)),
			},
		})
	case 8:
		_ = s.reserve(Configure{
			spec.HostFields{
				Maintenance: spec.Some(s.chance(40)), BMC: spec.EndpointFields{
					Password: spec.Some(pick[spec.Secret](s, "", "new")),
				},
			},
		})
	case 9:
		s.send(pick[Message](s, SetOverride{Script: overrideScript, Once: s.chance(50)}, ClearOverride{}))
	case 10:
		s.send(pick[Message](s, MarkClean{}, WithdrawUpdates{}, WithdrawUpdates{Baseline: "base"}, AcceptHardware{},
			AcceptCertificate{}))
	default:
		Explain(s.stored, s.env())
		if s.chance(10) {
			s.send(Remove{Force: s.chance(20)})
		}
	}
}

// strayMessage is one that comes late, twice, or from the wrong place.
func (s *schedule) strayMessage() {
	switch s.random.IntN(5) {
	case 0:
		s.send(pick[Message](s, BootRequest{Source: strangerAddress}, BootRequest{Source: machineAddress, Peek: true},
			Tick{}))
	case 1:
		s.send(pick[Message](s, Written{ID: 2}, Observed{
			Read: Read{ID: 2}, BMCs: []BMCReading{{Reading: driver.Reading{Power: driver.On}}},
		}))
	case 2:
		// A request that Reeve was too busy to take.
		s.referee.machineAsked(s.world)
		s.refusedAt = s.now()
	default:
		// Only a machine that got the script knows the current token, and only a finished wipe says that it is.
		what := pick(s, SignalPhoneHome, SignalInstalled, SignalFailed)
		if token := s.oldToken; token != s.referee.attempt.token || s.referee.attempt.scripts > 0 {
			s.send(Signal{What: what, Token: token, Source: machineAddress})
		}
	}
}

func (s *schedule) mishap() {
	switch s.random.IntN(15) {
	case 12:
		s.flashBehindReevesBack()
	case 13:
		s.hangsInShutdown = s.power == driver.On
	case 14:
		s.dpuFaults[1] = pick(s, busy, badPassword)
		s.after(s.upTo(2*s.StepTimeout), func() { s.dpuFaults[1] = nil })
	case 0, 1, 2, 3:
		s.crash(s.outageLength())
	case 4, 5, 6:
		s.pressButton()
	case 7:
		s.rebootItself()
	case 8, 9:
		s.setPaused(true)
	case 10:
		s.readFault = pick(s, busy, badPassword)
		s.after(s.upTo(2*s.StepTimeout), func() { s.readFault = nil })
	default:
		if s.chance(50) {
			s.inSetup = !s.inSetup
		} else {
			s.serial = pick(s, "", "other")
		}
	}
}

// restLimit is the longest chain that can be under way, each link of it up to its deadline: an
// outage, a task, the queued updates with their steps, and an install or a release.
func (s *schedule) restLimit() time.Duration {
	const stepsOfAnUpdate = 12
	steps := 2 + stepsOfAnUpdate*(1+len(s.stored.Queue.List()))
	return 2*EntryPatience + time.Duration(steps)*s.StepTimeout + 3*s.ProvisioningDeadline
}

// comeToRest stops the faults. The host must then settle, at its desired power or with a way out.
func (s *schedule) comeToRest() {
	s.faultRate, s.readFault, s.dpuFaults[1], s.inSetup = 0, nil, nil, false
	if s.paused {
		s.setPaused(false)
	}
	host, calmSince := &s.stored, s.now()
	rested := s.runUntil(s.restLimit(), func() bool {
		// A machine that was swapped before it was taken in waits for an operator, for the day that a registration has.
		if s.removed || host.State == Registering && host.Hardware.Of(spec.HostTarget).NewSerial != "" {
			return true
		}
		if !s.serves() || !atRest(host.State) || host.PendingWrite.ID != 0 || host.StateProgress.Sequence.Step != "" ||
			host.Tasks != nil && !s.waitsForABoot() || host.BMCRestart.Targets != 0 ||
			!s.host.Live.ReadStartedAt.After(calmSince) || s.host.Live.Reading != 0 {
			return false
		}
		wrong := host.DesiredPower == spec.DesiredOn && s.power == driver.Off ||
			host.DesiredPower == spec.DesiredOff && s.power == driver.On
		excused := rightfulHolder(host) != HolderPowerManager || host.Maintenance || host.HasRaised(PowerNotKept) ||
			host.Hardware.Of(spec.HostTarget).NewSerial != ""
		return !wrong || excused
	})
	promise(3, rested, "the host did not come to rest once the faults had stopped")
	if s.removed {
		return
	}
	promise(3, !host.Instance.Deleting, "a delete was left hanging")
	if host.State == Failed {
		promise(3, host.Failure.Message != "" && len(Explain(s.host, s.env()).WaysOut) > 0,
			"a failure has no cause or no way out")
	}
}

// waitsForABoot says that the host's only tasks are scheduled ones, and that it says so.
func (s *schedule) waitsForABoot() bool {
	_, writing := s.writingSince()
	return !writing && strings.Contains(s.stored.Problem(), "scheduled for a boot")
}
