package lifecycle

import (
	"cmp"
	"fmt"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// BMCRestart is the progress of restarting BMCs, one after another, for an operator or to activate
// their new firmware. It changes no host's power.
type BMCRestart struct {
	// Targets is the BMCs that are not back yet. The rest is about the first of them.
	Targets spec.TargetSet `json:"targets,omitzero"`
	// ByOperator takes the power token from whoever has it, until the BMC is back.
	ByOperator bool      `json:"byOperator,omitzero"`
	Since      time.Time `json:"since,omitzero"`

	Tries    int       `json:"tries,omitzero"`
	SentAt   time.Time `json:"sentAt,omitzero"`
	Accepted bool      `json:"accepted,omitzero"`
	Error    string    `json:"refusal,omitzero"`
	// Delay is why the BMC has not taken the command yet.
	Delay    string `json:"delay,omitzero"`
	WentAway bool   `json:"wentAway,omitzero"`
	// Answers counts the BMC's good readings in a row since the command.
	Answers int `json:"answers,omitzero"`
}

func (r *BMCRestart) running() bool { return r.Targets != 0 }
func (r *BMCRestart) sent() bool    { return !r.SentAt.IsZero() }

// activatingFirmware is true while a BMC restarts into a new image, which some write only then.
func (r *BMCRestart) activatingFirmware() bool { return r.sent() && !r.ByOperator }

// restartBMCs takes the restart as far as this turn's reading allows.
func (t *turn) restartBMCs() (done bool, stepErr *stepError) {
	restart := &t.BMCRestart
	target := restart.Targets.First()
	name := t.Spec.BMCName(target)
	t.requestReading(Query{DPUs: target != spec.HostTarget})
	// A BMC goes on answering for a while after the command, and a quick one may be back between two readings.
	unnoticedAt := restart.SentAt.Add(t.env.PowerSettleTimeout)
	switch {
	case restart.Error != "":
		return false, &stepError{ReasonBMC, name + " could not be restarted", restart.Error}
	case !restart.sent():
		t.wait(Wait{
			Code: WaitBMCRestart, Audience: Operators,
			For:  "the BMC to take the command to restart",
			Then: "wait for it to come back",
		})
		if t.Hardware.Of(target).NewSerial != "" {
			restart.Error = "it reports another serial, so it may be another machine's"
			return t.restartBMCs()
		}
		if (t.Lock == nil || restart.ByOperator) && t.send(target, driver.RestartBMC) {
			restart.Tries, restart.SentAt = restart.Tries+1, t.now
			// The pauses between readings begin afresh, so that its return is seen soon.
			t.Live.ReadErrors = 0
		}
	case restart.Answers < steadyReadings || t.observed == nil || !restart.WentAway && t.now.Before(unnoticedAt):
		t.wait(Wait{
			Code: WaitBMCRestart, Audience: Operators,
			For:  "the BMC to restart and answer again",
			Then: "go on",
		})
	case !restart.WentAway && !restart.Accepted:
		restart.SentAt, restart.Answers = time.Time{}, 0
		if restart.Tries >= t.env.PowerMaxAttempts {
			restart.Error = "it did not answer the command, and was not seen to restart"
		}
		return t.restartBMCs()
	default:
		message := name + " is back from its restart"
		if !restart.WentAway {
			message = name + " took the command to restart, and was not seen to go away"
		}
		t.emitForOperator(Event{Kind: EventBMCRestarted, Message: message})
		t.refresh(spec.TargetSet(0).With(target))
		*restart = BMCRestart{Targets: restart.Targets.Without(target), ByOperator: restart.ByOperator, Since: restart.Since}
		if !restart.running() {
			return true, nil
		}
		return t.restartBMCs()
	}
	return false, nil
}

func (t *turn) bmcRestartAnswered(bmcErr *driver.BMCError) {
	restart := &t.BMCRestart
	switch {
	case !restart.sent():
	case bmcErr == nil || bmcErr.Unanswered:
		restart.SentAt, restart.Accepted = t.now, bmcErr == nil
		restart.Delay = ""
	case bmcErr.Harmless():
		restart.SentAt, restart.Tries = time.Time{}, restart.Tries-1
		restart.Delay = bmcErr.Text()
	default:
		restart.SentAt, restart.Error = time.Time{}, bmcErr.Text()
	}
}

// watchBMCRestart sees the BMC go away and come back.
func (t *turn) watchBMCRestart(readings []BMCReading) {
	restart := &t.BMCRestart
	switch target := restart.Targets.First(); {
	case !restart.sent() || int(target) >= len(readings):
	case readings[target].Err != nil:
		restart.WentAway, restart.Answers = true, 0
	default:
		restart.Answers = min(restart.Answers+1, steadyReadings)
	}
}

// ResetBMC restarts the host's BMC, or that of the DPU that it names.
type ResetBMC struct{ DPU string }

// Kind names the message.
func (ResetBMC) Kind() string { return "reset-bmc" }

func (m ResetBMC) apply(t *turn) *spec.RequestError {
	if err := t.env.requireFormat(FormatConditions); err != nil {
		return err
	}
	target, found := t.Spec.TargetOf(m.DPU)
	targets := spec.TargetSet(0).With(target)
	switch {
	case !found:
		return spec.Invalid("dpu", "the host has no DPU "+spec.Quoted(m.DPU))
	case t.State.updating() || t.State == ReleasingErasingDrives:
		return wrongState("the host is " + string(t.State) +
			", which a restart of a BMC could ruin; ask again once that has ended")
	case t.writingFirmware():
		return wrongState("a BMC is still at work on a task, which its restart could ruin; ask again once it has ended" +
			unlessForgotten)
	case t.Hardware.Of(target).NewSerial != "":
		return wrongState("the BMC reports another serial, so it may be another machine's; " +
			"if it is the right one, use accept-hardware first")
	case t.BMCRestart.Targets == targets:
		return nil
	case t.BMCRestart.running():
		return wrongState("another BMC of this host is being restarted; ask again once it is back")
	}
	t.BMCRestart = BMCRestart{Targets: targets, ByOperator: true}
	t.clearCondition(BMCResetFailed)
	t.Live.NotBefore, t.Live.NeedsActivity = time.Time{}, true
	t.forgetReadings()
	t.emitForOperator(Event{Kind: EventConfigured, Message: "asked for a restart of " + t.Spec.BMCName(target)})
	return nil
}

// resetBMC runs while the operator holds the token, and then hands it back.
func (t *turn) resetBMC() decision {
	restart := &t.BMCRestart
	restart.Since = cmp.Or(restart.Since, t.now)
	t.stopClock()
	target, limit := restart.Targets.First(), t.env.commandBudget()
	done, stepErr := t.restartBMCs()
	deadline := latest(restart.Since, t.Live.ListeningSince).Add(limit)
	switch {
	case done || stepErr != nil:
	case !restart.sent() && t.writingFirmware():
		stepErr = &stepError{ReasonBMC, t.Spec.BMCName(target) + " was not restarted", t.heldUpByTask()}
	case t.now.Before(deadline):
		t.wait(Wait{
			Code: WaitDeadline, Audience: Operators, Until: deadline,
			For:  "the restart of the BMC to finish before its deadline",
			Then: "give up and say why",
		})
		return keepWaiting()
	default:
		stepErr = &stepError{ReasonDeadline,
			fmt.Sprintf("the restart of %s did not finish within %s", t.Spec.BMCName(target), limit),
			cmp.Or(t.bmcCondition(target).Message, restart.Delay)}
	}
	// The workflow that had to wait gets its time back, and its boot override, which the BMC may have lost.
	*restart = BMCRestart{}
	t.resumeClock()
	t.StateProgress.Sequence.repeatBootDevice()
	t.Live.RefusedReads = 0
	if stepErr != nil {
		t.raise(Condition{Code: BMCResetFailed, DPU: t.Spec.DPUName(target), Message: stepErr.full()})
		t.emitForOperator(Event{Kind: EventProblem, Message: stepErr.full()})
	}
	return runAgain()
}
