package redfish

import (
	"cmp"
	"context"
	"encoding/base64"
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
	retired bool
	session session

	proven    bool // the BMC's last word on the password was yes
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

// send makes an authenticated request. A 401 is a sure refusal, so after one it logs in again and
// repeats the request, once, even if that is a write.
func (v *conversation) send(r request) (*reply, *failure) {
	if v.access.Username == "" {
		return v.exchange(r)
	}
	for renewed := false; ; renewed = true {
		current, f := v.session()
		if f != nil {
			return nil, f
		}
		if current.basic {
			return v.sendBasic(r)
		}
		answer, f := v.exchange(r.with("X-Auth-Token", current.token))
		// Some BMCs answer a dead token with 403, which shows on a system that the user could read before.
		forbidden := f != nil && f.status == http.StatusForbidden && r.method == http.MethodGet &&
			r.path == v.access.SystemURI
		if f == nil || f.mentions(passwordChangeRequired) || f.status != http.StatusUnauthorized && (!forbidden || renewed) {
			return answer, v.holdForPasswordChange(f)
		}
		v.discard(current)
		if renewed || forbidden {
			// The BMC may have kept the session that it does not honour.
			v.logOut(current)
		}
		if renewed {
			return nil, fail(driver.Temporary,
				"the BMC accepted the login and then refused its own session; check the user's role if this goes on%s", f.words)
		}
	}
}

func (v *conversation) discard(dead session) {
	v.service.mu.Lock()
	defer v.service.mu.Unlock()
	if v.login.session == dead {
		v.login.session = session{}
	}
}

// currentSession gives the login's session, which may not be open yet, or the reason not to use it.
func (v *conversation) currentSession() (session, *failure) {
	v.service.mu.Lock()
	defer v.service.mu.Unlock()
	if v.login.retired {
		return session{}, fail(driver.Temporary, "not sent, because the credentials have changed or Reeve is stopping")
	}
	if now := v.client.now(); v.login.session.token == "" || now.Before(v.login.heldUntil) {
		return v.login.session, v.service.budget.forbids(v.login, now)
	}
	return v.login.session, nil
}

// enter takes the BMC's gate.
func (v *conversation) enter() *failure {
	if !v.service.enter(v.ctx) {
		return fail(driver.Temporary, "the BMC at %s did not answer an earlier request in time", v.access.Address)
	}
	return nil
}

func (v *conversation) session() (session, *failure) {
	if current, f := v.currentSession(); f != nil || current.open() {
		return current, f
	}
	if f := v.enter(); f != nil {
		return session{}, f
	}
	// A login that was abandoned half way would leave a session that nobody can close.
	detached := *v
	detached.ctx = context.WithoutCancel(v.ctx)
	var opened session
	done := make(chan *failure, 1)
	go func() {
		defer detached.service.leave()
		var f *failure
		if opened, f = detached.currentSession(); f == nil && !opened.open() {
			opened, f = detached.logIn()
		}
		done <- f
	}()
	select {
	case f := <-done:
		v.access.Pin = detached.access.Pin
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
	v.login.session, v.login.access = opened, v.access
	if v.login.retired {
		v.service.retired = append(v.service.retired, v.login)
	}
	return opened, nil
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
	case f == nil, f.mentions(sessionsFull...), f.status == http.StatusNotFound,
		f.Kind == driver.Unsupported && f.status != http.StatusBadRequest:
		return session{basic: true}, nil
	case f.status == http.StatusBadRequest && f.Kind != driver.Temporary && f.Kind != driver.Credentials:
		// Either the password is wrong or sessions are switched off; Basic authentication tells.
		v.service.mu.Lock()
		defer v.service.mu.Unlock()
		v.service.budget.charge(v.access.Username, v.client.now())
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
	case f == nil:
		v.service.budget.accepted(v.login)
	// Some BMCs answer a repeated wrong password too late to be heard.
	case f.Kind == driver.Credentials, f.left && f.status == 0 && v.login.refusals > 0:
		v.service.budget.refused(v.login, f, v.client.now())
	}
}

// sendBasic takes turns with the BMC's other requests, since each of them is a login.
func (v *conversation) sendBasic(r request) (*reply, *failure) {
	if f := v.enter(); f != nil {
		return nil, f
	}
	if r.upload == nil {
		defer v.service.leave()
	} else {
		// An upload is long, and follows reads that have just proved the password.
		v.service.leave()
	}
	if _, f := v.currentSession(); f != nil {
		return nil, f
	}
	answer, f := v.exchange(r.with("Authorization", "Basic "+v.basicCredentials()))
	// To a user who has got in before, 403 is about the resource, not the password.
	if f == nil || f.status != http.StatusForbidden || !v.proven() {
		v.judge(f)
	}
	if f != nil && f.status == http.StatusUnauthorized {
		// The BMC may have come to insist on sessions.
		v.discard(session{basic: true})
	}
	return answer, v.holdForPasswordChange(f)
}

func (v *conversation) proven() bool {
	v.service.mu.Lock()
	defer v.service.mu.Unlock()
	return v.login.proven
}

func (v *conversation) basicCredentials() string {
	return base64.StdEncoding.EncodeToString([]byte(v.access.Username + ":" + string(v.access.Password)))
}

// holdForPasswordChange stops asking a BMC that only an operator can satisfy.
func (v *conversation) holdForPasswordChange(f *failure) *failure {
	if f != nil && f.mentions(passwordChangeRequired) {
		v.service.mu.Lock()
		defer v.service.mu.Unlock()
		v.login.hold(f, v.client.now().Add(loginPause))
	}
	return f
}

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
