package lifecycle

import (
	"cmp"
	"fmt"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// PowerSequence is the stored progress of switching a host off, on, or both. Every holder uses it.
// Each step ends on a fresh reading, never on what was sent.
type PowerSequence struct {
	Step sequenceStep `json:"step,omitzero"`
	// ThenOn goes on from Off to a boot, from the device that Boot names, if it names one.
	ThenOn bool           `json:"thenOn,omitzero"`
	Boot   driver.Command `json:"boot,omitzero"`

	Graceful      bool      `json:"graceful,omitzero"`
	GracefulSince time.Time `json:"gracefulSince,omitzero"`
	GracefulSent  bool      `json:"gracefulSent,omitzero"`
	// GracefulRepeated is set once a shutdown whose task failed, or whose datagram may be lost, has been asked for again.
	GracefulRepeated bool `json:"gracefulRepeated,omitzero"`
	// UnsettledSince is when the host, which is to be switched off, began to read neither On nor Off.
	UnsettledSince time.Time `json:"unsettledSince,omitzero"`

	DPUsSince  time.Time `json:"dpusSince,omitzero"`
	DPUWasDown bool      `json:"dpuWasDown,omitzero"`
	// NoWarmRestart ends the sequence as soon as the DPUs are up.
	NoWarmRestart bool `json:"noWarmRestart,omitzero"`

	// Tries counts this step's commands, and Spent the tries that earlier sequences have used up.
	Tries int `json:"tries,omitzero"`
	Spent int `json:"spent,omitzero"`
	// Sent is the last write made in this state, and LastError the BMC's error for it.
	Sent      OperationID `json:"sent,omitzero"`
	LastError string      `json:"fault,omitzero"`
	// GivenUp is a command that is not worth another try.
	GivenUp driver.Command `json:"givenUp,omitzero"`
}

type sequenceStep string

const (
	stepOff      sequenceStep = "off"
	stepBoot     sequenceStep = "boot-device"
	stepOn       sequenceStep = "on"
	stepDPUs     sequenceStep = "dpus"
	stepWarmBoot sequenceStep = "warm-boot-device"
	stepWarm     sequenceStep = "warm-restart"
	stepWarmOn   sequenceStep = "warm-on"
	stepDone     sequenceStep = "done"
)

func switchOff(graceful bool) PowerSequence      { return PowerSequence{Step: stepOff, Graceful: graceful} }
func switchOn(boot driver.Command) PowerSequence { return PowerSequence{Step: stepBoot, Boot: boot} }
func warmRestart(boot driver.Command) PowerSequence {
	return PowerSequence{Step: stepWarmBoot, Boot: boot}
}

func restart(boot driver.Command, graceful bool) PowerSequence {
	return PowerSequence{Step: stepOff, ThenOn: true, Boot: boot, Graceful: graceful}
}

func (s *PowerSequence) running() bool { return s.Step != "" }

func (s *PowerSequence) goTo(step sequenceStep) { s.Step, s.Tries, s.LastError = step, 0, "" }

// repeatBootDevice goes back to the override, if the boot that it is for has not begun.
func (s *PowerSequence) repeatBootDevice() {
	if back, ok := map[sequenceStep]sequenceStep{stepOn: stepBoot, stepWarm: stepWarmBoot}[s.Step]; ok && s.Tries == 0 {
		s.goTo(back)
	}
}

// stepError is why a sequence cannot go on.
type stepError struct {
	reason          Reason
	message, detail string
}

func (e *stepError) full() string { return withDetail(e.message, e.detail) }

func (e *stepError) fail() decision { return fail(e.reason, e.message, e.detail) }

func (s *PowerSequence) notCarriedOut(command driver.Command) *stepError {
	return &stepError{ReasonBMC, fmt.Sprintf("the host's BMC did not carry out the command %q", command),
		cmp.Or(s.LastError, "it accepted the command, and nothing happened")}
}

// runSequence takes the sequence as far as this turn's reading allows.
func (t *turn) runSequence() (done bool, stepErr *stepError) {
	sequence := &t.StateProgress.Sequence
	if t.keepsRefusing(spec.HostTarget) {
		return false, &stepError{ReasonBMC, "the host's BMC cannot be used", t.hostBMCError()}
	}
	if sequence.GivenUp != "" {
		return false, sequence.notCarriedOut(sequence.GivenUp)
	}
	if sequence.Step != stepOff && t.seen != nil && t.PendingWrite.ID == 0 && t.hangsInShutdown() {
		// Somebody else's shutdown has to end before the host can start.
		sequence.ThenOn, sequence.Graceful, sequence.UnsettledSince = true, false, t.Live.SeenSince
		sequence.goTo(stepOff)
	}
	if sequence.Step != stepOff && t.seen != nil && t.shutdownIsPending() && t.Holder() != HolderPowerManager {
		sequence.ThenOn = true
		t.finishShutdown()
	}
	for sequence.Step != stepDone {
		step := sequence.Step
		switch step {
		case stepOff:
			stepErr = t.stepOff()
		case stepBoot:
			stepErr = t.stepBootDevice(stepOn)
		case stepOn:
			stepErr = t.stepOn()
		case stepDPUs:
			stepErr = t.stepDPUs()
		case stepWarmBoot:
			stepErr = t.stepBootDevice(stepWarm)
		case stepWarm:
			stepErr = t.stepWarm()
		case stepWarmOn:
			if t.awaitPower(driver.On, "the host to be On after its warm restart") {
				sequence.goTo(stepDone)
			}
		case stepDone:
		}
		if stepErr != nil || sequence.Step == step {
			return false, stepErr
		}
	}
	*sequence = PowerSequence{}
	return true, nil
}

// awaitPower says whether a fresh reading shows the power state, and no pending write could undo it.
func (t *turn) awaitPower(power driver.PowerState, what string) bool {
	seen := t.requestReading(t.need)
	if seen != nil && seen.power() == power && !t.PendingWrite.mayUndo(power) {
		return true
	}
	t.wait(Wait{
		Code: WaitPowerState, Audience: Everyone,
		For:  what,
		Then: "go on with the next step",
	})
	return false
}

// try sends a step's command if it may go, within the step's budget.
func (t *turn) try(command driver.Command) *stepError {
	sequence := &t.StateProgress.Sequence
	if !t.mayWrite(command) {
		return nil
	}
	spent := sequence.Spent
	if command.SetsBootDevice() && t.speaksIPMI() && spent < t.env.PowerMaxAttempts {
		// Boot flags are set again for each try of the start, so lost starts do not count against their own tries.
		spent = 0
	}
	if sequence.Tries+spent >= t.env.PowerMaxAttempts {
		return sequence.notCarriedOut(command)
	}
	sequence.Tries++
	t.send(spec.HostTarget, command)
	return nil
}

// tryStart is try for a command that starts a boot. It goes back to the override if that may be gone.
func (t *turn) tryStart(command driver.Command, bootStep sequenceStep) *stepError {
	sequence := &t.StateProgress.Sequence
	if sequence.Tries+sequence.Spent < t.env.PowerMaxAttempts && t.bootFlagsMayBeLost() && t.mayWrite(command) {
		sequence.Spent += sequence.Tries
		sequence.goTo(bootStep)
		return nil
	}
	return t.try(command)
}

func (t *turn) stepOff() *stepError {
	sequence := &t.StateProgress.Sequence
	if t.awaitPower(driver.Off, "the host to be seen Off") {
		t.Instance.MayRunOtherSystem = false
		sequence.goTo(stepDone)
		if sequence.ThenOn {
			sequence.goTo(stepBoot)
		}
		return nil
	}
	graceEnds := sequence.GracefulSince.Add(t.env.GracefulShutdownTimeout)
	inGrace := sequence.Graceful && (sequence.GracefulSince.IsZero() || t.now.Before(graceEnds))
	if inGrace && sequence.GracefulSent {
		t.wait(Wait{
			Code: WaitShutdown, Audience: Everyone, Until: graceEnds,
			For:  "the OS to shut down",
			Then: "force the host off",
		})
		return nil
	}
	unsettled := t.isUnsettled()
	if unsettled && !sequence.GracefulSent {
		// Somebody else's shutdown gets the time that Reeve's own would.
		if forceAt := sequence.UnsettledSince.Add(t.env.GracefulShutdownTimeout); t.now.Before(forceAt) {
			t.wait(Wait{
				Code: WaitShutdown, Audience: Everyone, Until: forceAt,
				For:  "the host to settle at On or Off",
				Then: "force it off",
			})
			return nil
		}
	}
	if t.seen == nil || t.seen.power() == driver.Off {
		return nil
	}
	if !inGrace || unsettled {
		return t.try(driver.ForceOff)
	}
	if t.send(spec.HostTarget, driver.GracefulOff) {
		sequence.GracefulSent = true
		if sequence.GracefulSince.IsZero() {
			sequence.GracefulSince = t.now
		}
	}
	return nil
}

// isUnsettled says whether the host last read neither On nor Off, as it does for as long as an OS
// ignores a shutdown.
func (t *turn) isUnsettled() bool {
	since := &t.StateProgress.Sequence.UnsettledSince
	if t.seen != nil {
		*since = t.sinceWhile(t.seen.power() == driver.PowerUnknown, *since)
	}
	return !since.IsZero()
}

func (t *turn) stepBootDevice(next sequenceStep) *stepError {
	sequence := &t.StateProgress.Sequence
	if sequence.Boot == "" || t.Hardware.Of(spec.HostTarget).Lacks(driver.CanOverrideBoot) {
		sequence.goTo(next)
		return nil
	}
	t.requestReading(Query{})
	t.wait(Wait{
		Code: WaitBootOverride, Audience: Operators,
		For:  "the BMC to take the boot override",
		Then: "boot the host",
	})
	return t.try(sequence.Boot)
}

func (t *turn) stepOn() *stepError {
	sequence := &t.StateProgress.Sequence
	// DPUs that are down with the host may be up again by the time that it reads On.
	t.need = Query{DPUs: len(t.Spec.DPUs) > 0 && sequence.Tries == 0 && !sequence.DPUWasDown}
	seen := t.requestReading(t.need)
	if seen != nil && t.need.DPUs && !t.dpusReady(seen) {
		sequence.DPUWasDown = true
	}
	if t.awaitPower(driver.On, "the host to be seen On") {
		if sequence.ThenOn || sequence.Tries > 0 {
			t.clearFailedReboot()
		}
		sequence.goTo(stepDPUs)
		return nil
	}
	if seen != nil && seen.power() == driver.Off {
		return t.tryStart(driver.PowerOn, stepBoot)
	}
	return nil
}

func (t *turn) stepWarm() *stepError {
	sequence := &t.StateProgress.Sequence
	if t.awaitPower(driver.On, "the host to be On for its warm restart") {
		if sequence.Tries > 0 && sequence.Boot != "" {
			// A restart whose answer was lost may have used up the one-time boot override.
			sequence.Spent += sequence.Tries
			sequence.goTo(stepWarmBoot)
			return nil
		}
		return t.tryStart(driver.WarmRestart, stepWarmBoot)
	}
	if t.seen != nil && t.seen.power() == driver.Off && t.PendingWrite.ID == 0 {
		sequence.Spent++
		sequence.goTo(stepBoot)
	}
	return nil
}

func (t *turn) sequenceAnswered(command driver.Command, bmcErr *driver.BMCError) {
	sequence := &t.StateProgress.Sequence
	unsupported := bmcErr != nil && bmcErr.Kind == driver.Unsupported
	switch {
	case command == driver.GracefulOff:
		sequence.GracefulSent = !bmcErr.Harmless()
		sequence.Graceful = bmcErr == nil || bmcErr.Kind == driver.Temporary
		if bmcErr != nil && bmcErr.Unanswered && t.speaksIPMI() && !sequence.GracefulRepeated {
			// The OS may never have been asked, and would be forced off at the end of its time.
			sequence.GracefulSent, sequence.GracefulRepeated = false, true
		}
	case bmcErr.Harmless():
		sequence.Tries--
	case command.SetsBootDevice() && (bmcErr == nil || unsupported):
		// Without an override the host's own boot order decides. If that is wrong, the boot timeout reports it.
		t.Live.BootSetAt = t.now
		// Boot flags may not last for the two readings that a warm restart otherwise takes.
		t.Live.NeedsActivity = t.Live.NeedsActivity || sequence.Step == stepWarmBoot && t.speaksIPMI()
		sequence.goTo(map[sequenceStep]sequenceStep{stepBoot: stepOn, stepWarmBoot: stepWarm}[sequence.Step])
	case command == driver.WarmRestart && bmcErr == nil:
		sequence.goTo(stepWarmOn)
	case command == driver.WarmRestart && unsupported:
		*sequence = PowerSequence{Step: stepOff, ThenOn: true, Boot: sequence.Boot, NoWarmRestart: true}
	case bmcErr.Lasting():
		sequence.GivenUp = command
	}
}
