package redfish

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"example.com/reeve/actors/driver"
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

// session is how requests are authenticated; the zero value is not at all.
type session struct {
	token, path string
	basic       bool
}

func (s session) open() bool { return s.basic || s.token != "" }

func (v *conversation) discard(dead session) {
	v.service.mu.Lock()
	defer v.service.mu.Unlock()
	if v.login.session == dead {
		v.login.session = session{}
	}
	if v.other != nil && dead.token != "" && v.other.session == dead {
		v.other.session = session{}
	}
}

// currentSession gives the login's session, which may not be open yet, or the reason not to use it.
// Of two passwords it first takes the likelier.
func (v *conversation) currentSession() (session, *failure) {
	v.service.mu.Lock()
	defer v.service.mu.Unlock()
	v.takeLikelier()
	if v.login.retired {
		return session{}, v.forbidsLogin(v.login)
	}
	return v.login.session, v.forbidsUse(v.login)
}

// forbidsUse says why no request may be sent under a login now. It needs the mutex.
func (v *conversation) forbidsUse(l *login) *failure {
	switch {
	case l.retired:
	case l.mustChange && v.client.now().Before(l.heldUntil) && v.heedsDemand():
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

// enter takes the BMC's gate.
func (v *conversation) enter() *failure {
	if !v.service.enter(v.ctx) {
		return fail(driver.Temporary, "the BMC at %s did not answer an earlier request in time", v.access.Address)
	}
	return nil
}

func (v *conversation) session() (session, *failure) {
	for try := 1; ; try++ {
		if current, f := v.sessionOfLikelier(); try == triesPerPair || !v.turnsToOther(f) {
			return current, f
		}
	}
}

func (v *conversation) sessionOfLikelier() (session, *failure) {
	if current, f := v.currentSession(); f != nil || current.open() {
		return current, f
	}
	return v.logInToTheEnd(func(v *conversation) (session, *failure) {
		if current, f := v.currentSession(); f != nil || current.open() {
			return current, f
		}
		return v.logIn()
	})
}

// logInToTheEnd runs a login under the gate, and lets it finish when the call ends. One that was
// abandoned half way would leave a session that nobody can close.
func (v *conversation) logInToTheEnd(logIn func(*conversation) (session, *failure)) (session, *failure) {
	if f := v.enter(); f != nil {
		return session{}, f
	}
	if err := ended(v.ctx); err != nil {
		v.service.leave()
		return session{}, v.transportFailure(request{}, err)
	}
	detached := *v
	detached.ctx = context.WithoutCancel(v.ctx)
	var opened session
	done := make(chan *failure, 1)
	go func() {
		defer detached.service.leave()
		var f *failure
		opened, f = logIn(&detached)
		done <- f
	}()
	select {
	case f := <-done:
		v.access, v.login, v.other = detached.access, detached.login, detached.other
		return opened, f
	case <-v.ctx.Done():
		return session{}, fail(driver.Temporary, "the BMC at %s did not answer the login in time", v.access.Address)
	}
}

// logIn needs the gate.
func (v *conversation) logIn() (session, *failure) {
	// A BMC's table of sessions may have no room for both the old and the new.
	v.client.logOutRetired(v.ctx, v.service)
	path, f := v.sessionsPath()
	if f != nil {
		return session{}, f
	}
	opened := session{basic: true}
	if path != "" {
		if opened, f = v.createSession(path); f != nil {
			return session{}, f
		}
	}
	v.service.mu.Lock()
	defer v.service.mu.Unlock()
	v.keep(opened)
	return opened, nil
}

// keep needs the mutex.
func (v *conversation) keep(opened session) {
	v.login.session, v.login.access = opened, v.access
	v.login.hadToken = v.login.hadToken || opened.token != ""
	if v.login.retired {
		v.service.retired = append(v.service.retired, v.login)
	}
}

// sessionsPath is empty for a BMC that has no session service.
func (v *conversation) sessionsPath() (string, *failure) {
	const standard = rootPath + "SessionService/Sessions"
	root, f := v.readRoot(v.exchange)
	switch {
	case f != nil && f.Kind == driver.Credentials:
		return standard, nil
	case f != nil:
		return "", f
	case root.Links.Sessions.URI != "":
		// With a link to another host, Basic authentication keeps the password here.
		path, _ := v.resolve(root.Links.Sessions.URI)
		return path, nil
	case root.SessionService.URI != "":
		return standard, nil
	}
	return "", nil
}

func (v *conversation) createSession(path string) (session, *failure) {
	credentials := struct{ UserName, Password string }{v.access.Username, string(v.access.Password)}
	r := jsonRequest(http.MethodPost, path, credentials)
	r.changesMachine = false
	answer, f := v.exchange(r)
	if f == nil && answer.header.Get("X-Auth-Token") == "" && v.refusal(r, answer).mentions(badLogin...) {
		// A refusal under a status of success; Basic authentication would only repeat it.
		answer.status = http.StatusUnauthorized
		f = v.refusal(r, answer)
	}
	switch {
	case f == nil && answer.header.Get("X-Auth-Token") != "":
		v.judge(nil)
		var created link
		_ = answer.decode(&created) // The body is only a second source for the session's path.
		return session{
			token: answer.header.Get("X-Auth-Token"), path: pathOf(cmp.Or(answer.header.Get("Location"), created.URI)),
		}, nil
	case f != nil && f.mentions(passwordChangeRequired):
		v.judge(f)
		if v.aboutPassword {
			// A BMC that gives such an account no session leaves only Basic authentication for the change.
			return session{basic: true}, nil
		}
		return session{}, v.holdForPasswordChange(f)
	case f == nil, f.mentions(sessionsFull...), f.status == http.StatusNotFound,
		f.Kind == driver.Unsupported && f.status != http.StatusBadRequest:
		return session{basic: true}, nil
	case f.status == http.StatusBadRequest && f.Kind != driver.Temporary && f.Kind != driver.Credentials:
		if v.sessionsHaveWorked() {
			f.Kind, f.Message = driver.Credentials, v.refusedLogin()+f.words
			break
		}
		// Either the password is wrong or sessions are switched off; Basic authentication tells.
		v.charge()
		return session{basic: true}, nil
	}
	v.judge(f)
	return session{}, f
}

// pathOf ignores the host, which a BMC behind address translation gives as it knows itself.
func pathOf(location string) string {
	parsed, err := url.Parse(location)
	if err != nil || !strings.HasPrefix(parsed.Path, "/") {
		return ""
	}
	return parsed.RequestURI()
}

// judge books the outcome of showing the password.
func (v *conversation) judge(f *failure) {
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
	if f != nil && f.mentions(passwordChangeRequired) && v.heedsDemand() {
		v.service.mu.Lock()
		defer v.service.mu.Unlock()
		v.login.mustChange = true
		v.login.hold(f, v.client.now().Add(loginPause))
	}
	return f
}

// heedsDemand is false while the new password that a BMC demands may be set at any moment.
func (v *conversation) heedsDemand() bool { return v.other == nil && !v.aboutPassword }

func (v *conversation) logOut(open session) {
	if open.path == "" {
		return
	}
	brief := *v
	var cancel context.CancelFunc
	brief.ctx, cancel = context.WithTimeout(v.ctx, v.service.logoutTime())
	defer cancel()
	// On a connection of its own, like a write, since a stale one would lose it.
	r := request{method: http.MethodDelete, path: open.path, changesMachine: true}
	if _, f := brief.exchange(r.with("X-Auth-Token", open.token)); f != nil && f.status != http.StatusUnauthorized {
		v.client.log.Debug("a BMC session was left to expire", "address", v.access.Address, "error", f.Message)
	}
}
