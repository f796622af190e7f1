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

// impasse is why a sequence cannot go on.
type impasse struct {
	reason          Reason
	message, detail string
}

// runSequence takes the sequence as far as this turn's reading allows.
func (t *turn) runSequence() (done bool, stuck *impasse) {
	sequence := &t.Work.Sequence
	if t.Live.Refusals >= t.env.PowerMaxAttempts {
		return false, &impasse{ReasonBMC, "the host's BMC cannot be used", t.Trouble.BMC}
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
		return &impasse{ReasonBMC, fmt.Sprintf("the host's BMC did not carry out the command %q", action),
			cmp.Or(sequence.Fault, "it accepted the command, and nothing happened")}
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
	// A BMC may say PoweringOff for as long as an OS ignores the shutdown.
	if t.seen == nil || t.seen.power() != On && (t.seen.power() == Off || !sequence.GracefulSent) {
		return nil
	}
	if !inGrace {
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
	case action == BootNetwork || action == BootDisk:
		// Without an override the host's own boot order decides, and the boot timeout tells.
		if fault == nil || unsupported {
			sequence.goTo(map[sequenceStep]sequenceStep{stepBoot: stepOn, stepWarmBoot: stepWarm}[sequence.Step])
		}
	case action == WarmRestart && fault == nil:
		sequence.goTo(stepWarmOn)
	case action == WarmRestart && unsupported:
		*sequence = Sequence{Step: stepOff, ThenOn: true, Boot: sequence.Boot, NoWarmRestart: true}
	}
}

// bmcTrouble is the most recent reason that a workflow has for not getting on.
func (h *Host) bmcTrouble() string {
	return cmp.Or(h.Trouble.BMC, h.Work.Sequence.Fault, h.Live.DPUFault)
}

// sequenceBudget bounds a sequence that no other deadline covers.
func (t *turn) sequenceBudget(sequence Sequence) time.Duration {
	budget := t.env.commandBudget()
	if sequence.Graceful {
		budget += t.env.GracefulShutdownTimeout
	}
	if sequence.ThenOn || sequence.Step != stepOff {
		budget += t.env.commandBudget()
		if len(t.Spec.DPUs) > 0 {
			budget += t.env.StepTimeout + t.env.commandBudget()
		}
	}
	return budget
}

// enterSequence moves to a state that is one sequence long.
func (t *turn) enterSequence(state State, sequence Sequence) {
	t.enter(state, t.sequenceBudget(sequence))
	t.Work.Sequence = sequence
}

// runInTime runs a sequence against the state's deadline.
func (t *turn) runInTime() (done bool, stuck *impasse) {
	done, stuck = t.runSequence()
	switch {
	case done || stuck != nil:
	case t.Holder() != HolderPowerManager && t.bmcStaysAway():
		stuck = &impasse{ReasonBMC, "the host's BMC does not answer", t.bmcTrouble()}
	case t.overdue():
		stuck = &impasse{ReasonDeadline, "the host's power could not be switched in time", t.bmcTrouble()}
	}
	return done, stuck
}

// bmcStaysAway spares someone who waits for a reboot or a delete the time of commands and of a
// shutdown that were never sent. A BMC that is only restarting is back well before.
func (t *turn) bmcStaysAway() bool {
	tries := t.env.PowerMaxAttempts
	away := t.now.Sub(latest(t.Live.UnreadSince, t.StateSince))
	return t.Live.ReadFaults >= tries && away >= time.Duration(tries)*t.env.PowerSettleTimeout
}
