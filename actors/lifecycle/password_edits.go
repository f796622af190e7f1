package lifecycle

import (
	"slices"

	"example.com/reeve/actors/spec"
)

// targetIn finds one of a registration's BMCs in another.
func targetIn(registered *spec.Host, dpu string) (spec.Target, bool) {
	i := slices.IndexFunc(registered.DPUs, func(other spec.DPU) bool { return other.Name == dpu })
	return spec.Target(i + 1), dpu == "" || i >= 0
}

// checkPasswordEdits keeps a registration from pulling an account away under a change that is making progress.
func (t *turn) checkPasswordEdits(next *spec.Host) *spec.RequestError {
	for target := range t.Spec.Targets() {
		change := t.passwordChange(target)
		if !change.running() || change.Replaced || t.passwordIsInDoubt(target) {
			continue
		}
		now, kept := targetIn(next, change.DPU)
		if was := t.Spec.Endpoint(target); !kept || !was.SameLogin(next.Endpoint(now)) {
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
		earlier, known := targetIn(before.Spec, t.Spec.DPUName(target))
		if !known {
			continue
		}
		was, is, change := before.Spec.Endpoint(earlier), t.Spec.Endpoint(target), before.passwordChange(earlier)
		if was.Username == is.Username && was.Password == is.Password {
			t.setPasswordChange(target, change)
			continue
		}
		t.clearPasswordConditions(target)
		if was.Username != is.Username || !change.running() && t.PasswordRotatedAt.IsZero() {
			continue
		}
		spare := was.Password
		if change.Replaced || change.running() && change.Password != is.Password {
			spare = change.Password
		}
		if spare != is.Password {
			t.setPasswordChange(target, PasswordChange{
				DPU: t.Spec.DPUName(target), Password: spare, Step: passwordToCheck, Replaced: true,
			})
		}
	}
}
