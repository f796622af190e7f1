package lifecycle_test

import (
	"errors"
	"fmt"
	"time"

	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

const (
	agentBootTime = 5 * time.Second
	// agentWorkBeats is how many heartbeats a write or an erase lasts.
	agentWorkBeats = 3
)

var (
	debian = &Image{Name: "debian", URL: "http://images.example/debian?signature", Checksum: "sha256:d"}
	fedora = &Image{Name: "fedora", URL: "http://images.example/fedora", Checksum: "sha256:f"}

	// machineDisks are the drives of the model's BMC, as the agent sees them.
	machineDisks = []Disk{
		{Name: "sda", Path: "slot0", Serial: "D0", Bytes: 480e9}, {Name: "sdb", Path: "slot1", Serial: "D1", Bytes: 4e12},
	}
)

// agentFate is what becomes of one boot of the agent.
type agentFate int

const (
	agentWorks agentFate = iota
	agentNeverCalls
	agentOfOtherVersion
	agentOnOtherMachine
	// The rest strike in the middle of the work.
	agentHangs
	agentCrashes
	agentFailsForNow
	agentFailsForGood
	// agentSkipsDisk reports an erase that has left the second disk as it was.
	agentSkipsDisk
	agentFates
)

// agentRun is one boot of the agent, which keeps to its protocol.
type agentRun struct {
	*world
	token spec.Secret
	name  string
	fate  agentFate
	task  *AgentTask
	disks []Disk
}

func (w *world) runAgent(token spec.Secret) {
	a := &agentRun{world: w, token: token, name: fmt.Sprint("run-", w.turns), fate: w.nextAgent(), disks: machineDisks}
	if w.hiddenDrive {
		a.disks = machineDisks[:1]
	}
	hello := AgentHello{
		Token: token, Source: machineAddress, Run: a.name, MACs: []spec.MAC{machineMAC}, Disks: a.disks,
		OtherProtocol: a.fate == agentOfOtherVersion, Facts: w.agentFacts(),
	}
	if a.fate == agentOnOtherMachine {
		hello.MACs = []spec.MAC{"02:00:00:00:00:ee"}
	}
	if a.fate != agentNeverCalls {
		w.plan(agentBootTime, func() { a.say(hello, true, a.begin) })
	}
}

// say repeats a message through outages and, if it announces a step, until that is no longer held.
func (a *agentRun) say(message Message, announces bool, then func()) {
	_, err := a.deliver(message)
	switch refusal, refused := errors.AsType[*spec.RequestError](err); {
	case refused && refusal.Code == spec.CodeWrongState, err == nil && a.agentAnswer.Restart:
		a.plan(time.Second, a.rebootItself)
	case refused, err == nil && a.agentAnswer.Stop != "":
	case err != nil, announces && a.agentAnswer.Hold:
		a.plan(askInterval, func() { a.say(message, announces, then) })
	default:
		then()
	}
}

func (a *agentRun) report(phase Phase) AgentReport {
	return AgentReport{
		Token: a.token, Run: a.name, Progress: Progress{Phase: phase}, Disks: a.disks, RootDisk: a.disks[0],
		Facts: a.agentFacts(),
	}
}

func (a *agentRun) begin() {
	a.task = a.agentAnswer.Task
	if a.task.Job == InspectJob {
		a.work(PhaseInspecting, 1, func() { a.say(a.report(PhaseInspected), true, func() {}) })
		return
	}
	phase, finish := PhaseWriting, a.finishImage
	if a.task.Job == EraseJob {
		phase, finish = PhaseErasing, a.finishErase
	}
	a.say(a.report(phase), true, func() {
		a.referee.agentTouchesDisk(a)
		a.diskBoots, a.diskToken = false, ""
		a.work(phase, 1, finish)
	})
}

func (a *agentRun) work(phase Phase, beat int, finish func()) {
	a.plan(a.task.Heartbeat, func() {
		switch report := a.report(phase); {
		case beat < agentWorkBeats:
			report.Percent = 100 * beat / agentWorkBeats
			a.say(report, false, func() { a.work(phase, beat+1, finish) })
		case a.fate == agentHangs:
		case a.fate == agentCrashes:
			a.rebootItself()
		case a.fate == agentFailsForNow:
			report.Phase, report.Failure = PhaseFailed, AgentFailure{Reason: "download-cut", Retryable: true}
			a.say(report, true, a.rebootItself)
		case a.fate == agentFailsForGood:
			report.Phase, report.Failure = PhaseFailed, AgentFailure{Reason: "disk-error", Message: "at " + string(a.token)}
			a.say(report, true, func() {})
		default:
			finish()
		}
	})
}

func (a *agentRun) finishImage() {
	a.say(a.report(PhaseFinishing), true, func() {
		a.referee.agentTouchesDisk(a)
		a.referee.attempt.imageOnDisk = true
		a.diskBoots, a.diskToken = true, a.token
		a.plan(time.Second, func() { a.say(a.report(PhaseInstalled), true, a.rebootItself) })
	})
}

func (a *agentRun) finishErase() {
	report := a.report(PhaseErased)
	for i, disk := range a.disks {
		if i == 0 || a.fate != agentSkipsDisk {
			a.dataOn[i] = ""
			report.Erasures = append(report.Erasures, Erasure{Disk: disk, Method: "overwrite", Marks: 64})
		}
	}
	a.say(report, true, func() {})
}
