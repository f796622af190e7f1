package lifecycle

import (
	"slices"
	"strings"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// readVersions reads the running versions.
func (t *turn) readVersions() (Comparison, bool) {
	update := t.FirmwareJob.Update
	seen := t.requestReading(Query{DPUs: update.Kind == UpdateDPUs, Firmware: true})
	if seen == nil {
		return Comparison{}, false
	}
	comparison := update.Compare(t.Spec, seen.BMCs)
	t.Live.HeldUpBy = comparison.Unread
	return comparison, comparison.Unread == ""
}

func (t *turn) beginVerify() decision { return goTo(t.updateStates().verify).within(t.env.StepTimeout) }

// verify ends the update on the running versions, once whatever was scheduled for this boot is written.
func (t *turn) verify() decision {
	job := &t.FirmwareJob
	if job.Verified {
		return t.confirmBoot()
	}
	t.endTasksByVersion()
	if t.writingFirmware() || job.Error != "" {
		t.requestReading(t.need)
		t.wait(Wait{
			Code: WaitFirmwareWrite, Audience: Operators,
			For:  "the BMCs to write the firmware during this boot",
			Then: "check the versions",
		})
		return keepWaiting()
	}
	if job.RestartBMCs&^job.Restarted != 0 {
		return t.beginBMCRestart(job.RestartBMCs &^ job.Restarted)
	}
	comparison, read := t.readVersions()
	mismatchAt := t.mismatchTime()
	switch err := t.errorOfRefusingTarget(); {
	case err != "" && !job.OfBMC: // A BMC may turn logins down for a while after its own update.
		return fail(ReasonBMC, "the firmware versions could not be read", err)
	case read && comparison.Differing == 0 && !t.Tasks.has(BMCTask.ours):
		return t.verified()
	case !read || t.now.Before(mismatchAt) || t.Live.Steady < steadyReadings:
		t.wait(Wait{
			Code: WaitFirmwareVersions, Audience: Everyone, Until: mismatchAt,
			For:  "the new firmware versions to run",
			Then: "activate it once more, or fail with expected and actual",
		})
	default:
		return t.mismatched(comparison)
	}
	return keepWaiting()
}

// mismatchTime is when versions that still differ count as a mismatch. Some firmware reports its
// new version only well into the boot, and some is written during POST with nothing to show for it.
// So a host that may still be in its firmware is not cycled again for a long time.
func (t *turn) mismatchTime() time.Time {
	job := &t.FirmwareJob
	since := latest(t.StateSince, job.CameOnAt, job.ChangedAt)
	booted := job.Booted || t.BootProgress.Stage.InOS()
	mayCycle := job.ColdCycles < maxColdCycles && !booted
	if t.State == HostReprovisioningVerifyFirmwareVersions && !job.leavesPowerAlone() &&
		(mayCycle || t.BootProgress.Stage == driver.ProgressPOST) {
		return since.Add(t.env.StepTimeout / 2)
	}
	return since.Add(min(t.env.PowerSettleTimeout, t.env.StepTimeout/2))
}

func (t *turn) verified() decision {
	job := &t.FirmwareJob
	job.Verified = true
	if t.State == ReprovisioningVerifyFirmwareVersions && job.ColdCycles > 0 {
		return goTo(ReprovisioningRebootHost).within(t.env.StepTimeout).running(warmRestart(t.bootDeviceForUpdate()))
	}
	t.StateProgress.Deadline = t.now.Add(t.env.StepTimeout)
	if job.BootedWithoutDPUs {
		t.StateProgress.Sequence = warmRestart(t.bootDeviceForUpdate())
	}
	return runAgain()
}

// mismatched sends the image again, restarts the BMC or cycles the host, as far as each is left to try, and
// otherwise fails. It first confirms that no firmware is being written.
func (t *turn) mismatched(comparison Comparison) decision {
	job := &t.FirmwareJob
	differences := strings.Join(comparison.Differences, "; ")
	scheduled := t.Tasks.has(BMCTask.ours)
	t.need.AllFirmware = true
	switch unrestarted := comparison.Differing &^ job.Restarted; {
	case t.requestReading(t.need) == nil:
		t.Live.NeedsActivity = true
	case !t.confirmNothingIsWritten():
	case job.Unsure&comparison.Differing != 0 && !job.Resent && !scheduled:
		// The command whose answer was lost never arrived.
		job.Started, job.Resent = ^(job.Unsure & comparison.Differing), true
		job.ColdCycles, job.Restarted = 0, 0
		return goTo(t.updateStates().install).within(t.env.StepTimeout)
	case job.leavesPowerAlone() && unrestarted != 0 && !scheduled:
		t.emitForOperator(Event{
			Kind: EventProblem, Message: "the new firmware is not running; restarting the BMC", Detail: differences,
		})
		return t.beginBMCRestart(unrestarted)
	case job.ColdCycles < maxColdCycles && (scheduled || !job.leavesPowerAlone()):
		t.emitForOperator(Event{
			Kind: EventProblem, Message: "the new firmware is not running; one more cold cycle", Detail: differences,
		})
		return t.beginColdCycle()
	case scheduled:
		return fail(ReasonUpdate, "the firmware was not written", t.heldUpByTask())
	default:
		return fail(ReasonVersion, "the new firmware is not running: "+spec.Printable(differences, spec.MaxMessageBytes),
			t.listedFirmware(comparison.Differing))
	}
	return keepWaiting()
}

// listedFirmware shows what the BMCs list, first the entries that have to do with the update: the
// version may sit in a spare slot, or under another name.
func (t *turn) listedFirmware(targets spec.TargetSet) string {
	var lists []string
	for i, bmc := range t.seen.BMCs {
		if !targets.Has(spec.Target(i)) || len(bmc.Components) == 0 {
			continue
		}
		var related, others []string
		for _, component := range bmc.Components {
			entry := strings.TrimSpace(component.ID + " " + component.Version)
			if t.FirmwareJob.Update.concerns(component) {
				related = append(related, entry)
			} else {
				others = append(others, entry)
			}
		}
		lists = append(lists, t.Spec.BMCName(spec.Target(i))+" now lists "+strings.Join(slices.Concat(related, others), ", "))
	}
	return spec.Printable(strings.Join(lists, "; "), 2*spec.MaxMessageBytes)
}

func (u *Update) concerns(component driver.Component) bool {
	names := strings.ToLower(component.ID + " " + component.Name)
	for key, version := range u.Versions {
		if strings.Contains(names, strings.ToLower(key)) || strings.Contains(component.Version, version) {
			return true
		}
	}
	return false
}
