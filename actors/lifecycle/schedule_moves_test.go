package lifecycle_test

import (
	"fmt"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func (s *schedule) move() {
	if s.paused && s.chance(50) {
		s.setPaused(false)
	}
	if s.referee.locked && s.chance(40) {
		s.send(Unlock{})
	}
	roll := s.random.IntN(100)
	switch {
	case s.stored.Tasks != nil && (atRest(s.stored.State) || s.referee.locked) && s.chance(30):
		s.send(ForgetTasks{})
	case s.stored.State == AssignedRescue && s.chance(20):
		s.send(Unrescue{InstanceID: s.stored.Instance.ID})
	case s.stored.State == AssignedWaitingForProvisioningComplete && s.chance(5):
		s.rebootInShortPause()
	case roll < 30 && atRest(s.stored.State) || roll < 8:
		s.beginWork()
	case roll < 34:
		s.passwordRequest()
	case roll < 47:
		s.tenantRequest()
	case roll < 61:
		s.operatorRequest()
	case roll < 69:
		s.operatorStop()
	case roll < 73:
		s.changeRegistration()
	case roll < 79:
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
	if s.dpus > 0 && s.chance(60) {
		kind = UpdateDPUs
	}
	return pick(s, update, update, baselineUpdate)(kind, pick(s, "1", "2", "2", "3", badFirmware))
}

// beginWork asks for something that starts a workflow on a resting host.
func (s *schedule) beginWork() {
	id, tenant := s.stored.Instance.ID, pick(s, "a", "a", "b")
	switch roll := s.random.IntN(10); {
	case id != "" && roll < 4:
		s.send(Delete{InstanceID: id})
	case id != "" && roll < 6:
		s.send(Rescue{InstanceID: id, Script: pick(s, "", rescueScript)})
	case id != "":
		s.send(Reprovision{Update: s.anUpdate()})
		if s.chance(30) {
			s.send(ChangeInstance{InstanceID: id, DesiredPower: spec.Some(spec.DesiredOff)})
			s.pass(s.upTo(s.PowerSettleTimeout))
		}
		s.send(ChangeInstance{InstanceID: id, Reboot: true, ApplyUpdates: s.chance(85), Reinstall: s.chance(40)})
	case s.stored.State == Failed && roll < 6:
		s.send(pick[Message](s, Recover{}, Recover{}, AcceptHardware{}, CancelRelease{}, Inspect{}))
	case roll < 2:
		s.send(pick[Message](s, Reprovision{Update: s.anUpdate()}, Reprovision{Update: s.anUpdate()}, Inspect{}))
	case roll < 3:
		granted := baselineUpdate(s.anUpdate().Kind, "2")
		granted.Canary = s.chance(50)
		_ = s.reserve(pick[Reservation](s, Adopt{Tenant: tenant, Name: "web"}, GrantSlot{Update: granted}))
	default:
		wanted := &InstanceSpec{
			Script:     pick(s, tenantScript, callingScript),
			Completion: pick(s, "", CompletionQuiet, CompletionPhoneHome, CompletionPhoneHome, CompletionNone),
		}
		wanted.AlwaysPXE = wanted.Completion != CompletionQuiet && s.chance(15)
		if !wanted.AlwaysPXE && s.chance(35) {
			wanted.Script, wanted.Image = "", debian
		}
		_ = s.reserve(Allocate{Tenant: tenant, Name: "web", Spec: wanted, NamedByOperator: s.chance(30)})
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
	switch s.random.IntN(9) {
	case 7:
		s.send(pick[Message](s, Rescue{InstanceID: id}, Unrescue{InstanceID: id}))
	case 8:
		s.send(ChangeInstance{InstanceID: id, Image: spec.Some(pick(s, debian, fedora, nil)), Reinstall: s.chance(50)})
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
	switch s.random.IntN(16) {
	case 15:
		s.send(pick[Message](s, Erase{}, Erase{Method: EraseRedfish}, Erase{Method: EraseScript}, Erase{Method: EraseAgent}))
	case 14:
		s.send(pick[Message](s, AcceptHardware{}, AcceptCertificate{}))
	case 13:
		s.send(CancelRelease{})
		_ = s.reserve(Adopt{Tenant: pick(s, "a", "b"), Name: "web"})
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
		_ = s.reserve(Configure{spec.HostFields{Maintenance: spec.Some(s.chance(40))}})
		s.typePassword()
	case 9:
		s.send(pick[Message](s, SetOverride{Script: overrideScript, Once: s.chance(50)}, ClearOverride{}))
	case 10:
		s.send(MarkClean{})
	default:
		Explain(s.stored, s.env())
		s.send(AttachConsole{InstanceID: s.stored.Instance.ID})
		if s.chance(40) {
			s.send(Remove{Force: s.chance(60)})
		}
	}
}

func (s *schedule) passwordRequest() {
	next := spec.Secret(fmt.Sprint("password-", s.turns))
	switch s.random.IntN(5) {
	case 0:
		_ = s.shareRotation(next, s.upTo(s.StepTimeout), pick(s, SenderHasChanged, SenderHasNoSuccess, SenderIsGone))
	case 1:
		s.typePassword()
	default:
		_ = s.rotate(spec.Optional[spec.Secret]{Set: s.chance(50), Value: next})
	}
}

// typePassword is an old inventory, or an operator's slip.
func (s *schedule) typePassword() {
	typed := spec.EndpointFields{Password: spec.Some(pick(s, firstPassword, firstPassword, "mistyped"))}
	_ = s.reserve(Configure{spec.HostFields{BMC: typed}})
}

func (s *schedule) operatorStop() {
	switch s.random.IntN(6) {
	case 0, 1, 2:
		off := spec.Optional[bool]{Set: s.chance(80), Value: s.chance(80)}
		s.send(Lock{Reason: "smoke", Off: off, Graceful: off.Set && off.Value && s.chance(25)})
	case 3:
		s.send(pick(s, WithdrawUpdates{}, WithdrawUpdates{Baseline: "base"}))
	default:
		s.standing = pick(s, BaselineRolling, BaselinePaused, BaselineHalted, BaselineWithdrawn)
		s.note("the baseline is " + string(s.standing))
	}
}

// changeRegistration may make the host's MACs, boot addresses or DPUs differ from the machine's.
func (s *schedule) changeRegistration() {
	var fields spec.HostFields
	switch s.random.IntN(3) {
	case 0:
		const spare = "02:00:00:00:00:02"
		fields.MACs = spec.Some(pick(s, []string{machineMAC}, []string{machineMAC, spare}, []string{spare}))
	case 1:
		fields.BootAddresses = spec.Some([]string{pick(s, machineAddress, machineAddress.Next()).String()})
	default:
		fields.DPUs = dpuFields(s.random.IntN(s.dpus + 1))
	}
	s.send(Configure{fields})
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

// rebootInShortPause keeps an install from its script, which the other moves seldom do by chance.
func (s *schedule) rebootInShortPause() {
	s.setPaused(true)
	s.rebootItself()
	s.pass(s.upTo(s.BootTimeout))
	s.setPaused(false)
}

func (s *schedule) mishap() {
	switch s.random.IntN(21) {
	case 19, 20:
		pick(s, s.loseGPU, s.loseDIMM, func() { s.lostGPUs, s.lostDIMMs = 0, 0 }, func() { s.send(Refresh{}) })()
	case 15, 16:
		s.stepClock(pick(s, 20*time.Minute, 2*time.Hour, -time.Hour, time.Minute, -time.Minute))
	case 17:
		s.hiddenDrive = !s.hiddenDrive && s.referee.bothDrivesShown
	case 18:
		if s.chance(20) && !s.ipmi {
			s.certificate = "new"
			s.after(s.upTo(s.StepTimeout), func() { s.send(AcceptCertificate{}) })
		}
	case 12:
		// IPMI would not show it.
		if !s.ipmi {
			s.flashBehindReevesBack()
		}
	case 13:
		s.hangsInShutdown = s.postDone && !s.ipmi
	case 14:
		target := s.random.IntN(s.dpus + 1)
		s.bmcFaults[target] = pick(s, busy, badPassword)
		s.after(s.upTo(2*s.StepTimeout), func() { s.bmcFaults[target] = nil })
	case 0, 1, 2, 3:
		s.crash(s.outageLength())
	case 4, 5, 6:
		s.pressButton()
	case 7:
		s.rebootItself()
	case 8, 9:
		pick(s, s.pauseAsRestored, func() { s.setPaused(true) })()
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
