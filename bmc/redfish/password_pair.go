package redfish

import (
	"slices"
	"time"

	"example.com/reeve/actors/driver"
)

// While an account's password is being changed, a host uses two logins, one for each password, and
// they have one session between them. Hosts that use only one of the passwords share its login, and
// so all that is known of it.

// loginsFor gives the logins of both of a host's passwords; other is nil if it has one. The caller
// must release them.
func (s *service) loginsFor(access driver.Access) (first, other *login) {
	if access.OtherPassword == "" || access.OtherPassword == access.Password || access.Username == "" {
		s.settleOn(access)
		return s.loginFor(access), nil
	}
	s.mu.Lock()
	first, other = s.join(access), s.join(swapped(access))
	for _, l := range s.logins {
		if l != first && l != other {
			l.leave(access.SystemID)
		}
	}
	s.mu.Unlock()
	s.retire(func(l *login) bool { return len(l.systems) == 0 })
	return first, other
}

func swapped(access driver.Access) driver.Access {
	access.Password, access.OtherPassword = access.OtherPassword, access.Password
	return access
}

// settleOn takes a host's going on with one of its two passwords as the word that the BMC takes that
// one, which another node may have found out.
func (s *service) settleOn(access driver.Access) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.logins) < 2 {
		return
	}
	winner := s.find(access.Username, access.Password)
	if winner == nil || !slices.Contains(winner.systems, access.SystemID) {
		return
	}
	for _, loser := range s.logins {
		if loser != winner && slices.Contains(loser.systems, access.SystemID) {
			winner.takeOver(loser)
			winner.heldUntil = time.Time{}
			// The host now comes as a new one, for which loginFor retires what it used before.
			winner.leave(access.SystemID)
		}
	}
}

// takeOver makes a login the successor of one whose password is no longer the account's. The session
// goes with it, since an upload may be running in it. It needs the mutex.
func (l *login) takeOver(from *login) {
	l.proven, from.proven = l.proven || from.proven, false
	if l.session.token == "" && from.session.token != "" && !l.retired {
		l.session, from.session, l.hadToken = from.session, session{}, true
	}
}

// rememberRight notes that an account has only one password. It needs the mutex.
func (s *service) rememberRight(right *login) {
	for _, l := range s.logins {
		if l != right && l.access.Username == right.access.Username {
			l.proven = false
		}
	}
}

func (v *conversation) releaseLogins() {
	v.service.release(v.login, v.client.now())
	if v.other != nil {
		v.service.release(v.other, v.client.now())
	}
}

func (v *conversation) swapPasswords() {
	v.login, v.other, v.access = v.other, v.login, swapped(v.access)
}

// takeLikelier needs the mutex.
func (v *conversation) takeLikelier() {
	if v.other == nil {
		return
	}
	// The first of these that tells the two apart decides.
	for _, better := range []func(l *login) bool{
		func(l *login) bool { return v.forbidsUse(l) == nil },
		func(l *login) bool { return !l.retired },
		func(l *login) bool { return l.session.token != "" },
		func(l *login) bool { return l.proven },
		func(l *login) bool { return l.refusals == min(v.login.refusals, v.other.refusals) },
	} {
		if better(v.login) != better(v.other) {
			if better(v.other) {
				v.swapPasswords()
			}
			return
		}
	}
}

// turnsToOther says whether a failure has left the other password the one to try, and takes that.
func (v *conversation) turnsToOther(f *failure) bool {
	if f == nil || f.Kind != driver.Credentials || v.other == nil {
		return false
	}
	before := v.login
	_, forbidden := v.currentSession()
	return forbidden == nil && v.login != before
}

// sessionsHaveWorked shows that a 400 for one of two passwords is about that password.
func (v *conversation) sessionsHaveWorked() bool {
	v.service.mu.Lock()
	defer v.service.mu.Unlock()
	return v.other != nil && (v.login.hadToken || v.other.hadToken)
}
