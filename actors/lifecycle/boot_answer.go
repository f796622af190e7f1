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
	// Delay is the pause of [AskAgain].
	Delay time.Duration
	// Note is for the machine's console. It is plain text, and may hold anything.
	Note string
}

// BootRequest is a machine asking what to boot.
type BootRequest struct {
	Source netip.Addr
	// Peek asks what the answer would be, changes nothing, and gets no script or token.
	Peek bool
}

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

// answerBoot decides every boot answer.
func (t *turn) answerBoot(source netip.Addr) BootAnswer {
	if !t.Spec.BootsFrom(source) {
		return t.turnAway(source)
	}
	return t.answerHost(source)
}

// answerHost answers a request that comes from the host itself.
func (t *turn) answerHost(source netip.Addr) BootAnswer {
	t.Trouble.Source = ""
	if t.State == HostReprovisioningVerifyFirmwareVersions {
		t.FirmwareJob.Booted = true
	}
	switch {
	case t.env.Paused:
		t.divertedFromAttempt("the site was paused, and the machine was sent to its disk")
		return toDisk("the site is paused")
	case t.servesOnlyOnce() && t.restartIsComing():
		return t.askAgainSoon()
	case t.Override != nil:
		return t.serveOverride()
	case t.serving():
		return t.answerAttempt(source)
	case t.State == AssignedReady, t.State == AssignedRebooting:
		if t.Instance.Spec.AlwaysPXE || t.Instance.Attempt.Armed {
			t.Instance.Attempt.Armed = false
			return t.serve(source)
		}
		return toDisk("the instance is ready")
	case t.State == Registering, t.Failure.Cause == RegistrationFailed:
		return toDisk("the host is being registered")
	case t.State == Failed, t.State == PowerCycling && t.Failure.Cause != "":
		return t.answerFailed()
	case t.State == Ready && t.HasInstance() && t.Instance.Evidence != "":
		return toDisk("the instance is ready")
	case t.Maintenance && (t.State == Ready || t.State == PowerCycling):
		return toDisk("the host is in maintenance")
	case t.State == Ready:
		return BootAnswer{Kind: AskAgain, Delay: t.env.RetryDelay, Note: "the host is free, and waits for an instance"}
	}
	return t.askAgainSoon()
}

// servesOnlyOnce says whether the next script to be served is spent by that.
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

func (t *turn) askAgainSoon() BootAnswer {
	// The machine is often quicker than the next reading that would let the workflow go on.
	if t.StateProgress.Sequence.Step == stepOn && t.now.Sub(t.Live.LastReadAt) >= time.Second {
		t.Live.Eager = true
	}
	return BootAnswer{Kind: AskAgain, Delay: min(t.env.RetryDelay, t.env.BMCRetryInterval), Note: string(t.State)}
}

func toDisk(note string) BootAnswer { return BootAnswer{Kind: GoToDisk, Note: note} }

func (t *turn) answerFailed() BootAnswer {
	note := string(t.Failure.Cause) + ": " + t.Failure.Message
	if t.HasInstance() {
		return toDisk(note)
	}
	return BootAnswer{Kind: AskAgain, Delay: t.env.RetryDelay, Note: note}
}

// turnAway notes only the first stranger, so that strangers cannot make Reeve write.
func (t *turn) turnAway(source netip.Addr) BootAnswer {
	if t.Trouble.Source == "" {
		t.Trouble.Source = fmt.Sprintf(
			"a boot request with this host's MAC came from %s, which is not in its bootAddresses, and got no script", source)
		t.emitForOperator(Event{Kind: EventProblem, Message: t.Trouble.Source})
	}
	return toDisk("this address may not boot as that host")
}

// BootOverride is an operator's script, which wins in every state.
type BootOverride struct {
	Script Script `json:"script"`
	Once   bool   `json:"once,omitzero"`
}

func (t *turn) serveOverride() BootAnswer {
	override := t.Override
	if override.Once {
		t.Override = nil
	}
	t.emitForOperator(Event{Kind: EventOverrideServed, Message: "served the boot override"})
	t.divertedFromAttempt("the machine booted an operator's override")
	return BootAnswer{Kind: RunOverride, Script: override.Script, Note: "an operator's boot override"}
}

// SetOverride gives a host a boot override.
type SetOverride struct {
	Script string
	Once   bool
}

// Kind names the message.
func (SetOverride) Kind() string { return "set-boot-override" }

func (m SetOverride) apply(t *turn) *spec.RequestError {
	script, err := ParseScript("ipxeScript", m.Script)
	if err != nil {
		return err
	}
	t.Override = &BootOverride{Script: script, Once: m.Once}
	t.emitForOperator(Event{Kind: EventConfigured, Message: "set a boot override"})
	return nil
}

// ClearOverride removes a host's boot override, if it has one.
type ClearOverride struct{}

// Kind names the message.
func (ClearOverride) Kind() string { return "clear-boot-override" }

func (ClearOverride) apply(t *turn) *spec.RequestError {
	if t.Override != nil {
		t.Override, t.Live.ListeningSince = nil, t.now
		t.emitForOperator(Event{Kind: EventConfigured, Message: "cleared the boot override"})
	}
	return nil
}
