package redfish

import (
	"cmp"
	"context"
	"net/http"

	"example.com/reeve/actors/driver"
)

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

// ownSession logs in, if the BMC has a login.
func (v *conversation) ownSession() (session, *failure) {
	if v.access.Username == "" {
		return session{}, nil
	}
	return v.session()
}

func (v *conversation) sessionOfLikelier() (session, *failure) {
	if current, f := v.currentSession(); f != nil || current.open() {
		return current, f
	}
	return v.logInUninterrupted(func(v *conversation) (session, *failure) {
		if current, f := v.currentSession(); f != nil || current.open() {
			return current, f
		}
		return v.logIn()
	})
}

// logInUninterrupted runs a login under the gate, and lets it finish when the call ends. One that was
// abandoned half way would leave a session that nobody can close.
func (v *conversation) logInUninterrupted(logIn func(*conversation) (session, *failure)) (session, *failure) {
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
		v.recordLogin(nil)
		var created link
		_ = answer.decode(&created) // The body is only a second source for the session's path.
		return session{
			token: answer.header.Get("X-Auth-Token"), path: pathOf(cmp.Or(answer.header.Get("Location"), created.URI)),
		}, nil
	case f != nil && f.mentions(passwordChangeRequired):
		v.recordLogin(f)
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
	v.recordLogin(f)
	return session{}, f
}

// closeSession forgets a session and logs out of it.
func (v *conversation) closeSession(open session) {
	v.discard(open)
	v.logOut(open)
}

func (v *conversation) logOut(open session) {
	if open.path == "" {
		return
	}
	brief, cancel := v.within(v.service.logoutTime())
	defer cancel()
	// On a connection of its own, like a write, since a stale one would lose it.
	r := request{method: http.MethodDelete, path: open.path, changesMachine: true}
	if _, f := brief.exchange(r.with("X-Auth-Token", open.token)); f != nil && f.status != http.StatusUnauthorized {
		v.client.log.Debug("a BMC session was left to expire", "address", v.access.Address, "error", f.Message)
	}
}
