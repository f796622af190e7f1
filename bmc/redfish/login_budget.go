package redfish

import (
	"net/http"
	"slices"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/internal/lockout"
)

const (
	// triesPerPassword allows for BMCs that now and then refuse a good password, and stays below
	// the three refusals at which the strictest lock an account.
	triesPerPassword = 2
	// triesPerPair is one for each of two passwords, and the spare one.
	triesPerPair = 3
)

// loginBudget counts a BMC's refused logins as the BMC itself does: until the user gets in, or
// nobody has been refused for a while.
type loginBudget struct {
	refusedUsers []string
	lastRefusal  time.Time
}

func (b *loginBudget) spent(now time.Time) int {
	if now.Sub(b.lastRefusal) >= lockout.Pause {
		b.refusedUsers = b.refusedUsers[:0]
	}
	return len(b.refusedUsers)
}

func (b *loginBudget) charge(user string, now time.Time) {
	b.refusedUsers, b.lastRefusal = append(b.refusedUsers[:b.spent(now)], user), now
}

// forbids says why a password may not be shown to the BMC now, if it may not.
func (b *loginBudget) forbids(l *login, now time.Time) *failure {
	switch {
	case now.Before(l.heldUntil) && !l.mustChange:
		return &failure{BMCError: l.refusal.BMCError}
	case b.spent(now) >= lockout.MaxRefusals && !l.proven:
		return fail(driver.Credentials, "%s", lockout.TooManyRefusals(len(b.refusedUsers), b.lastRefusal))
	}
	return nil
}

// forbidsSecondTry leaves out a password's second try if the host's console has had it. It needs the mutex.
func (v *conversation) forbidsSecondTry(l *login) *failure {
	if l.refusals == 0 || v.other != nil || v.access.RetryLogin {
		return nil
	}
	until := v.client.consoleRefusals.CountsUntil(v.access)
	if !v.client.now().Before(until) {
		return nil
	}
	return fail(driver.Credentials, "%s", v.refusedLogin()+lockout.NextTry(until))
}

// refused counts a refusal, and adds to its message what happens next. other is nil, or the login
// of the call's other password.
func (b *loginBudget) refused(l, other *login, f *failure, now time.Time) {
	b.charge(l.access.Username, now)
	l.proven, l.unauthorized = false, f.status == http.StatusUnauthorized
	l.refusals++
	if l.mustChange {
		l.mustChange, l.heldUntil = false, time.Time{}
	}
	exhausted := b.spent(now) >= triesPerPassword
	if exhausted || l.refusals >= triesPerPassword {
		l.hold(f, now.Add(lockout.PauseAfter(l.refusals-triesPerPassword)))
	}
	switch {
	case !exhausted || other == nil || other.refusals == 0:
	case other.spareTry:
		// The change may have come between the two refusals.
		other.spareTry = false
	case other.heldUntil.Before(l.heldUntil):
		// Two passwords of one account get no more tries than one.
		other.refusal, other.heldUntil = l.refusal, l.heldUntil
	}
}

func (b *loginBudget) accepted(l *login) {
	l.proven, l.refusals, l.spareTry = true, 0, false
	b.refusedUsers = slices.DeleteFunc(b.refusedUsers, func(user string) bool { return user == l.access.Username })
}

func (l *login) hold(f *failure, until time.Time) {
	f.Message += lockout.NextTry(until)
	l.refusal, l.heldUntil = &failure{BMCError: f.BMCError}, until
}

// forgive is for a password whose refusals say nothing of whether it is right now.
func (l *login) forgive() {
	l.refusals, l.refusal, l.heldUntil, l.mustChange = 0, nil, time.Time{}, false
}
