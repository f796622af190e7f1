package lifecycle

import (
	"cmp"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// WaitPassword is the wait for any step of a password's change.
const WaitPassword WaitCode = "password"

// PasswordCall asks for a [PasswordAnswered]. A host has one under way at a time.
type PasswordCall struct {
	ID     OperationID
	Kind   PasswordCallKind
	Target spec.Target
	// Change is as it was committed.
	Change PasswordChange
	// Expires is when the caller must have given up.
	Expires time.Time
}

// PasswordCallKind is what a [PasswordCall] does.
type PasswordCallKind string

// The calls. Only the first writes.
const (
	SendPassword  PasswordCallKind = "change-password"
	CheckPassword PasswordCallKind = "check-password"
	// AskSender reads the sender's stored record, and gives what [Host.SenderState] makes of it.
	AskSender PasswordCallKind = "ask-sender"
)

// PasswordPace is the part of a host's password changes that is kept in memory.
type PasswordPace struct {
	// Call has no ID while none is under way.
	Call      PasswordCall
	NotBefore [1 + spec.MaxDPUs]time.Time
	Retries   [1 + spec.MaxDPUs]int
}

func (t *turn) editPasswordPace(edit func(*PasswordPace)) {
	next := *cmp.Or(t.Live.Passwords, &PasswordPace{})
	edit(&next)
	t.Live.Passwords = &next
}

// retryPasswordLater puts off the target's next call, and gives how many retries in a row that makes.
func (t *turn) retryPasswordLater(target spec.Target, bmcErr *driver.BMCError) int {
	t.editPasswordPace(func(pace *PasswordPace) {
		pace.Retries[target]++
		pace.NotBefore[target] = t.now.Add(t.retryDelay(pace.Retries[target], cmp.Or(bmcErr, &driver.BMCError{})))
	})
	return t.Live.Passwords.Retries[target]
}

// changePasswords starts the next call that is due.
func (t *turn) changePasswords() {
	if t.PasswordChanges == nil {
		t.Live.Passwords = nil
		return
	}
	pace := cmp.Or(t.Live.Passwords, &PasswordPace{})
	if until := pace.Call.Expires.Add(t.env.BMCTimeout); pace.Call.ID != 0 && t.now.Before(until) {
		t.waitForPassword(until, "a BMC's answer about its password", "go by that")
		return
	}
	for target := range t.Spec.Targets() {
		change := t.passwordChange(target)
		if !change.Expires.IsZero() {
			// The answer has been lost, with a node or a commit.
			change.MayLandUntil, change.Expires = change.Expires.Add(passwordLateness), time.Time{}
			t.setPasswordChange(target, change)
		}
		if change.Step == passwordToSend {
			t.watchSendingTime(target)
		}
		switch notBefore := pace.NotBefore[target]; {
		case !t.passwordChange(target).running() || t.passwordCall != nil:
		case t.now.Before(notBefore):
			t.waitForPassword(notBefore, change.Step.awaits(), "look again, and keep both passwords meanwhile")
		default:
			t.takePasswordStep(target)
		}
	}
}

func (s passwordStep) awaits() string {
	switch s {
	case passwordAwaitsSender:
		return "the host that shares a BMC to change its password"
	case passwordToSend:
		return "a BMC to be ready for its new password"
	default:
		return "a BMC to show which of two passwords it takes"
	}
}

func (t *turn) waitForPassword(until time.Time, what, then string) {
	t.wait(Wait{Code: WaitPassword, Audience: Operators, Until: until, For: what, Then: then})
}

func (t *turn) takePasswordStep(target spec.Target) {
	switch change := t.passwordChange(target); change.Step {
	case passwordAwaitsSender:
		t.startPasswordCall(AskSender, target)
	case passwordToCheck:
		t.startPasswordCall(CheckPassword, target)
	case passwordToSend:
		if t.maySendPassword(target) {
			change.Step, change.Likelier, change.Expires = passwordToCheck, true, t.now.Add(t.env.CallTimeout())
			change.TriesLeft--
			t.setPasswordChange(target, change)
			t.startPasswordCall(SendPassword, target)
		}
	}
}

func (t *turn) startPasswordCall(kind PasswordCallKind, target spec.Target) {
	t.passwordCall = &PasswordCall{
		ID: t.newOperation(), Kind: kind, Target: target, Change: t.passwordChange(target),
		Expires: t.now.Add(t.env.CallTimeout()),
	}
	t.editPasswordPace(func(pace *PasswordPace) { pace.Call = *t.passwordCall })
	t.waitForPassword(t.passwordCall.Expires.Add(t.env.BMCTimeout), "a BMC's answer about its password", "go by that")
}

// passwordsMustWait covers a change that could end the session of a flash, or be undone by it.
func (t *turn) passwordsMustWait() bool { return t.env.Paused || t.firmwareMayChange() }

// watchSendingTime gives up on a BMC that has been of no use for a whole step, not counting what Reeve holds back.
func (t *turn) watchSendingTime(target spec.Target) {
	change := t.passwordChange(target)
	if !t.env.RestoredAt.IsZero() {
		// The change may have been sent after the backup was taken.
		change.MayLandUntil = cmp.Or(change.MayLandUntil, t.now)
	}
	switch {
	case t.passwordsMustWait():
		change.SendBy = time.Time{}
	case change.SendBy.IsZero():
		change.SendBy = t.now.Add(t.env.StepTimeout)
	case !t.now.Before(change.SendBy):
		change.LastError = cmp.Or(change.LastError, "the BMC could not be read")
		change.Step, change.TriesLeft = passwordToCheck, 0
		if change.MayLandUntil.IsZero() {
			t.keepOldPassword(target, change.LastError)
			return
		}
	}
	t.setPasswordChange(target, change)
	t.wakeAt(change.SendBy)
}

// maySendPassword needs a reading of this turn, in which the BMC is there and is this host's. A new BMC may refuse
// every reading until its first password is changed.
func (t *turn) maySendPassword(target spec.Target) bool {
	switch {
	case t.passwordsMustWait():
		t.waitForPassword(time.Time{}, "the site to be resumed, or a BMC to end its work", "send the new password")
		return false
	case t.observed == nil || !t.observed.Activity:
		// That takes in the DPUs too, and shows a flash that another host of the BMC has started.
		t.Live.Eager, t.Live.NeedsActivity = true, true
		t.waitForPassword(time.Time{}, "a fresh reading of the BMC", "send the new password")
		return false
	}
	why, bmcErr := t.identityDoubt(), t.observed.BMCs[target].Err
	if bmcErr != nil && !bmcErr.WantsNewPassword {
		why = bmcErr.Text()
	}
	if change := t.passwordChange(target); why != "" {
		change.LastError = cmp.Or(change.LastError, why)
		t.setPasswordChange(target, change)
		t.retryPasswordLater(target, bmcErr)
		t.wakeAt(t.Live.Passwords.NotBefore[target])
	}
	return why == ""
}
