package redfish

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/internal/lockout"
)

// login is one pair of credentials on one BMC. Its service's mutex guards it.
type login struct {
	access  driver.Access // of its last use, for the logout
	systems []string      // the system ids, as registered, of the hosts that use it
	calls   int           // that are using it now
	used    time.Time
	session session

	retired bool
	proven  bool // the BMC's last word on the password was yes
	// mustChange says that the hold is not for a refusal: the BMC takes the password, but only to have it changed.
	mustChange bool
	// unauthorized says that the password's last refusal was a 401, and hadToken that it has opened a session.
	unauthorized, hadToken bool
	// spareTry is set for a new password that a BMC with a lenient lockout may put into effect at any moment.
	spareTry bool

	refusals  int
	refusal   *failure
	heldUntil time.Time
}

// loginFor finds the login for a host's credentials, and retires the one that the host used
// before unless another host still does. The caller must release it.
func (s *service) loginFor(access driver.Access) *login {
	s.mu.Lock()
	known := s.find(access.Username, access.Password)
	isNew := known == nil || !slices.Contains(known.systems, access.SystemID)
	if isNew {
		for _, other := range s.logins {
			other.leave(access.SystemID)
		}
	}
	found := s.join(access)
	s.mu.Unlock()
	if isNew {
		s.retire(func(l *login) bool { return len(l.systems) == 0 })
	}
	return found
}

// find needs the mutex, and gives nil for credentials that nobody uses.
func (s *service) find(user string, password spec.Secret) *login {
	for _, l := range s.logins {
		if l.access.Username == user && l.access.Password == password {
			return l
		}
	}
	return nil
}

// join counts a call and its host among the users of a login, which it makes if there is none. It needs the mutex.
func (s *service) join(access driver.Access) *login {
	l := s.find(access.Username, access.Password)
	if l == nil {
		l = &login{}
		s.logins = append(s.logins, l)
	}
	l.access = access
	l.calls++
	if access.RetryLogin {
		// The next refusal brings the hold back, and the BMC's budget still counts it.
		l.heldUntil = time.Time{}
	}
	if !slices.Contains(l.systems, access.SystemID) {
		l.systems = append(l.systems, access.SystemID)
	}
	return l
}

func (l *login) leave(system string) {
	l.systems = slices.DeleteFunc(l.systems, func(id string) bool { return id == system })
}

func (s *service) release(l *login, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l.calls--
	l.used = now
}

func (s *service) retire(unwanted func(*login) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.logins = slices.DeleteFunc(s.logins, func(l *login) bool {
		if l.retired = unwanted(l); l.retired {
			s.retired = append(s.retired, l)
		}
		return l.retired
	})
}

// forbidsUse says why no request may be sent under a login now. It needs the mutex.
func (v *conversation) forbidsUse(l *login) *failure {
	switch {
	case l.retired:
	case l.mustChange && v.client.now().Before(l.heldUntil) && v.pausesForNewPassword():
		return &failure{BMCError: l.refusal.BMCError}
	case l.session.token != "":
		return nil
	}
	return v.forbidsLogin(l)
}

// forbidsLogin says why a login's password may not be shown now. It needs the mutex.
func (v *conversation) forbidsLogin(l *login) *failure {
	if l.retired {
		return fail(driver.Temporary, "not sent, because the credentials have changed or Reeve is stopping")
	}
	return cmp.Or(v.service.budget.forbids(l, v.client.now()), v.forbidsSecondTry(l))
}

// recordLogin counts the outcome of a request that had the password in it.
func (v *conversation) recordLogin(f *failure) {
	v.service.mu.Lock()
	defer v.service.mu.Unlock()
	switch {
	case f == nil, f.mentions(passwordChangeRequired):
		v.service.budget.accepted(v.login)
		v.service.rememberRight(v.login)
		if v.other != nil {
			v.other.forgive()
		}
	// Some BMCs answer a repeated wrong password too late to be heard.
	case f.Kind == driver.Credentials, f.left && f.status == 0 && v.login.refusals > 0:
		v.service.budget.refused(v.login, v.other, f, v.client.now())
	}
}

// charge counts a try that the BMC may have held against the account.
func (v *conversation) charge() {
	v.service.mu.Lock()
	defer v.service.mu.Unlock()
	v.service.budget.charge(v.access.Username, v.client.now())
}

func (v *conversation) refusedLogin() string {
	return fmt.Sprintf("the BMC refused the login of user %q; check the user name and password", v.access.Username)
}

// holdForPasswordChange stops asking a BMC that only an operator can satisfy.
func (v *conversation) holdForPasswordChange(f *failure) *failure {
	if f != nil && f.mentions(passwordChangeRequired) && v.pausesForNewPassword() {
		v.service.mu.Lock()
		defer v.service.mu.Unlock()
		v.login.mustChange = true
		v.login.hold(f, v.client.now().Add(lockout.Pause))
	}
	return f
}

// pausesForNewPassword says whether a BMC's demand for a new password stops further requests. It does not while this
// call or another node may set that password at any moment.
func (v *conversation) pausesForNewPassword() bool { return v.other == nil && !v.aboutPassword }
