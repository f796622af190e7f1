package lifecycle

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// maxDiskBoots is how often an installed host is sent to its disk before that counts as not booting.
const maxDiskBoots = 3

// answerAttempt answers a boot request while an attempt waits for evidence.
func (t *turn) answerAttempt(source netip.Addr) BootAnswer {
	attempt := t.RunningAttempt()
	attempt.QuietSince, attempt.MACRemoved = t.now, false
	if attempt.Installed && attempt.DiskBoots < maxDiskBoots {
		attempt.DiskBoots++
		t.seenAt(source)
		t.emitForTenant(Event{Kind: EventSentToDisk, Message: "the OS is installed, so the machine was sent to its disk"})
		return toDisk("the OS is installed")
	}
	if attempt.Installed {
		attempt.LastError = fmt.Sprintf("the installed disk does not boot: the machine came back %d times", maxDiskBoots)
	}
	switch {
	case attempt.Serves >= t.env.MaxServes && t.purpose().limitsServes(&t.Host):
		t.carryOut(t.failAttempt(ReasonServeBudget, t.serveBudgetMessage(attempt), ""))
	case t.deadlineHasPassed():
		t.carryOut(t.failAttempt(ReasonDeadline, t.deadlineMessage(), ""))
	default:
		t.chooseBootAfterServe()
		return t.serve(t.purpose(), source)
	}
	return t.answerFailed(source)
}

func (t *turn) serveBudgetMessage(attempt *Attempt) string {
	message := "the script was served " + countOf(attempt.Serves, "time") + " and the machine came back for more"
	switch {
	case attempt.LastError != "":
		return message + "; the last error was: " + attempt.LastError
	case t.kernelPanic() != "":
		return message
	case attempt.bootsAgent():
		return message + "; the agent reported no error, so the machine may be crashing; look at its console"
	}
	message += "; no error was reported, so it is probably running the script in a loop: have the script call the "
	if attempt.Completion == CompletionPhoneHome {
		return message + "phone-home-url when it is done, or an installer the installed-url before it reboots"
	}
	return message + "installed-url before it reboots, or use completion phone-home"
}

// serve counts a serve and gives the script.
func (t *turn) serve(purpose purpose, source netip.Addr) BootAnswer {
	attempt := purpose.attempt(&t.Host)
	attempt.countServe(t.now)
	t.BootsFromNetwork = true
	t.clearNoBootFailures()
	if !t.State.rescuing() {
		t.clearCondition(ScriptNotServed)
	}
	t.Live.Report = nil
	t.Instance.NeverAsked = false
	t.seenAt(source)

	note := fmt.Sprintf("serve %d", attempt.Serves)
	if t.serving() && purpose.limitsServes(&t.Host) {
		note += fmt.Sprintf(" of %d", t.env.MaxServes)
	}
	if attempt.bootsAgent() {
		t.emitForTenant(Event{Kind: EventServed, Message: "the agent was served: " + note})
		return BootAnswer{Kind: RunScript, Agent: true, Token: attempt.Token, Note: note}
	}
	t.emitForTenant(Event{Kind: EventServed, Message: "the script was served: " + note})
	return BootAnswer{Kind: RunScript, Script: purpose.script(t), Token: attempt.Token, Note: note}
}

// countServe forgets what became of the serve before, since the script now starts over.
func (a *Attempt) countServe(now time.Time) {
	a.Serves++
	a.LastServedAt = now
	a.ServeValid = true
	a.AwaitingSince = time.Time{}
	a.Reports = 0
	a.Installed = false
	a.DiskBoots = 0
	a.Agent.Run = ""
	a.Agent.Erasing = 0
	a.Progress = Progress{}
	a.Phases = 0
}

// voidServe stops the last serve from counting towards a quiet window, and waits for a new boot request.
func (t *turn) voidServe(why string) {
	attempt := t.RunningAttempt()
	if attempt.ServeValid {
		attempt.AwaitingSince = t.now
		t.emitForTenant(Event{Kind: EventServeVoid, Message: "the last serve no longer counts: " + why})
	}
	attempt.ServeValid, attempt.Installed, attempt.PointAtDisk = false, false, false
	// A restart that was meant for an installed disk now has to fetch the script.
	if t.StateProgress.Sequence.running() {
		t.StateProgress.Sequence.Boot = driver.BootNetwork
	}
}

// seenOff runs on every reading of Off, also while a pause or a pending write holds the attempt back.
func (t *turn) seenOff() {
	if t.serving() && !t.RunningAttempt().Installed {
		t.voidServe("the host was seen Off before its installer had finished")
	}
}

// divertedFromAttempt accounts for a boot request that got something other than the attempt's answer.
func (t *turn) divertedFromAttempt(why string) {
	if !t.attempting() {
		return
	}
	attempt := t.RunningAttempt()
	attempt.QuietSince = t.now
	if attempt.doneOnRestart() && attempt.Armed && t.env.Paused &&
		t.StateProgress.Sequence.Step != stepOff {
		// Nothing would follow up on this boot, so the restart is made again.
		t.StateProgress.Sequence = restart(driver.BootNetwork, true)
	}
	// A pause sends the machine to its disk, which is right once the OS is installed.
	if attempt.Installed && t.env.Paused {
		return
	}
	t.voidServe(why)
	attempt.AwaitingSince = t.now
}

// sentToDiskInPause accounts for a boot that a pause has kept from its script.
func (t *turn) sentToDiskInPause() {
	t.divertedFromAttempt("the site was paused, and the machine was sent to its disk")
	wantsScript := t.Instance.Attempt.Armed || t.alwaysPXE() && !t.State.rescuing()
	if t.Instance.Evidence != "" && !t.Instance.Deleting && wantsScript {
		t.raiseForTenant(ScriptNotServed)
	}
}

// machineMayGoUnheard keeps a quiet window from passing on requests that a new registration turns away.
func (t *turn) machineMayGoUnheard(before *spec.Host) {
	attempt := t.RunningAttempt()
	if attempt == nil || attempt.Completion != CompletionQuiet || attempt.Serves == 0 {
		return
	}
	if slices.ContainsFunc(before.MACs, func(mac spec.MAC) bool { return !slices.Contains(t.Spec.MACs, mac) }) {
		attempt.MACRemoved = true
	}
	if !slices.Equal(before.BootAddresses, t.Spec.BootAddresses) {
		attempt.QuietSince = t.now
	}
	if t.cannotHearMachine() {
		t.voidServe("the host's MACs or boot addresses have changed, so its boot requests may not count as its own")
	}
}

func (h *Host) cannotHearMachine() bool {
	source := h.Instance.LastSeenAddress
	return h.Instance.Attempt.MACRemoved || source.IsValid() && !h.Spec.BootsFrom(source)
}
