package lifecycle

import (
	"fmt"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// PendingWrite is the stored intent of a BMC write that may still take effect. Whoever holds the token
// next waits for it.
type PendingWrite struct {
	ID      OperationID    `json:"id"`
	Holder  Holder         `json:"holder"`
	Target  spec.Target    `json:"target,omitzero"`
	Command driver.Command `json:"action"`
	Answer  writeAnswer    `json:"answer,omitzero"`
	// Task is where the BMC reports on a power command that it has accepted, until that has ended.
	Task string `json:"task,omitzero"`
	// Expires is when its sender gives up, and Until when it can no longer land.
	Expires time.Time `json:"expires"`
	Until   time.Time `json:"until"`
}

type writeAnswer string

const (
	unanswered writeAnswer = ""
	accepted   writeAnswer = "accepted"
	lost       writeAnswer = "lost"
)

// mayUndo says whether the write could still take the host out of the given power state.
func (p *PendingWrite) mayUndo(power driver.PowerState) bool {
	goal := p.Command.Goal()
	return p.Command == driver.WarmRestart || goal != "" && goal != power
}

// mayWrite is the gate before every write: a fresh reading, no earlier write pending, and no flash
// that the write could cut short.
func (t *turn) mayWrite(command driver.Command) bool {
	// A BMC may be restarted after a failed reading, since that is when it needs it most.
	fresh := t.seen != nil || command == driver.RestartBMC && t.observed != nil
	if t.env.Paused && !t.passesPause(command) || !fresh || t.Holder() == HolderNone {
		return false
	}
	// The deadline has passed, so the workflow is about to fail and lose the token.
	if !t.StateProgress.Deadline.IsZero() && t.deadlineHasPassed() && t.Holder() != HolderOperator {
		return false
	}
	if t.taskHoldsBack(command) {
		return false
	}
	if (command == driver.StartUpdate || command == driver.EraseDrive) && t.mayLosePowerSoon() {
		return false
	}
	// ForceOff may overtake an accepted GracefulOff, since both end in Off.
	overtakes := command == driver.ForceOff && t.PendingWrite.Command == driver.GracefulOff &&
		t.PendingWrite.Answer == accepted
	if t.PendingWrite.ID != 0 && !overtakes {
		return false
	}
	return !command.InterruptsFlash() || t.confirmNothingIsWritten()
}

func (t *turn) passesPause(command driver.Command) bool {
	return command.Goal() == driver.Off && t.Lock.passesPause(t.env)
}

// taskHoldsBack says whether work on a BMC keeps a command from being sent. An erase does not hold a lock back, and
// one that a lock has cut short may need power again in order to end.
func (t *turn) taskHoldsBack(command driver.Command) bool {
	passesErase := t.Lock != nil && command.Goal() == driver.Off ||
		t.State == ReleasingErasingDrives && (command == driver.PowerOn || command.SetsBootDevice())
	return command != driver.StartUpdate &&
		t.Tasks.has(func(task BMCTask) bool { return task.mayBeWriting() && (!task.Erase || !passesErase) })
}

// send builds a write from the token and records its intent. It says whether the write may go.
func (t *turn) send(target spec.Target, command driver.Command) bool {
	if !t.mayWrite(command) {
		return false
	}
	expires := t.now.Add(t.env.CallTimeout())
	if command == driver.StartUpdate {
		// A pushed image can take as long as its step.
		expires = latest(expires, t.StateProgress.Deadline)
	}
	t.write = &Write{ID: t.newOperation(), Target: target, Command: command, Expires: expires, holder: t.Holder(),
		PassesPause: t.passesPause(command)}
	t.PendingWrite = PendingWrite{ID: t.write.ID, Holder: t.write.holder, Target: target, Command: command,
		Expires: expires, Until: expires.Add(t.env.PowerSettleTimeout)}
	if command.SetsBootDevice() {
		t.write.BootMode = t.rememberBootMode()
	}
	if command != driver.RestartBMC && t.write.holder != HolderOperator {
		t.StateProgress.Sequence.Sent = t.write.ID
	}
	t.Live.ActivityUnreadSince, t.Live.BootSetAt = time.Time{}, time.Time{}
	if command == driver.StartUpdate || command == driver.PowerOn {
		// Either can start a flash, so a BMC that cannot show one gets its long wait again.
		t.FirmwareJob.ActivityUnreadSince = time.Time{}
	}
	t.forgetReadings()
	t.emitForOperator(Event{Kind: EventPowerCommand, Command: command,
		Message: fmt.Sprintf("%s sends %s to %s", t.write.holder, command, t.Spec.TargetName(target))})
	return true
}

// Written is the result of a [Write].
type Written struct {
	ID OperationID
	// Task is where the command can be followed; empty when the BMC named nothing.
	Task string
	// Continuous says that a boot override holds for every boot, and not just the next.
	Continuous bool
	Err        *driver.BMCError
}

// Kind names the message.
func (Written) Kind() string { return "written" }

func (m Written) apply(t *turn) *spec.RequestError {
	pending := t.PendingWrite
	if pending.ID != m.ID || pending.Answer != unanswered {
		return nil
	}
	t.forgetReadings()
	t.Live.AnsweredAt = t.now
	switch {
	case m.Err == nil:
		t.Live.WriteErrors = 0
		t.writeAccepted(pending, m.Task)
		t.noteShutdown(pending.Command)
	case m.Err.Unanswered:
		t.noteShutdown(pending.Command)
		t.PendingWrite.Answer, t.PendingWrite.Until = lost, t.now.Add(t.env.PowerSettleTimeout)
	default:
		t.PendingWrite = PendingWrite{}
		t.Live.WriteErrors++
		t.Live.NotBefore = t.now.Add(t.retryDelay(t.Live.WriteErrors, m.Err))
	}
	// A busy BMC is retried for as long as the deadline allows; one event says so.
	if m.Err != nil && !t.overrideWasUsedUp(m.Err) && (m.Err.Kind != driver.Temporary || t.Live.WriteErrors <= 1) {
		t.emitForOperator(Event{Kind: EventCommandFailed, Command: pending.Command,
			Message: fmt.Sprintf("%s failed: %s", pending.Command, m.Err.Text())})
	}
	switch {
	case pending.Command == driver.RestartBMC:
		t.bmcRestartAnswered(m.Err)
	case pending.Command.SetsBootDevice():
		t.bootDeviceAnswered(pending.Command, m)
	case pending.Holder == HolderOperator && t.Lock != nil:
		t.lockAnswered(pending.Command, m.Err)
	}
	if t.StateProgress.Sequence.Sent == m.ID {
		t.stepAnswered(pending, m.Err)
	}
	return nil
}

// writeAccepted keeps an accepted write pending until its effect has had the chance to show.
func (t *turn) writeAccepted(pending PendingWrite, task string) {
	switch pending.Command {
	case driver.PowerOn, driver.GracefulOff, driver.ForceOff, driver.WarmRestart:
		t.PendingWrite.Answer, t.PendingWrite.Task, t.PendingWrite.Until = accepted, task, t.now.Add(t.env.PowerSettleTimeout)
		if pending.Command == driver.WarmRestart && task == "" {
			// It reads On before and after, so no reading can show it.
			t.PendingWrite.Until = t.now.Add(t.env.BMCRetryInterval)
		}
	case driver.StartUpdate, driver.EraseDrive:
		t.PendingWrite = PendingWrite{}
		t.addTask(BMCTask{Target: pending.Target, URI: task, Erase: pending.Command == driver.EraseDrive})
	case driver.BootNetwork, driver.BootDisk, driver.RestartBMC:
		t.PendingWrite = PendingWrite{}
	}
}

// stepAnswered tells the step that sent a write how it went.
func (t *turn) stepAnswered(pending PendingWrite, bmcErr *driver.BMCError) {
	t.StateProgress.Sequence.LastError = bmcErr.Text()
	switch {
	case pending.Command == driver.StartUpdate:
		t.updateAnswered(pending.Target, bmcErr)
	case pending.Command == driver.EraseDrive:
		t.eraseAnswered(bmcErr)
	case t.StateProgress.Sequence.running():
		t.sequenceAnswered(pending.Command, bmcErr)
	default:
		t.StateProgress.Sequence = PowerSequence{}
		t.nextBootAnswered(pending.Command, bmcErr)
	}
}

// expirePendingWrite drops a pending write that can no longer land.
func (t *turn) expirePendingWrite() {
	pending := t.PendingWrite
	if pending.ID == 0 || t.now.Before(pending.Until) {
		return
	}
	if pending.Command == driver.WarmRestart && pending.Task != "" {
		// followCommand decides, once its task has been read.
		return
	}
	t.PendingWrite = PendingWrite{}
	t.forgetReadings()
	if pending.Answer == unanswered {
		t.noteShutdown(pending.Command)
	}
	if pending.Command == driver.StartUpdate || pending.Command == driver.EraseDrive {
		// The BMC may be at work on a task whose name never got here.
		t.addTask(BMCTask{
			Target: pending.Target, Erase: pending.Command == driver.EraseDrive,
			MissingSince: pending.Until.Add(-t.env.PowerSettleTimeout),
		})
		t.taskAnswerLost(pending)
	}
}

func (t *turn) taskAnswerLost(pending PendingWrite) {
	switch {
	case t.StateProgress.Sequence.Sent != pending.ID:
	case pending.Command == driver.StartUpdate:
		t.FirmwareJob.Unsure = t.FirmwareJob.Unsure.With(pending.Target)
	default:
		t.Erase.Error = "the BMC never answered the erase command, so its outcome is unknown"
	}
}
