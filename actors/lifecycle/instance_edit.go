package lifecycle

import (
	"cmp"
	"maps"
	"slices"

	"example.com/reeve/actors/spec"
)

// applyTo gives the spec that the change asks for.
func (m ChangeInstance) applyTo(was *InstanceSpec) (*InstanceSpec, *spec.RequestError) {
	next := *was
	labels, err := m.LabelEdit.Over(m.Labels.Or(was.Labels))
	if err != nil {
		return nil, err
	}
	if m.Image.Value != nil {
		next.Script = ""
	}
	if m.Script.Value != "" || m.Image.Set && m.Image.Value == nil {
		next.Image, next.RootDisk = nil, RootDiskHints{}
	}
	next.Labels, next.Script, next.Image = labels, m.Script.Or(next.Script), m.Image.Or(next.Image)
	next.UserData, next.NetworkConfig = m.UserData.Or(was.UserData), m.NetworkConfig.Or(was.NetworkConfig)
	next.SSHKeys, next.RootDisk = m.SSHKeys.Or(was.SSHKeys), m.RootDisk.Or(next.RootDisk)
	next.Completion = m.completionOf(was)
	return next.Check()
}

// sameEditable compares all that a [ChangeInstance] can set.
func sameEditable(a, b *InstanceSpec) bool {
	return maps.Equal(a.Labels, b.Labels) && a.Script == b.Script && a.UserData == b.UserData &&
		a.NetworkConfig == b.NetworkConfig && a.Completion == b.Completion && sameImage(a.Image, b.Image) &&
		slices.Equal(a.SSHKeys, b.SSHKeys) && a.RootDisk == b.RootDisk
}

func (t *turn) changeInstanceSpec(m ChangeInstance) *spec.RequestError {
	was := t.Instance.Spec
	wanted, err := m.applyTo(was)
	if err != nil {
		return err
	}
	wanted = wanted.withDefaults(t.Spec)
	if sameEditable(wanted, was) {
		return nil
	}
	if err := cmp.Or(t.checkEditWhileArmed(wanted, m.Reinstall), t.checkInstanceStorable(wanted)); err != nil {
		return err
	}
	if t.FirmwareJob.Reinstall {
		if err := wanted.CheckArmable(t.env.Settings); err != nil {
			return err
		}
	}
	if t.Instance.Attempt.Armed && !sameImage(wanted.Image, was.Image) {
		wanted.ArmedImage = was.imageOfAttempt()
	}
	t.Instance.Spec = wanted
	t.emitForTenant(Event{Kind: EventInstanceChanged, Message: "the instance was edited"})
	return nil
}

// checkEditWhileArmed keeps the running attempt what it was armed as, and on the disk that it was armed for.
func (t *turn) checkEditWhileArmed(wanted *InstanceSpec, reinstall bool) *spec.RequestError {
	const later = "while an install is armed; wait for that to end, or send the change with rebootWithCustomIpxe"
	was, armed := t.Instance.Spec, t.Instance.Attempt.Armed
	switch {
	case was.installs() && !wanted.installs() && (armed || t.FirmwareJob.Reinstall):
		field := "ipxeScript"
		if was.Image != nil {
			field = "image"
		}
		return spec.Invalid(field, "cannot be removed while an install is armed")
	case !armed || reinstall:
	case (was.Image == nil) != (wanted.Image == nil):
		return wrongState("an instance cannot change between a script and an image " + later)
	case was.RootDisk != wanted.RootDisk:
		return wrongState("rootDisk cannot change " + later)
	}
	return nil
}
