package lifecycle_test

import (
	"fmt"
	"strings"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// brokenPromise is what the referee panics with.
type brokenPromise struct {
	number int
	how    string
}

func (b brokenPromise) Error() string {
	return fmt.Sprintf("promise %d is broken: %s", b.number, b.how)
}

func promise(number int, kept bool, how string) {
	if !kept {
		panic(brokenPromise{number, how})
	}
}

// referee keeps its own account of what was asked for and of what the machine did, and holds the
// rules to it: 1, Ready is an observed fact; 2, one owner of power; 3, no silent loops;
// 4, acknowledged means stored; 5, disks are safe.
type referee struct {
	// asked is an install that a tenant has asked for and that has not been armed yet.
	asked bool
	// deleted is a delete whose disks have had no new tenant since.
	deleted bool
	attempt attemptTruth
	// heldOffAt is when the host entered PowerDown.
	heldOffAt time.Duration
	// resetAsked is an operator's request to restart a BMC, and tasksForgotten their word that nothing is written.
	resetAsked, tasksForgotten bool
}

type attemptTruth struct {
	token      spec.Secret
	completion Completion
	armedAt    time.Duration
	askedAt    time.Duration
	scripts    int
	// serveValid is a script that reached the machine, with no sign since that it failed.
	serveValid, installed, reported bool
	// unsent is a serve that was stored and never left. If the machine is then reset behind
	// Reeve's back, it looks like a hung installer, which a quiet window is known to pass.
	unsent bool
	// over says that the attempt has ended, and may install nothing more.
	over bool
}

func (r *referee) machineAsked(w *world) { r.attempt.askedAt = w.clock }

func (r *referee) machineReset() {
	if r.attempt.unsent {
		r.attempt.serveValid = true
	}
}

func (r *referee) scriptArrived(w *world, answer BootAnswer) {
	attempt, host := &r.attempt, &w.stored
	attempt.scripts++
	attempt.serveValid, attempt.unsent = true, false
	serves := max(host.Instance.Attempt.Serves, host.Wipe.Serves)
	promise(4, answer.Token == attempt.token && attempt.scripts <= serves, "a script left before its serve was stored")
	promise(5, !w.paused, "a script left while the site was paused")
	if answer.Script == wipeScript {
		promise(5, r.deleted && !host.HasInstance(), "the wipe script was served without a delete")
	} else {
		promise(5, host.HasInstance() && !r.deleted, "a tenant's script was served after the delete")
		if host.Instance.Spec.AlwaysPXE {
			return
		}
	}
	promise(5, !attempt.over, "a script was served after its attempt had ended")
	promise(3, attempt.scripts <= w.MaxServes, "an attempt got more scripts than its budget")
	attempt.over = attempt.completion == CompletionNone
}

// checkTurn judges an outcome before anything of it is stored.
func (r *referee) checkTurn(w *world, outcome *Outcome) {
	host := &outcome.Host
	if !outcome.Changed {
		same := host.Spec == w.stored.Spec && host.Status == w.stored.Status && host.Instance == w.stored.Instance
		promise(4, same && len(outcome.Events) == 0 && outcome.Write == nil,
			"a turn changed something and asked for no commit")
	}
	if outcome.Err == nil && !outcome.Removed {
		promise(3, host.Live.Wake.After(w.now()), "a turn left the host without a timer")
		promise(3, atRest(host.State) || !host.StateProgress.Deadline.IsZero(), "a workflow runs without a deadline")
	}
}

func atRest(state State) bool { return state == Ready || state == AssignedReady || state == Failed }

// checkChange judges what is about to be stored.
func (r *referee) checkChange(w *world, message Message, outcome *Outcome) {
	before, after := &w.stored, &outcome.Host
	r.hear(w, message, outcome)
	if !outcome.Changed || outcome.Removed {
		return
	}
	if bootToken(*after) != "" && bootToken(*after) != r.attempt.token {
		promise(5, r.asked || r.deleted && !after.HasInstance(), "an attempt was armed that nobody had asked for")
		r.asked, r.attempt = false, attemptTruth{token: bootToken(*after), completion: CompletionPhoneHome, armedAt: w.clock}
		if after.HasInstance() {
			r.attempt.completion = after.Instance.Spec.Completion
			// A request that overtakes the allocation edits the order only after the first attempt is armed.
			if after.Instance.Attempt.Number == 1 && before.State == Ready && before.Instance.Evidence == "" {
				r.attempt.completion = before.Instance.Spec.Completion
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
	for i := range outcome.Events {
		r.checkEvent(w, &outcome.Events[i])
	}
}

// hear keeps account of a message that Reeve has taken.
func (r *referee) hear(w *world, message Message, outcome *Outcome) {
	attempt := &r.attempt
	switch m := message.(type) {
	case Allocate:
		r.rent(w, m.Tenant)
		r.asked = true
	case Adopt:
		r.rent(w, m.Tenant)
	case ChangeInstance:
		r.asked = r.asked || m.Reinstall
	case Delete:
		r.asked, r.deleted = false, true
	case Recover, Reprovision:
		// A reinstall that was waiting for a failed update has to be asked for again.
		r.asked = r.asked && w.stored.Failure.Cause != ReprovisioningFailed
	case ResetBMC:
		r.resetAsked = true
	case MarkClean:
		w.dataOn = [2]string{}
	case BootRequest:
		if m.Peek || m.Source != machineAddress {
			break
		}
		switch outcome.Boot.Kind {
		case RunScript:
			attempt.unsent, attempt.serveValid, attempt.installed, attempt.reported = true, false, false, false
		case RunOverride:
			attempt.serveValid, attempt.installed, attempt.unsent = false, false, false
		case GoToDisk:
			attempt.serveValid, attempt.unsent = attempt.serveValid && attempt.installed, false
		case AskAgain:
		}
	case Signal:
		if m.What == SignalFailed {
			attempt.serveValid, attempt.installed, attempt.reported, attempt.unsent = false, false, true, false
		}
		if m.What == SignalInstalled && !attempt.reported {
			attempt.serveValid, attempt.installed = true, true
		}
	case Observed:
		if m.ID == w.host.Live.Reading && outcome.Host.Power == driver.Off && m.BMCs[spec.HostTarget].Power == driver.Off &&
			!attempt.installed {
			attempt.serveValid, attempt.unsent = false, false
		}
	}
}

func (r *referee) rent(w *world, tenant string) {
	for drive, owner := range w.dataOn {
		promise(5, owner == "" || owner == tenant, "a tenant got a host with another tenant's data on it")
		w.dataOn[drive] = tenant
	}
	r.deleted = false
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
		proved = attempt.completion == CompletionNone && seenOn && wasOff
	case EvidenceManual:
		_, proved = message.(Accept)
	case EvidenceAdopted:
		_, proved = message.(Adopt)
	}
	promise(1, proved, "an instance became Ready on evidence "+string(evidence)+", which the machine does not bear out")
	attempt.over = attempt.over || evidence != EvidenceNone
}

func (r *referee) checkEvent(w *world, event *Event) {
	if event.Kind != EventStateChanged {
		return
	}
	if inPowerDown(event.State) {
		r.heldOffAt = w.clock
	}
	if inPowerDown(event.From) && event.State != Failed && event.State != ReleasingPoweringOff {
		promise(2, w.clock-r.heldOffAt >= w.PowerDownWait, "PowerDown ended before its wait")
		for _, command := range w.log {
			promise(2, command.at < r.heldOffAt || command.action != driver.PowerOn,
				"the BMC's log shows a power-on during PowerDown")
		}
	}
}

func inPowerDown(state State) bool {
	return state == ReprovisioningPowerDown || state == HostReprovisioningPowerDown
}

// rightfulHolder is the table of the manual, written out apart from the rules.
func rightfulHolder(host *Host) Holder {
	group, _, _ := strings.Cut(string(host.State), "/")
	switch {
	case host.BMCRestart.ByOperator:
		return HolderOperator
	case host.State == Ready, host.State == AssignedReady,
		host.State == Failed && host.Failure.Cause == ProvisioningFailed:
		return HolderPowerManager
	case host.State == AssignedRebooting, host.State == PowerCycling:
		return HolderReboot
	case group == "Assigned":
		return HolderProvisioning
	case group == "Reprovisioning":
		return HolderDPUReprovisioning
	case group == "HostReprovisioning":
		return HolderHostReprovisioning
	case group == "Releasing":
		return HolderRelease
	}
	return HolderNone
}

// checkWrite judges a write as it leaves.
func (r *referee) checkWrite(w *world, message Message, write *Write) {
	host := &w.stored
	holder := rightfulHolder(host)
	promise(2, holder != HolderNone && write.Holder() == holder && host.Permits(write),
		"a write does not come from the token's holder")
	promise(4, host.PendingWrite.ID == write.ID, "a write left before its intent was stored")
	promise(2, !w.paused, "a write left while the site was paused")
	promise(2, w.travelling == 0 && !w.uploading && w.switching == "",
		"a write left while an earlier one could still land")
	if holder == HolderPowerManager {
		managed := host.DesiredPower == spec.DesiredOn || host.DesiredPower == spec.DesiredOff ||
			write.Command == driver.BootDisk
		promise(2, managed && !host.Maintenance, "the power manager wrote to a host that it only watches")
	}
	promise(2, holder != HolderOperator || r.resetAsked && write.Command == driver.RestartBMC,
		"an operator's token was used for what nobody had asked")
	observed, _ := message.(Observed)
	promise(2, len(observed.BMCs) > 0, "a write left without a fresh reading")
	// A BMC that cannot be read can still be restarted.
	bmc := observed.BMCs[spec.HostTarget]
	unread := write.Command == driver.RestartBMC && (bmc.Err != nil || write.Target != spec.HostTarget)
	promise(2, unread || bmc.Err == nil && bmc.Serial == host.Hardware.Of(spec.HostTarget).Serial,
		"a write left for another machine")
	r.checkFlash(w, write, observed.BMCs)
	if write.Command == driver.EraseDrive {
		promise(5, r.deleted && !host.HasInstance() && w.ReleaseErase == EraseRedfish, "a drive was erased without a delete")
	}
}

// checkFlash holds a write to what the BMCs are really doing. Reeve cannot know of work that began
// after its last look, nor of somebody else's on a BMC that it cannot read.
func (r *referee) checkFlash(w *world, write *Write, readings []BMCReading) {
	if r.tasksForgotten {
		return
	}
	switch write.Command {
	case driver.GracefulOff, driver.ForceOff, driver.WarmRestart, driver.RestartBMC:
		since, writing := w.writingSince()
		unread := write.Holder() == HolderOperator && readings[spec.HostTarget].Err != nil && w.stored.Tasks == nil
		promise(2, !writing || since >= w.sampledAt || unread, "a write would cut a flash or an erase short")
	default:
		for target, task := range w.tasks[:foreignSlot] {
			elsewhere := write.Command == driver.StartUpdate && write.Target != spec.Target(target)
			promise(2, task.state != driver.TaskRunning || task.kind != plainTask || elsewhere,
				"a write left while a BMC was writing firmware or erasing")
		}
	}
}
