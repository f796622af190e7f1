package lifecycle

import (
	"crypto/sha256"
	"fmt"

	"example.com/reeve/actors/spec"
)

// ownInstance refuses a tenant's message once the host has moved on from the instance that it names.
func (t *turn) ownInstance(id string) *spec.RequestError {
	if id == "" || id != t.Instance.ID {
		return &spec.RequestError{Code: spec.CodeNotFound, Message: "the instance has ended"}
	}
	t.startReservedInstance()
	return nil
}

// ChangeInstance edits an instance, and reboots it if asked. All of it happens, or none.
type ChangeInstance struct {
	InstanceID    string
	Labels        spec.Optional[spec.Labels]
	LabelEdit     spec.LabelEdit
	Script        spec.Optional[Script]
	UserData      spec.Optional[spec.Secret]
	NetworkConfig spec.Optional[spec.Secret]
	Completion    spec.Optional[Completion]
	DesiredPower  spec.Optional[spec.DesiredPower]
	// Image and Script each take the other's place.
	Image    spec.Optional[*Image]
	SSHKeys  spec.Optional[[]SSHKey]
	RootDisk spec.Optional[RootDiskHints]

	// Reinstall and ApplyUpdates each imply Reboot.
	Reboot, Reinstall, ApplyUpdates bool

	// Vetted is the [SeedPlan.Digest] of what the sender found fit for cloud-init, if it looked.
	Vetted string
}

// SeedPlan is an instance's user data, and whether that must be able to phone home.
type SeedPlan struct {
	UserData  spec.Secret
	PhoneHome bool
}

// SeedOf gives what the instance would have after the change.
func (m ChangeInstance) SeedOf(instance *Instance) SeedPlan {
	// A new completion counts from the next attempt, but the running one is served the new user data.
	awaited := !m.Reinstall && instance.Attempt.Armed && instance.Attempt.Completion == CompletionPhoneHome
	return SeedPlan{UserData: m.UserData.Or(instance.Spec.UserData),
		PhoneHome: awaited || m.completionOf(instance.Spec) == CompletionPhoneHome}
}

// completionOf gives an instance that turns from a script to an image the default of images.
func (m ChangeInstance) completionOf(was *InstanceSpec) Completion {
	if was.Image == nil && m.Image.Value != nil {
		return m.Completion.Or(CompletionPhoneHome)
	}
	return m.Completion.Or(was.Completion)
}

// Digest names the plan without holding the user data.
func (s SeedPlan) Digest() string {
	return fmt.Sprintf("%t %x", s.PhoneHome, sha256.Sum256([]byte(s.UserData)))
}

// Kind names the message.
func (ChangeInstance) Kind() string { return "change-instance" }

func (m ChangeInstance) apply(t *turn) *spec.RequestError {
	if err := t.ownInstance(m.InstanceID); err != nil {
		return err
	}
	if t.Instance.Deleting {
		return errDeleting
	}
	if err := t.refuseIfLocked(); err != nil && (m.Reboot || m.Reinstall || m.ApplyUpdates || m.DesiredPower.Set) {
		return err
	}
	if seed := m.SeedOf(&t.Instance); m.Vetted != "" && seed.PhoneHome && seed.Digest() != m.Vetted {
		return wrongState(
			"the instance's user data, completion or attempt changed while this request was being checked; send it again")
	}
	if err := t.changeInstanceSpec(m); err != nil {
		return err
	}
	if m.Reboot || m.Reinstall || m.ApplyUpdates {
		if err := t.requestReboot(m.Reinstall, m.ApplyUpdates); err != nil {
			return err
		}
	}
	switch desired := m.DesiredPower.Value; {
	case !m.DesiredPower.Set:
	case desired != spec.DesiredOn && desired != spec.DesiredOff:
		return spec.Invalid("desiredPowerState", spec.Quoted(string(desired))+" is neither on nor off")
	case t.DesiredPower == spec.DesiredUnmanaged:
		return wrongState("an operator has disabled power management for this host")
	case desired != t.DesiredPower:
		t.setDesiredPower(desired)
		t.emitForTenant(Event{Kind: EventInstanceChanged, Message: "the desired power state is " + string(desired)})
	}
	return nil
}

func (t *turn) requestReboot(reinstall, applyUpdates bool) *spec.RequestError {
	if reinstall {
		if err := t.Instance.Spec.CheckArmable(t.env.Settings); err != nil {
			return err
		}
	}
	retryUpdate := t.Failure.Cause == ReprovisioningFailed
	switch {
	case t.State.updating():
		return wrongState("the host is busy with a firmware update (" + string(t.State) + "); ask again when that has ended")
	case t.State.rescuing() && (!reinstall || applyUpdates && t.Queue != nil):
		return t.rebootInRescue(applyUpdates)
	case retryUpdate && (!applyUpdates || t.State != Failed):
		return errUpdateFailed
	case retryUpdate && t.FirmwareJob.Withdrawn:
		return RetryWithdrawn()
	case applyUpdates && (retryUpdate || t.Queue != nil) && t.identityDoubt() != "":
		return wrongState("the host's firmware cannot be updated until an operator has checked its hardware")
	case reinstall:
	case t.Instance.Evidence == "":
		return wrongState("the install has shown no evidence, so a plain reboot cannot make the instance Ready: " +
			tenantWaysOut)
	case t.State == AssignedRebooting && (!applyUpdates || t.Queue == nil), t.State.onlyRestarts():
		return wrongState("the instance is already rebooting")
	}
	if t.State.onlyRestarts() && applyUpdates && t.Queue != nil {
		return wrongState("the host is being restarted; ask again when that has ended")
	}
	if retryUpdate || applyUpdates && t.Queue != nil {
		if err := t.env.requireFormat(FormatConditions); err != nil {
			return err
		}
	}
	t.Failure = Failure{}
	t.Instance.clearProblem()
	t.setPowerAfterWorkflow(spec.DesiredOn)
	switch {
	case retryUpdate:
		t.carryOut(t.beginUpdate(FirmwareJob{Update: t.FirmwareJob.Update, Reinstall: reinstall, Reboot: true, Retry: true}))
	case applyUpdates && t.Queue != nil:
		t.carryOut(t.beginUpdate(FirmwareJob{Update: t.dequeueUpdate(), Reinstall: reinstall, Reboot: true}))
	case reinstall:
		t.carryOut(t.beginInstall())
	default:
		t.carryOut(t.beginReboot())
	}
	return nil
}

// Accept makes an instance Ready on its tenant's word.
type Accept struct{ InstanceID string }

// Kind names the message.
func (Accept) Kind() string { return "accept" }

func (m Accept) apply(t *turn) *spec.RequestError {
	if err := t.ownInstance(m.InstanceID); err != nil {
		return err
	}
	switch {
	case t.Instance.Deleting:
		return errDeleting
	case t.State == AssignedReady && t.installIsInDoubt():
		t.disarm()
		t.clearDoubtOfInstall()
		t.Instance.Evidence = EvidenceManual
		t.emitForTenant(Event{Kind: EventProblemCleared, Evidence: EvidenceManual, Message: "the instance was accepted"})
	case t.State == AssignedReady && t.Instance.Evidence == EvidenceManual:
	case t.Instance.Evidence == "" && t.Instance.Attempt.Agent.RootDisk == RootDiskOverwritten &&
		t.env.RestoredAt.IsZero():
		return wrongState("the image has not been written to its end, so the disk holds no OS; " +
			"wait for the install or start it again, or delete the instance")
	case t.State.provisioning(), t.State == Failed && t.Failure.Cause == ProvisioningFailed:
		t.Failure = Failure{}
		t.carryOut(installPurpose{}.succeed(t, EvidenceManual))
	default:
		return wrongState("the instance is " + string(t.InstanceStatus()) +
			"; only an install that is waiting, is in doubt or has failed can be accepted")
	}
	return nil
}

// Delete ends an instance and releases its host.
type Delete struct{ InstanceID string }

// Kind names the message.
func (Delete) Kind() string { return "delete" }

func (m Delete) apply(t *turn) *spec.RequestError {
	if err := t.ownInstance(m.InstanceID); err != nil || t.Instance.Deleting {
		return err
	}
	t.Instance.Deleting, t.ReleaseDue = true, true
	// Nothing may be installed any more, and the attempt's URLs stop working.
	t.Instance.Attempt.Armed, t.FirmwareJob.Reinstall = false, false
	t.Instance.Attempt.Token = ""
	t.emitForTenant(Event{Kind: EventDeleteAccepted, Message: "the instance is being deleted"})
	if t.Failure.Cause != ReprovisioningFailed {
		t.Failure = Failure{}
	}
	// An update hands the host over by itself, as soon as no firmware is being written.
	if !t.State.updating() {
		t.carryOut(t.beginRelease())
	}
	return nil
}
