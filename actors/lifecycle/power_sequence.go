package lifecycle

import (
	"cmp"
	"fmt"
	"time"
)

// Sequence is the stored progress of switching a host off, on, or both. Every holder uses it.
// Each step ends on a fresh reading, never on what was sent.
type Sequence struct {
	Step sequenceStep `json:"step,omitzero"`
	// ThenOn goes on from Off to a boot, from the device that Boot names, if it names one.
	ThenOn bool   `json:"thenOn,omitzero"`
	Boot   Action `json:"boot,omitzero"`

	Graceful      bool      `json:"graceful,omitzero"`
	GracefulSince time.Time `json:"gracefulSince,omitzero"`
	GracefulSent  bool      `json:"gracefulSent,omitzero"`
	// GracefulRepeated is set once a shutdown whose task failed has been asked for again.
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
	// Sent is the last write made in this state, and Fault what the BMC had against it.
	Sent  OperationID `json:"sent,omitzero"`
	Fault string      `json:"fault,omitzero"`
	// GivenUp is a command that is not worth another try.
	GivenUp Action `json:"givenUp,omitzero"`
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

func switchOff(graceful bool) Sequence { return Sequence{Step: stepOff, Graceful: graceful} }
func switchOn(boot Action) Sequence    { return Sequence{Step: stepBoot, Boot: boot} }
func warmRestart(boot Action) Sequence { return Sequence{Step: stepWarmBoot, Boot: boot} }

func restart(boot Action, graceful bool) Sequence {
	return Sequence{Step: stepOff, ThenOn: true, Boot: boot, Graceful: graceful}
}

func (s *Sequence) running() bool { return s.Step != "" }

func (s *Sequence) goTo(step sequenceStep) { s.Step, s.Tries, s.Fault = step, 0, "" }

// repeatBootDevice goes back to the override, if the boot that it is for has not begun.
func (s *Sequence) repeatBootDevice() {
	if back, ok := map[sequenceStep]sequenceStep{stepOn: stepBoot, stepWarm: stepWarmBoot}[s.Step]; ok && s.Tries == 0 {
		s.goTo(back)
	}
}

// impasse is why a sequence cannot go on.
type impasse struct {
	reason          Reason
	message, detail string
}

func (i *impasse) full() string { return withDetail(i.message, i.detail) }

func (s *Sequence) notCarriedOut(action Action) *impasse {
	return &impasse{ReasonBMC, fmt.Sprintf("the host's BMC did not carry out the command %q", action),
		cmp.Or(s.Fault, "it accepted the command, and nothing happened")}
}

// runSequence takes the sequence as far as this turn's reading allows.
func (t *turn) runSequence() (done bool, stuck *impasse) {
	sequence := &t.Work.Sequence
	if t.refusesForGood(HostTarget) {
		return false, &impasse{ReasonBMC, "the host's BMC cannot be used", t.Trouble.BMC}
	}
	if sequence.GivenUp != "" {
		return false, sequence.notCarriedOut(sequence.GivenUp)
	}
	if sequence.Step != stepOff && t.seen != nil && t.Flight.ID == 0 && t.hangsInShutdown() {
		// Somebody else's shutdown has to end before the host can start.
		sequence.ThenOn, sequence.Graceful, sequence.UnsettledSince = true, false, t.Live.SeenSince
		sequence.goTo(stepOff)
	}
	for sequence.Step != stepDone {
		step := sequence.Step
		switch step {
		case stepOff:
			stuck = t.stepOff()
		case stepBoot:
			stuck = t.stepBootDevice(stepOn)
		case stepOn:
			stuck = t.stepOn()
		case stepDPUs:
			stuck = t.stepDPUs()
		case stepWarmBoot:
			stuck = t.stepBootDevice(stepWarm)
		case stepWarm:
			stuck = t.stepWarm()
		case stepWarmOn:
			if t.sees(On, "the host to be On after its warm restart") {
				sequence.goTo(stepDone)
			}
		}
		if stuck != nil || sequence.Step == step {
			return false, stuck
		}
	}
	*sequence = Sequence{}
	return true, nil
}

// sees says whether a fresh reading shows the power state, with nothing in flight against it.
func (t *turn) sees(power PowerState, what string) bool {
	seen := t.look(t.need)
	if seen != nil && seen.power() == power && !t.Flight.mayUndo(power) {
		return true
	}
	t.wait(time.Time{}, what, "go on with the next step")
	return false
}

// try sends a step's command if it may go, within the step's budget.
func (t *turn) try(action Action) *impasse {
	sequence := &t.Work.Sequence
	if !t.mayWrite(action) {
		return nil
	}
	if sequence.Tries+sequence.Spent >= t.env.PowerMaxAttempts {
		return sequence.notCarriedOut(action)
	}
	sequence.Tries++
	t.send(HostTarget, action)
	return nil
}

func (t *turn) stepOff() *impasse {
	sequence := &t.Work.Sequence
	if t.sees(Off, "the host to be seen Off") {
		sequence.goTo(stepDone)
		if sequence.ThenOn {
			sequence.goTo(stepBoot)
		}
		return nil
	}
	graceEnds := sequence.GracefulSince.Add(t.env.GracefulShutdownTimeout)
	inGrace := sequence.Graceful && (sequence.GracefulSince.IsZero() || t.now.Before(graceEnds))
	if inGrace && sequence.GracefulSent {
		t.wait(graceEnds, "the OS to shut down", "force the host off")
		return nil
	}
	unsettled := t.isUnsettled()
	if unsettled && !sequence.GracefulSent {
		// Somebody else's shutdown gets the time that Reeve's own would.
		if forceAt := sequence.UnsettledSince.Add(t.env.GracefulShutdownTimeout); t.now.Before(forceAt) {
			t.wait(forceAt, "the host to settle at On or Off", "force it off")
			return nil
		}
	}
	if t.seen == nil || t.seen.power() == Off {
		return nil
	}
	if !inGrace || unsettled {
		return t.try(ForceOff)
	}
	if t.send(HostTarget, GracefulOff) {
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
	since := &t.Work.Sequence.UnsettledSince
	if t.seen != nil {
		*since = t.sinceWhile(t.seen.power() == PowerUnknown, *since)
	}
	return !since.IsZero()
}

func (t *turn) stepBootDevice(next sequenceStep) *impasse {
	sequence := &t.Work.Sequence
	if sequence.Boot == "" || t.Hardware.Of(HostTarget).NoBootOverride {
		sequence.goTo(next)
		return nil
	}
	t.look(Query{})
	t.wait(time.Time{}, "the BMC to take the boot override", "boot the host")
	return t.try(sequence.Boot)
}

func (t *turn) stepOn() *impasse {
	sequence := &t.Work.Sequence
	// DPUs that are down with the host may be up again by the time that it reads On.
	t.need = Query{DPUs: len(t.Spec.DPUs) > 0 && sequence.Tries == 0 && !sequence.DPUWasDown}
	seen := t.look(t.need)
	if seen != nil && t.need.DPUs && !t.dpusReady(seen) {
		sequence.DPUWasDown = true
	}
	if t.sees(On, "the host to be seen On") {
		sequence.goTo(stepDPUs)
		return nil
	}
	if seen != nil && seen.power() == Off {
		return t.try(PowerOn)
	}
	return nil
}

func (t *turn) stepWarm() *impasse {
	sequence := &t.Work.Sequence
	if t.sees(On, "the host to be On for its warm restart") {
		if sequence.Tries > 0 && sequence.Boot != "" {
			// A restart whose answer was lost may have used up the one-time boot override.
			sequence.Spent += sequence.Tries
			sequence.goTo(stepWarmBoot)
			return nil
		}
		return t.try(WarmRestart)
	}
	if t.seen != nil && t.seen.power() == Off && t.Flight.ID == 0 {
		sequence.Spent++
		sequence.goTo(stepBoot)
	}
	return nil
}

func (t *turn) sequenceAnswered(action Action, fault *Fault) {
	sequence := &t.Work.Sequence
	unsupported := fault != nil && fault.Kind == Unsupported
	switch {
	case action == GracefulOff:
		sequence.GracefulSent = !fault.harmless()
		sequence.Graceful = fault == nil || fault.Kind == Temporary
	case fault.harmless():
		sequence.Tries--
	case action.setsBootDevice() && (fault == nil || unsupported):
		// Without an override the host's own boot order decides, and the boot timeout tells.
		sequence.goTo(map[sequenceStep]sequenceStep{stepBoot: stepOn, stepWarmBoot: stepWarm}[sequence.Step])
	case action == WarmRestart && fault == nil:
		sequence.goTo(stepWarmOn)
	case action == WarmRestart && unsupported:
		*sequence = Sequence{Step: stepOff, ThenOn: true, Boot: sequence.Boot, NoWarmRestart: true}
	case fault.lasting():
		sequence.GivenUp = action
	}
}
