package lifecycle

import (
	"cmp"
	"fmt"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// passwordLateness is how long after a write a BMC may still begin to want the new password.
const passwordLateness = time.Hour

// PasswordAnswered is the result of a [PasswordCall].
type PasswordAnswered struct {
	ID OperationID
	// LoggedIn answers CheckPassword, and Sender answers AskSender.
	LoggedIn spec.Secret
	Sender   SenderState
	Err      *driver.BMCError
}

// SenderState is how a shared change stands on the host that sends it.
type SenderState string

// The states. The zero value says that the store did not answer.
const (
	SenderAtWork       SenderState = "at-work"
	SenderInDoubt      SenderState = "in-doubt"
	SenderHasChanged   SenderState = "changed"
	SenderHasNoSuccess SenderState = "no-success"
	SenderIsGone       SenderState = "gone"
)

// SenderState answers another host's question about a change that it shares with this one.
func (h *Host) SenderState(asked PasswordChange) SenderState {
	for target := range h.Spec.Targets() {
		switch change := h.passwordChange(target); {
		case change.ID != asked.ID || change.Step == passwordAwaitsSender:
		case h.passwordIsInDoubt(target):
			return SenderInDoubt
		default:
			return SenderAtWork
		}
	}
	if target, found := h.Spec.TargetOf(asked.SenderDPU); found && h.Spec.Endpoint(target).Password == asked.Password {
		return SenderHasChanged
	}
	return SenderHasNoSuccess
}

// Kind names the message.
func (PasswordAnswered) Kind() string { return "password-answered" }

func (m PasswordAnswered) apply(t *turn) *spec.RequestError {
	if t.Live.Passwords == nil || m.ID == 0 || m.ID != t.Live.Passwords.Call.ID {
		return nil
	}
	call := t.Live.Passwords.Call
	t.editPasswordPace(func(pace *PasswordPace) { pace.Call = PasswordCall{} })
	// An operator may have edited the registration meanwhile.
	if call.Target >= t.Spec.Targets() || t.passwordChange(call.Target) != call.Change {
		return nil
	}
	switch call.Kind {
	case SendPassword:
		t.passwordSent(call.Target, call.Change, m.Err)
	case CheckPassword:
		t.passwordChecked(call.Target, call.Change, m)
	case AskSender:
		t.senderAsked(call.Target, call.Change, m.Sender)
	}
	return nil
}

// passwordSent does not rely on the BMC's answer. Any change that may have arrived is checked by a login.
func (t *turn) passwordSent(target spec.Target, change PasswordChange, bmcErr *driver.BMCError) {
	change.Expires, change.LastError = time.Time{}, bmcErr.Text()
	if bmcErr == nil || bmcErr.Unanswered {
		change.MayLandUntil = t.now.Add(passwordLateness)
	} else {
		change.Likelier = false
	}
	switch {
	case bmcErr == nil || bmcErr.Unanswered:
	case t.passwordsMustWait() && bmcErr.Harmless():
		change.TriesLeft++
	case (bmcErr.Kind == driver.Credentials || bmcErr.Kind == driver.Unsupported) && change.MayLandUntil.IsZero():
		t.keepOldPassword(target, change.LastError)
		return
	case bmcErr.Kind != driver.Temporary:
		change.TriesLeft = 0
	}
	t.setPasswordChange(target, change)
}

func (t *turn) passwordChecked(target spec.Target, change PasswordChange, m PasswordAnswered) {
	change.BothRefused = m.Err != nil && m.Err.Kind == driver.Credentials
	t.setPasswordChange(target, change)
	switch {
	case m.Err != nil:
		if t.retryPasswordLater(target, m.Err) >= steadyReadings {
			t.doubtPassword(target, "has taken neither of its two passwords, so Reeve keeps both: "+m.Err.Text())
		}
	case m.LoggedIn == change.Password:
		t.takeOtherPassword(target, change)
	case change.Replaced:
		t.endPasswordChange(target)
		t.emitForOperator(Event{Kind: EventConfigured, Message: t.Spec.BMCName(target) + " takes the given password"})
	case change.TriesLeft > 0:
		change.Step, change.Likelier, change.SendBy = passwordToSend, false, time.Time{}
		t.setPasswordChange(target, change)
		t.retryPasswordLater(target, nil)
	case t.now.Before(change.MayLandUntil):
		// From here on the old one is tried first, so that the wait costs no refused login.
		change.Likelier = false
		t.setPasswordChange(target, change)
		t.retryPasswordLater(target, nil)
		t.doubtPassword(target, "was sent a new password, and still takes the old; Reeve keeps both for an hour, "+
			"in case the change comes late")
	default:
		t.keepOldPassword(target, cmp.Or(change.LastError, "the BMC raised no objection, but still takes the old one"))
	}
}

func (t *turn) senderAsked(target spec.Target, change PasswordChange, sender SenderState) {
	switch sender {
	case SenderHasChanged:
		change.Likelier = true
	case SenderHasNoSuccess:
		change.LastError = "host " + change.Sender + ", which shares it, did not succeed, and says why"
	case SenderIsGone:
		change.LastError = "host " + change.Sender + ", which was to change it, has been removed"
		change.MayLandUntil = t.now.Add(passwordLateness)
	case SenderInDoubt:
		t.doubtPassword(target, "is shared with host "+change.Sender+", which is in doubt of its password and says why")
		t.retryPasswordLater(target, nil)
		return
	default:
		t.askSenderSoon(target)
		return
	}
	change.Step = passwordToCheck
	t.setPasswordChange(target, change)
	t.editPasswordPace(func(pace *PasswordPace) { pace.Retries[target] = 0 })
}

// askSenderSoon asks at short intervals, because this host holds up the next rotation until it sees the sender end.
func (t *turn) askSenderSoon(target spec.Target) {
	const maxDoublings = 16
	longest := t.env.BMCRetryInterval
	if t.env.Paused {
		longest = t.env.PowerPollInterval
	}
	t.editPasswordPace(func(pace *PasswordPace) {
		pace.NotBefore[target] = t.now.Add(min(soonestReading<<min(pace.Retries[target], maxDoublings), longest))
		pace.Retries[target]++
	})
}

// doubtPassword tells the operator once. The words continue a sentence that begins with the BMC.
func (t *turn) doubtPassword(target spec.Target, words string) {
	if !t.passwordIsInDoubt(target) {
		message := t.Spec.BMCName(target) + " " + words
		t.raiseOnPassword(PasswordInDoubt, target, message)
		t.emitForOperator(Event{Kind: EventProblem, Message: message})
	}
}

func (t *turn) endPasswordChange(target spec.Target) {
	t.setPasswordChange(target, PasswordChange{})
	t.clearPasswordConditions(target)
	t.editPasswordPace(func(pace *PasswordPace) { pace.NotBefore[target], pace.Retries[target] = time.Time{}, 0 })
}

// takeOtherPassword makes the change's password the registration's, once it has logged in.
func (t *turn) takeOtherPassword(target spec.Target, change PasswordChange) {
	t.Spec = t.Spec.WithPassword(target, change.Password)
	t.endPasswordChange(target)
	if t.bmcCondition(target).Code != "" {
		t.Live.NotBefore = time.Time{}
		t.refresh(spec.TargetSet(0).With(target))
	}
	if change.Replaced {
		t.reportUnchangedPassword(target, fmt.Sprintf("%s refuses the password that was given, and takes the one that "+
			"a rotation has set, so that is kept; if an inventory has the old one, take it out", t.Spec.BMCName(target)))
		return
	}
	t.PasswordRotatedAt = t.now
	t.emitForOperator(Event{
		Kind: EventPasswordChanged, Message: t.Spec.BMCName(target) + " takes its new password, so the old one is dropped",
	})
}

func (t *turn) keepOldPassword(target spec.Target, why string) {
	t.endPasswordChange(target)
	t.reportUnchangedPassword(target, fmt.Sprintf("the password of %s was not changed: %s", t.Spec.BMCName(target), why))
}

func (t *turn) reportUnchangedPassword(target spec.Target, message string) {
	t.raiseOnPassword(PasswordNotChanged, target, message)
	t.emitForOperator(Event{Kind: EventPasswordNotChanged, Message: message})
}
