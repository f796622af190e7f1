package lifecycle

import (
	"slices"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

const unlessForgotten = "; if it never will, use forget-tasks"

// ForgetTasks is an operator's statement that a BMC's tasks will never end. It is refused while a
// workflow waits for them with its clock running, and it changes no power.
type ForgetTasks struct{}

// Kind names the message.
func (ForgetTasks) Kind() string { return "forget-tasks" }

func (ForgetTasks) apply(t *turn) *spec.RequestError {
	switch {
	case t.startingTask():
		return wrongState("a command that starts a task may still reach the BMC; ask again after " +
			t.PendingWrite.Until.UTC().Format(time.RFC3339))
	case t.Tasks == nil:
		return wrongState("Reeve is waiting for no task of this host's BMCs")
	case t.workflowCause() != "" && t.Lock == nil:
		return wrongState("the host is " + string(t.State) +
			", and its task still has time; ask again if the workflow ends with the task running")
	}
	for _, task := range t.Tasks.List() {
		t.emitForOperator(Event{
			Kind: EventTaskEnded, Message: "an operator gave up the task on " + t.Spec.TargetName(task.Target),
		})
		// A BMC may list the same work under another name, so its next list is taken as a whole.
		t.Forgotten = t.Forgotten.with(BMCTask{Target: task.Target})
	}
	t.Tasks = nil
	t.forgetReadings()
	return nil
}

// keepForgotten remembers a forgotten task for as long as its BMC lists it. Otherwise the check before
// each power-off would find it again. An entry without a URI stands for all of a BMC's work.
func (t *turn) keepForgotten(target spec.Target, listed []driver.TaskReport) {
	kept := slices.DeleteFunc(slices.Clone(t.Forgotten.List()), func(task BMCTask) bool { return task.Target == target })
	for _, report := range listed {
		if t.isForgotten(target, report.URI) {
			kept = append(kept, BMCTask{Target: target, URI: report.URI})
		}
	}
	slices.SortStableFunc(kept, func(a, b BMCTask) int { return int(a.Target - b.Target) })
	t.Forgotten = replaced(t.Forgotten, kept)
}

func (s *Status) isForgotten(target spec.Target, uri string) bool {
	return s.Forgotten.has(func(task BMCTask) bool { return task.Target == target && (task.URI == uri || task.URI == "") })
}
