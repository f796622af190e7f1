package lifecycle

import (
	"fmt"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// followCommand looks at the task with which a BMC answered a power command. Such an answer is only
// a promise, and for a warm restart the task is all that there is to see.
func (t *turn) followCommand(report driver.TaskReport) {
	pending := &t.PendingWrite
	if pending.Task == "" {
		return
	}
	late := pending.Command == driver.WarmRestart && !t.Live.ReadStartedAt.Before(pending.Until)
	switch {
	case report.State == driver.TaskFailed:
		t.commandFailed("its task failed: " + spec.Printable(report.Message, spec.MaxMessageBytes))
	case report.State == driver.TaskRunning && late:
		t.commandFailed(fmt.Sprintf("its task did not end within %s", t.env.PowerSettleTimeout))
	case report.State == driver.TaskDone, report.State == driver.TaskMissing, late:
		// There is nothing more to follow, so go on as if the BMC had named no task.
		pending.Task = ""
		if pending.Command == driver.WarmRestart {
			pending.Until = t.now.Add(t.env.BMCRetryInterval)
		}
	}
}

// commandFailed drops a pending write whose task has failed, and has its step try again.
func (t *turn) commandFailed(why string) {
	pending, sequence := t.PendingWrite, &t.StateProgress.Sequence
	t.PendingWrite = PendingWrite{}
	t.Live.NotBefore = t.now.Add(t.env.BMCRetryInterval)
	t.emitForOperator(Event{
		Kind: EventCommandFailed, Command: pending.Command, Message: string(pending.Command) + " failed: " + why,
	})
	if sequence.Sent != pending.ID || !sequence.running() {
		return
	}
	switch {
	case pending.Command == driver.WarmRestart:
		sequence.goTo(stepWarmBoot)
		if sequence.Spent++; sequence.Spent >= t.env.PowerMaxAttempts {
			sequence.GivenUp = driver.WarmRestart
		}
	case pending.Command == driver.GracefulOff && !sequence.GracefulRepeated:
		// The OS may be on its way down all the same, so it keeps its time.
		sequence.GracefulSent, sequence.GracefulRepeated = false, true
	}
	sequence.LastError = why
}
