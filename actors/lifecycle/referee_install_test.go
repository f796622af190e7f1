package lifecycle_test

import (
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// installAccount is what has been asked for and has happened in attempts.
type installAccount struct {
	// asked is an install that a tenant has asked for and that has not been armed yet.
	asked   bool
	attempt attemptTruth
	// comebacks counts the times in a row that a Ready machine was sent to its disk and came back, until cameBackAt.
	comebacks  int
	cameBackAt time.Duration
	// lastTurnAt is the last stored turn, and wasHeld says that it was under a pause or a lock.
	lastTurnAt time.Duration
	wasHeld    bool
}

type attemptTruth struct {
	token                     spec.Secret
	completion                Completion
	armedAt, askedAt, readyAt time.Duration
	// heldFor is how long the attempt has stood still under a pause or a lock.
	heldFor time.Duration
	scripts int
	// serveValid is a script that reached the machine, with no sign since that it failed.
	serveValid, installed, reported bool
	// unsent is a serve that was stored and never left. If the machine is then reset behind
	// Reeve's back, it looks like a hung installer, which a quiet window is known to pass.
	unsent bool
	// image is what the attempt was armed with, and is nil for a script.
	image                    *Image
	diskTouched, imageOnDisk bool
	// wasRestored says that Reeve has had reason to doubt what it has stored of the disk.
	wasRestored bool
	// over says that the attempt has ended, and may install nothing more.
	over bool
}

func (r *referee) machineAsked(w *world) { r.attempt.askedAt = w.clock }

// machineTurnedAway is a request that got the disk because the registration does not know it as the host's.
func (r *referee) machineTurnedAway() {
	r.attempt.serveValid, r.comebacks = r.attempt.serveValid && r.attempt.installed, 0
}

func (r *referee) machineReset() {
	if r.attempt.unsent {
		r.attempt.serveValid = true
	}
}

func (r *referee) scriptArrived(w *world, answer BootAnswer) {
	attempt, host := &r.attempt, &w.stored
	if answer.Script == rescueScript {
		r.rescueScriptArrived(w, answer)
		return
	}
	attempt.scripts++
	attempt.serveValid, attempt.unsent = true, false
	serves := max(host.Instance.Attempt.Serves, host.Wipe.Serves, host.Inspection.Serves)
	promise(4, answer.Token == attempt.token && attempt.scripts <= serves, "a script left before its serve was stored")
	promise(5, !w.paused, "a script left while the site was paused")
	if host.State == InspectingWaitingForAgent {
		promise(5, r.inspectionAsked && !host.HasInstance(), "the agent was booted for an inspection unasked")
	} else if answer.Script == wipeScript || answer.Agent && attempt.image == nil {
		promise(5, r.eraseAllowed && !host.HasInstance(), "the wipe script was served unasked")
	} else {
		promise(5, host.HasInstance() && !r.eraseAllowed, "a tenant's script was served after the delete")
		if host.Instance.Spec.AlwaysPXE {
			return
		}
	}
	promise(5, !r.locked, "a script left while the host was locked")
	promise(5, !attempt.over, "a script was served after its attempt had ended")
	promise(5, attempt.readyAt == 0 || w.clock-attempt.readyAt <= w.BootTimeout,
		"a script that nobody had fetched installed over a later boot")
	promise(3, attempt.scripts <= w.MaxServes, "an attempt got more scripts than its budget")
	attempt.over = attempt.completion == CompletionNone && attempt.image == nil
}

func (r *referee) hearOfInstall(w *world, message Message, outcome *Outcome) {
	attempt := &r.attempt
	// A change of the registration may also come as a turn, which then ends a hold.
	if _, reserved := message.(Reservation); !reserved || outcome.Host.StateProgress != w.stored.StateProgress {
		if r.wasHeld && (w.paused || r.locked) {
			attempt.heldFor += w.clock - r.lastTurnAt
		}
		r.lastTurnAt, r.wasHeld = w.clock, w.paused || outcome.Host.Lock != nil
	}
	if host := &outcome.Host; host.HasInstance() && host.HasRaised(ScriptNotServed) && !host.Instance.Spec.AlwaysPXE {
		promise(1, attempt.scripts == 0, "a tenant is told that its script was not served, and it was")
	}
	switch m := message.(type) {
	case Allocate:
		r.asked = true
	case ChangeInstance:
		r.asked = r.asked || m.Reinstall
	case Delete:
		r.asked = false
	case Recover, Reprovision:
		// A reinstall that was waiting for a failed update has to be asked for again.
		r.asked = r.asked && w.stored.Failure.Cause != ReprovisioningFailed
	case Loaded, ClockStepped, Accept:
		r.comebacks = 0
	case BootRequest:
		if !m.Peek && m.Source == machineAddress && !r.rescueAsked {
			r.hearBootAnswer(w, outcome)
		}
	case Signal:
		if r.comebacks = 0; m.Token != attempt.token {
			break
		}
		if m.What == SignalFailed {
			attempt.serveValid, attempt.installed, attempt.reported, attempt.unsent = false, false, true, false
			promise(1, outcome.Host.Instance.Evidence != EvidenceQuiet,
				"an instance stays Ready on silence after its installer has reported a failure")
		}
		if m.What == SignalInstalled && !attempt.reported && attempt.image == nil {
			attempt.serveValid, attempt.installed = true, true
		}
	case Observed:
		if m.ID != w.host.Live.Reading || outcome.Host.Power != driver.Off || m.BMCs[spec.HostTarget].Power != driver.Off {
			break
		}
		if r.comebacks = 0; !attempt.installed {
			attempt.serveValid, attempt.unsent = false, false
		}
	}
}

func (r *referee) hearBootAnswer(w *world, outcome *Outcome) {
	attempt := &r.attempt
	switch outcome.Boot.Kind {
	case RunScript:
		attempt.unsent, attempt.serveValid, attempt.installed, attempt.reported = true, false, false, false
	case RunOverride:
		attempt.serveValid, attempt.installed, attempt.unsent = false, false, false
	case GoToDisk:
		attempt.serveValid, attempt.unsent = attempt.serveValid && attempt.installed, false
	case AskAgain:
	}
	host := &outcome.Host
	looping := host.State == AssignedReady && host.Instance.Evidence == EvidenceQuiet && !w.diskBoots && !w.paused &&
		outcome.Boot.Kind == GoToDisk && host.Spec.BootsFrom(machineAddress)
	if !looping || w.clock-r.cameBackAt >= w.PowerSettleTimeout {
		r.comebacks = 0
	}
	if looping {
		r.comebacks, r.cameBackAt = r.comebacks+1, w.clock
	}
	promise(1, r.comebacks < 4 || host.InstanceProblem() != "",
		"an instance is Ready with no problem while it loops on a disk that does not boot")
}

func (r *referee) checkInstall(w *world, message Message, outcome *Outcome) {
	before, after := &w.stored, &outcome.Host
	if bootToken(*after) != "" && bootToken(*after) != r.attempt.token {
		promise(5, r.asked || (r.eraseAllowed || r.inspectionAsked) && !after.HasInstance(),
			"an attempt was armed that nobody had asked for")
		last := r.attempt
		r.asked, r.attempt = false, attemptTruth{token: bootToken(*after), completion: CompletionPhoneHome, armedAt: w.clock}
		if after.HasInstance() {
			r.attempt.completion, r.attempt.image = after.Instance.Spec.Completion, after.Instance.Spec.Image
			// A request that overtakes the allocation edits the order only after the first attempt is armed.
			if after.Instance.Attempt.Number == 1 && before.State == Ready && before.Instance.Evidence == "" {
				r.attempt.completion, r.attempt.image = before.Instance.Spec.Completion, before.Instance.Spec.Image
			}
			if after.Instance.Attempt.Number > 1 && !wasAllowedToFinish(before) &&
				!last.wasRestored && before.Instance.Attempt.Agent.Job == ImageJob {
				r.attempt.diskTouched = last.diskTouched
			}
			before = &Host{}
		}
	}
	if evidence := after.Instance.Evidence; evidence != "" && evidence != before.Instance.Evidence {
		r.checkEvidence(w, message, evidence)
	}
	if after.State == AssignedReady || after.State == AssignedRebooting {
		promise(1, after.Instance.Evidence != "", "an instance is Ready without evidence")
	}
	if !atRest(after.State) && after.Instance.Evidence != "" || after.State == Failed {
		r.attempt.over = true
	}
	unfetched := after.State == AssignedReady && after.Instance.Evidence == EvidenceNone &&
		before.Instance.Attempt.Armed && !after.Instance.Attempt.Armed && after.Instance.Attempt.Serves == 0
	promise(1, !unfetched || after.InstanceProblem() != "", "an instance is Ready on its old disk, with no word")
}

func (r *referee) checkEvidence(w *world, message Message, evidence Evidence) {
	attempt := &r.attempt
	observed, _ := message.(Observed)
	seenOn := len(observed.BMCs) > 0 && observed.BMCs[spec.HostTarget].Power == driver.On
	var proved bool
	switch evidence {
	case EvidencePhoneHome:
		signal, _ := message.(Signal)
		proved = attempt.completion == CompletionPhoneHome && attempt.scripts > 0 &&
			signal.What == SignalPhoneHome && signal.Token == attempt.token
	case EvidenceQuiet:
		proved = attempt.completion == CompletionQuiet && attempt.serveValid && !w.paused && w.stored.Override == nil &&
			seenOn && observed.BMCs[spec.HostTarget].Progress != driver.ProgressSetup &&
			w.sampledAt-attempt.askedAt >= w.QuietWindow
	case EvidenceNone:
		// The reading of Off may be the very one that let the attempt be armed.
		wasOff := w.power == driver.Off || w.onAt >= attempt.armedAt-w.BMCTimeout-bmcLatency
		done := seenOn && wasOff || attempt.installed && attempt.image != nil
		proved, attempt.readyAt = attempt.completion == CompletionNone && done, w.clock
	case EvidenceManual:
		_, proved = message.(Accept)
	case EvidenceAdopted:
		_, proved = message.(Adopt)
	}
	promise(1, proved, "an instance became Ready on evidence "+string(evidence)+", which the machine does not bear out")
	if attempt.image != nil && evidence != EvidenceAdopted {
		r.checkImageEvidence(w, evidence)
	}
	attempt.over = attempt.over || evidence != EvidenceNone || attempt.image != nil
}

// checkDeadline holds an install's deadline to the time that has really passed, and in which it could go on.
func (r *referee) checkDeadline(w *world, event *Event) {
	if event.Kind == EventFailed && event.Cause == ProvisioningFailed && event.Reason == ReasonDeadline &&
		w.stored.Instance.Spec.Deadline == 0 {
		promise(3, w.clock-r.attempt.armedAt-r.attempt.heldFor >= w.ProvisioningDeadline,
			"an install ran out of time that it had not had")
	}
}
