package lifecycle

import "example.com/reeve/actors/spec"

// sameBMCIn finds one of a registration's BMCs in another. It goes by the address first, since a password stays with
// its BMC when DPUs are renamed or change places.
func sameBMCIn(other, registered *spec.Host, target spec.Target) (spec.Target, bool) {
	for candidate := range other.Targets() {
		if other.Endpoint(candidate).SameSystem(registered.Endpoint(target)) {
			return candidate, true
		}
	}
	return other.TargetOf(registered.DPUName(target))
}

// checkPasswordEdits keeps a registration from pulling an account away under a change that is making progress, and
// from pushing out a password that may be the only one to log in.
func (t *turn) checkPasswordEdits(next *spec.Host) *spec.RequestError {
	for target := range t.Spec.Targets() {
		was, change := t.Spec.Endpoint(target), t.passwordChange(target)
		if !change.running() || change.Replaced {
			continue
		}
		var is spec.Endpoint
		now, kept := sameBMCIn(next, t.Spec, target)
		if kept {
			is = next.Endpoint(now)
		}
		isThird := kept && is.Password != was.Password && is.Password != change.Password
		if !was.SameLogin(is) && !t.passwordIsInDoubt(target) || isThird && !change.BothRefused {
			return wrongState("the password of " + t.Spec.BMCName(target) + " is being changed; " +
				"edit its address or login once that has ended")
		}
	}
	return nil
}

// carryPasswordsOver follows a change of the registration. A rotated password may be known to nobody else, so one that
// is typed over it, as by an old inventory, must log in before it is dropped.
func (t *turn) carryPasswordsOver(before *Host) {
	t.PasswordChanges, t.Live.Passwords = nil, nil
	for target := range t.Spec.Targets() {
		earlier, known := sameBMCIn(before.Spec, t.Spec, target)
		// IPMI cannot try two passwords.
		if !known || t.Spec.Endpoint(target).Protocol() == spec.IPMI {
			continue
		}
		was, is := before.Spec.Endpoint(earlier).Password, t.Spec.Endpoint(target).Password
		change := before.passwordChange(earlier)
		if change.DPU = t.Spec.DPUName(target); was == is {
			t.setPasswordChange(target, change)
			continue
		}
		t.clearPasswordConditions(target)
		spare := was
		if change.Replaced || change.running() && change.Password != is {
			spare = change.Password
		}
		if spare != is && (change.running() || !t.PasswordRotatedAt.IsZero()) {
			t.setPasswordChange(target, PasswordChange{DPU: change.DPU, Password: spare, Step: passwordToCheck, Replaced: true})
		}
	}
}
