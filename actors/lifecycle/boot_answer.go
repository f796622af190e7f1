package lifecycle

import (
	"fmt"
	"net/netip"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// BootKind is what a booting machine is told to do.
type BootKind string

// The kinds of boot answer.
const (
	// GoToDisk sends the machine on to its disk.
	GoToDisk BootKind = "disk"
	// AskAgain has it wait for Delay and ask again.
	AskAgain BootKind = "wait"
	// RunScript serves the attempt's script, with the attempt's URLs.
	RunScript BootKind = "script"
	// RunOverride serves an operator's script as it is.
	RunOverride BootKind = "override"
)

// BootAnswer is the reply to a [BootRequest].
type BootAnswer struct {
	Kind BootKind
	// Host is empty for a machine that Reeve does not know.
	Host   string
	Script Script
	Token  spec.Secret
	// Agent has [RunScript] boot the agent, in place of Script.
	Agent bool
	// BIOSDrive is the disk of [GoToDisk] under a BIOS; zero for the first.
	BIOSDrive uint8
	// Delay is the pause of [AskAgain].
	Delay time.Duration
	// Note is for the machine's console. It is plain text, and may hold anything.
	Note string
}

// BootRequest is a machine asking what to boot.
type BootRequest struct {
	Source netip.Addr
	// Peek asks what the answer would be, changes nothing, and gets no script or token.
	Peek    bool
	Machine MachineID
}

// MachineID is what a booting machine's firmware says of it. Anyone can say anything here, so it is only shown to
// operators, beside an unknown MAC.
type MachineID struct{ UUID, Serial string }

// Kind names the message.
func (BootRequest) Kind() string { return "boot" }

func (m BootRequest) apply(t *turn) *spec.RequestError {
	if m.Peek {
		trial := *t
		t.boot = BootAnswer{Host: t.Name, Kind: trial.answerBoot(m.Source).Kind}
		return nil
	}
	t.boot = t.answerBoot(m.Source)
	t.boot.Host = t.Name
	return nil
}

// bootRule is what a state answers to a boot request, unless a pause or an override comes first.
type bootRule struct {
	// summary is for the manual.
	summary string
	answer  func(t *turn, source netip.Addr) BootAnswer
	// note, if set, hears of every request from the host, whoever answers it.
	note func(*turn)
}

// bootFromDisk shows the reason on the machine's console.
func bootFromDisk(reason string) bootRule {
	return bootRule{summary: "disk", answer: func(*turn, netip.Addr) BootAnswer { return toDisk(reason) }}
}

// bootLater holds the machine in iPXE, so that it starts no OS.
func bootLater() bootRule {
	return bootRule{summary: "wait, and ask again", answer: (*turn).askAgainSoon}
}

func (r bootRule) noting(note func(*turn)) bootRule {
	r.note = note
	return r
}

// AnswerUnknownMachine sends a machine to its disk, since it may be somebody's running server.
func AnswerUnknownMachine(mac spec.MAC) BootAnswer {
	return toDisk("no host has the MAC " + string(mac))
}

// answerBoot decides every boot answer of a host.
func (t *turn) answerBoot(source netip.Addr) BootAnswer {
	if !t.Spec.BootsFrom(source) {
		return t.answerForeignSource(source)
	}
	return t.answerHost(source)
}

// answerHost answers a request that comes from the host itself.
func (t *turn) answerHost(source netip.Addr) BootAnswer {
	answer := t.chooseAnswer(source)
	t.Instance.MayRunOtherSystem = answer.Kind == RunOverride && t.HasInstance() && t.env.CanStore(FormatConditions)
	if answer.Kind == GoToDisk {
		answer.BIOSDrive = t.Instance.BIOSDrive
	}
	return answer
}

func (t *turn) chooseAnswer(source netip.Addr) BootAnswer {
	t.clearCondition(ForeignBootSource)
	rule := &t.State.row().boot
	if rule.note != nil {
		rule.note(t)
	}
	switch {
	case t.env.Paused:
		t.sentToDiskInPause()
		return toDisk("the site is paused")
	case t.Lock == nil && t.servesOnlyOnce() && t.restartIsComing():
		return t.askAgainSoon(source)
	case t.Override != nil:
		return t.serveOverride()
	case t.Lock != nil && (t.serving() || t.State == AssignedReady && t.Instance.Attempt.Armed):
		return t.answerLocked()
	}
	return rule.answer(t, source)
}

// servesOnlyOnce says whether the next script is for one boot, and would be wasted on a boot that Reeve then ends.
func (h *Host) servesOnlyOnce() bool {
	if h.Override != nil {
		return h.Override.Once
	}
	return h.State == AssignedReady && h.Instance.Attempt.Armed
}

// restartIsComing says whether Reeve may be about to end whatever the machine boots now.
func (h *Host) restartIsComing() bool {
	switch sequence := &h.StateProgress.Sequence; sequence.Step {
	case stepOff, stepWarmBoot, stepWarm:
		return true
	case stepBoot, stepOn, stepDPUs:
		if len(h.Spec.DPUs) > 0 && !sequence.NoWarmRestart {
			return true
		}
	case stepWarmOn, stepDone:
	}
	return h.PendingWrite.mayUndo(driver.On) || h.State.updating()
}

func (t *turn) askAgainSoon(netip.Addr) BootAnswer {
	// A machine that asks has power, so read the BMC now and do not keep it waiting for the next poll.
	if t.StateProgress.Sequence.Step == stepOn && t.now.Sub(t.Live.LastReadAt) >= time.Second {
		t.Live.Eager = true
	}
	return BootAnswer{Kind: AskAgain, Delay: min(t.env.RetryDelay, t.env.BMCRetryInterval), Note: string(t.State)}
}

func toDisk(note string) BootAnswer { return BootAnswer{Kind: GoToDisk, Note: note} }

// answerForeignSource records only the first such request, so that a flood of them causes no commits.
func (t *turn) answerForeignSource(source netip.Addr) BootAnswer {
	if !t.HasRaised(ForeignBootSource) {
		message := fmt.Sprintf(
			"a boot request with this host's MAC came from %s, which is not in its bootAddresses, and got no script", source)
		t.raiseForOperator(ForeignBootSource, message)
	}
	return toDisk("this address may not boot as that host")
}
