package lifecycle_test

import (
	"cmp"
	"slices"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

const firstPassword spec.Secret = "password-0"

var weakPassword = &driver.BMCError{Kind: driver.Refused, Message: "the password is too simple"}

// accounts is the one account of each of the machine's BMCs.
type accounts struct {
	passwords [1 + spec.MaxDPUs]spec.Secret
	// nextChange, when set, decides what becomes of each change.
	nextChange           func() writeFate
	changes, refusedOnce int
	// otherSender is how a change stands on the other host behind the same BMC.
	otherSender SenderState
	// overruled says that an operator's own edit may have cost a login.
	overruled bool
}

func (w *world) password(target spec.Target) spec.Secret {
	return cmp.Or(w.passwords[target], firstPassword)
}

// logIn tries the passwords in the driver's order.
func (w *world) logIn(target spec.Target, access driver.Access) (spec.Secret, *driver.BMCError) {
	if fault := cmp.Or(w.readFault, w.faultOf(target)); fault != nil && !fault.WantsNewPassword {
		return "", fault
	}
	switch right := w.password(target); right {
	case access.Password:
		return right, nil
	case access.OtherPassword:
		w.refusedOnce++
		return right, nil
	}
	return "", badPassword
}

func (w *world) startPasswordCall(call PasswordCall) {
	answer, process, late := PasswordAnswered{ID: call.ID}, w.process, time.Duration(0)
	switch access := w.stored.Access(call.Target); call.Kind {
	case AskSender:
		answer.Sender = w.otherSender
	case CheckPassword:
		answer.LoggedIn, answer.Err = w.logIn(call.Target, access)
	case SendPassword:
		promise(2, !w.paused, "a password was sent while the site was paused")
		promise(4, slices.Contains(w.stored.Passwords(), call.Change.Password), "a password left before it was stored")
		answer.Err, late = w.changePassword(call)
	}
	w.after(bmcLatency+late, func() {
		if process == w.process {
			_, _ = w.deliver(answer)
		}
	})
}

func (w *world) changePassword(call PasswordCall) (*driver.BMCError, time.Duration) {
	access := driver.Access{Endpoint: w.stored.Spec.Endpoint(call.Target), OtherPassword: call.Change.Password}
	if loggedIn, fault := w.logIn(call.Target, access); fault != nil || loggedIn == call.Change.Password {
		return fault, 0
	}
	var fate writeFate
	if w.changes++; w.nextChange != nil {
		fate = w.nextChange()
	}
	if !fate.ignored && (fate.fault == nil || fate.fault.Unanswered) {
		before := w.password(call.Target)
		w.after(bmcLatency/2+fate.lands, func() {
			// A request that was signed with an older password is refused.
			if w.password(call.Target) == before {
				w.passwords[call.Target] = call.Change.Password
			}
		})
	}
	return fate.fault, fate.replies
}

// rotate does what the store does with a request.
func (w *world) rotate(password spec.Optional[spec.Secret]) error {
	plan, refusal := PlanRotation(&w.stored, []*Host{&w.stored}, password, w.env())
	if refusal != nil {
		return refusal
	}
	return w.reserve(plan[w.stored.Name])
}

// shareRotation is a request that has named another host behind the host's own BMC. That one sends after a while.
func (w *world) shareRotation(password spec.Secret, after time.Duration, end SenderState) error {
	other := Host{Name: "n2", Spec: &spec.Host{BMC: w.stored.Spec.BMC}}
	plan, refusal := PlanRotation(&other, []*Host{&other, &w.stored}, spec.Some(password), w.env())
	if refusal != nil {
		return refusal
	}
	if len(plan[w.stored.Name].Changes) == 0 {
		return nil
	}
	w.otherSender = SenderAtWork
	w.after(after, func() {
		if w.otherSender = end; end != SenderHasNoSuccess {
			w.passwords[spec.HostTarget] = password
		}
	})
	return w.reserve(plan[w.stored.Name])
}

// checkLogins wants every BMC's password on record, at all times. An operator can overrule that by typing one
// before any rotation or when the BMC has refused both, and by adding a DPU.
func (r *referee) checkLogins(w *world, message Message, host *Host) {
	if _, typed := message.(Configure); typed && !slices.Equal(host.Passwords(), w.stored.Passwords()) {
		bothRefused := slices.ContainsFunc(w.stored.PasswordChanges.List(), func(c PasswordChange) bool {
			return c.BothRefused
		})
		w.overruled = w.overruled || w.stored.PasswordRotatedAt.IsZero() || bothRefused ||
			len(host.Spec.DPUs) > len(w.stored.Spec.DPUs)
	}
	for target := range host.Spec.Targets() {
		access, right := host.Access(target), w.password(target)
		promise(4, w.overruled || access.Password == right || access.OtherPassword == right,
			"the password that a BMC takes is not on record")
	}
}
