package redfish

import (
	"cmp"
	"context"
	"net/http"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// CheckPassword logs in afresh, and gives the password that the BMC took. One that it takes only in
// order to have it changed counts.
func (c *Client) CheckPassword(ctx context.Context, access driver.Access) (spec.Secret, error) {
	return callToWrite(ctx, c, access, func(v *conversation) (spec.Secret, *failure) {
		v.aboutPassword = true
		f := v.proveEither()
		return v.access.Password, f
	})
}

// proveEither tries the call's password and then its other one, and leaves the call with the one
// that the BMC took.
func (v *conversation) proveEither() *failure {
	if v.access.Username == "" {
		return fail(driver.Unsupported, "the BMC at %s is registered without a user, so it has no password in Reeve",
			v.access.Address)
	}
	sessions, f := v.sessionsPath()
	if f != nil {
		return f
	}
	if v.other == nil {
		return v.prove(sessions)
	}
	v.service.mu.Lock()
	// A second refusal in a row would leave the other password no try to spare.
	if v.login.refusals > v.other.refusals {
		v.swapPasswords()
	}
	v.service.mu.Unlock()
	for try := 1; ; try++ {
		if f := v.prove(sessions); f == nil || f.Kind != driver.Credentials || try == triesPerPair {
			return f
		}
		v.swapPasswords()
	}
}

// prove shows the call's password to the BMC in the way in which polls do.
func (v *conversation) prove(sessions string) *failure {
	v.service.mu.Lock()
	basic := v.login.session.basic || v.other != nil && v.other.session.basic
	v.service.mu.Unlock()
	if sessions != "" && !basic {
		opened, f := v.logInUninterrupted(func(v *conversation) (session, *failure) { return v.proveBySession(sessions) })
		if f != nil || !opened.basic {
			return f
		}
	}
	return v.proveByBasic()
}

func (v *conversation) mayLogIn() *failure {
	v.service.mu.Lock()
	defer v.service.mu.Unlock()
	return v.forbidsLogin(v.login)
}

// proveBySession needs the gate. It leaves the session that was open, which outlasts a wrong
// password and may be in use, and closes the new one.
func (v *conversation) proveBySession(path string) (session, *failure) {
	if f := v.mayLogIn(); f != nil {
		return session{}, f
	}
	v.client.logOutRetired(v.ctx, v.service)
	opened, f := v.createSession(path)
	if own := v.openToken(); f == nil && opened.basic && own.token != "" {
		// The table of sessions is full, and Basic authentication may be switched off.
		v.closeSession(own)
		opened, f = v.createSession(path)
	}
	if f != nil {
		return session{}, f
	}
	v.service.mu.Lock()
	if v.other != nil && !opened.basic {
		v.login.takeOver(v.other)
	}
	spare := v.login.session.token != ""
	if !spare {
		v.keep(opened)
	}
	v.service.mu.Unlock()
	if spare {
		v.logOut(opened)
	}
	return opened, nil
}

// openToken gives the session of either password, or the zero value.
func (v *conversation) openToken() session {
	v.service.mu.Lock()
	defer v.service.mu.Unlock()
	if v.login.session.token == "" && v.other != nil {
		return v.other.session
	}
	return v.login.session
}

// proveByBasic believes a success only of a resource that the BMC keeps from a request without a password.
func (v *conversation) proveByBasic() *failure {
	root, f := v.readRoot(v.exchange)
	paths := []string{cmp.Or(v.access.SystemURI, root.Systems.URI), root.Managers.URI, root.AccountService.URI}
	switch {
	case f != nil && f.Kind == driver.Credentials:
		paths = []string{rootPath}
	case f != nil:
		return f
	}
	if f := v.enter(); f != nil {
		return f
	}
	defer v.service.leave()
	var unread *failure
	for _, uri := range paths {
		path, f := v.resolve(uri)
		if f != nil {
			continue
		}
		if f := v.mayLogIn(); f != nil {
			return f
		}
		r := request{method: http.MethodGet, path: path}
		_, f = v.exchange(v.withBasic(r))
		if f == nil {
			_, anonymous := v.exchange(r)
			if anonymous == nil {
				continue
			}
			if anonymous.Kind != driver.Credentials {
				return anonymous
			}
		}
		v.recordLogin(f)
		switch {
		case f == nil || f.mentions(passwordChangeRequired):
			return nil
		case f.status != http.StatusNotFound:
			v.discard(session{basic: true})
			return f
		}
		unread = f
	}
	return cmp.Or(unread, fail(driver.Unsupported,
		"the BMC at %s answers without a login, so no password can be checked; switch on its authentication",
		v.access.Address))
}
