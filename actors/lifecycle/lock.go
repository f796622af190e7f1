package lifecycle

import (
	"cmp"
	"strings"
	"time"

	"example.com/reeve/actors/spec"
)

// HostLock is an operator's hold on a host's power token. The host's workflow stands still under it.
type HostLock struct {
	// Reason is shown to the tenant.
	Reason string    `json:"reason"`
	Since  time.Time `json:"since"`
	// Off holds the host off. Graceful asks its OS first.
	Off      bool `json:"off,omitzero"`
	Graceful bool `json:"graceful,omitzero"`
	// OffSince is when Off was asked for, and AfterRestore the site's RestoredAt of that time.
	OffSince     time.Time `json:"offSince,omitzero"`
	AfterRestore time.Time `json:"afterRestore,omitzero"`

	// AskedAt is when the OS was asked.
	AskedAt time.Time `json:"askedAt,omitzero"`
	// Tries counts the forced offs since the host last stayed Off, the last of them at TriedAt.
	Tries     int       `json:"tries,omitzero"`
	TriedAt   time.Time `json:"triedAt,omitzero"`
	LastError string    `json:"lastError,omitzero"`
	// WasOff says that the host has lost its power under the lock, or has been told to.
	WasOff bool `json:"wasOff,omitzero"`
}

// editLock replaces the lock if the edit changes it.
func (t *turn) editLock(edit func(*HostLock)) {
	next := *t.Lock
	if edit(&next); next != *t.Lock {
		t.Lock = &next
	}
}

// passesPause says that the lock switches its host off although the site is paused. One that a restored database has
// brought back does not, since it may have been lifted after the backup.
func (l *HostLock) passesPause(env Env) bool {
	return l != nil && l.Off && env.Paused && (env.RestoredAt.IsZero() || l.AfterRestore.Equal(env.RestoredAt))
}

// describe is fit for the tenant.
func (l *HostLock) describe() string {
	if l.Off {
		return "an operator has locked the host, and holds it off: " + l.Reason
	}
	return "an operator has locked the host: " + l.Reason
}

// refuseIfLocked is for a request that would change the host's power.
func (s *Status) refuseIfLocked() *spec.RequestError {
	if s.Lock == nil {
		return nil
	}
	return wrongState(s.Lock.describe() + "; ask again once it is unlocked")
}

// Lock gives the power token to the operator, in any state, or changes the lock that the host has.
type Lock struct {
	Reason string
	// Off stays as it is unless it is set.
	Off      spec.Optional[bool]
	Graceful bool
}

// Kind names the message.
func (Lock) Kind() string { return "lock" }

func (m Lock) apply(t *turn) *spec.RequestError {
	reason := strings.TrimSpace(m.Reason)
	switch badReason := spec.CheckReason("reason", reason); {
	case reason == "":
		return spec.Invalid("reason", "is required, because the tenant is shown it")
	case badReason != nil:
		return badReason
	case m.Graceful && !m.Off.Value:
		return spec.Invalid("graceful", "goes only with off")
	case m.Off.Value && t.refuseIfDuplicate() != nil:
		return t.refuseIfDuplicate()
	}
	if err := t.env.requireFormat(FormatConditions); err != nil {
		return err
	}
	before := cmp.Or(t.Lock, &HostLock{Since: t.now})
	next := *before
	next.Reason = reason
	if m.Off.Set {
		next.Off, next.Graceful, next.Tries, next.AfterRestore = m.Off.Value, m.Graceful, 0, t.env.RestoredAt
		next.OffSince = t.sinceWhile(next.Off, next.OffSince)
		t.clearCondition(LockNotKept)
	}
	if next == *before {
		return nil
	}
	t.Lock = &next
	if t.stateHolder() == HolderPowerManager {
		t.StateProgress = StateProgress{}
		t.resetPowerManager()
	}
	t.Live.NotBefore, t.Live.NeedsActivity = time.Time{}, next.Off
	t.forgetReadings()
	t.emitForTenant(Event{Kind: EventLocked, Message: next.describe()})
	return nil
}

// Unlock gives the power token back, if the host is locked.
type Unlock struct{}

// Kind names the message.
func (Unlock) Kind() string { return "unlock" }

func (Unlock) apply(t *turn) *spec.RequestError {
	lock := t.Lock
	if lock == nil {
		return nil
	}
	t.Lock = nil
	if t.State == ReleasingPoweringOff {
		// The release has left this to the operator for as long as the lock lasted.
		t.Override = nil
	}
	t.clearCondition(LockNotKept)
	t.resumeClock()
	if lock.WasOff {
		t.resumeAfterPowerLoss()
	}
	t.Manager.Urgent = powerGoal(t.DesiredPower) != ""
	t.forgetReadings()
	t.emitForTenant(Event{Kind: EventUnlocked, Message: "an operator has unlocked the host"})
	return nil
}

// resumeAfterPowerLoss has the workflow start the host again, at no cost to its budgets.
func (t *turn) resumeAfterPowerLoss() {
	sequence := &t.StateProgress.Sequence
	switch {
	case sequence.running() && sequence.Step != stepOff:
		sequence.goTo(stepBoot)
	case !sequence.running() && t.State.updating() && t.updateNeedsPower():
		*sequence = t.switchOnForUpdate()
	}
	if attempt := t.RunningAttempt(); attempt != nil {
		attempt.Restarts = 0
	}
	t.Erase.Starts = 0
}

// answerLocked keeps a script that would install or erase from a machine that an operator has taken.
func (t *turn) answerLocked() BootAnswer {
	switch attempt := t.RunningAttempt(); {
	case attempt == nil:
	case attempt.Installed:
		return toDisk("the OS is installed")
	case attempt.ServeValid:
		t.voidServe("the machine asked again while the host was locked")
	}
	return BootAnswer{Kind: AskAgain, Delay: t.env.RetryDelay, Note: "an operator has locked the host"}
}
