package redfish

import (
	"encoding/base64"
	"net/http"

	"example.com/reeve/actors/driver"
)

// send makes an authenticated request. A 401 is a sure refusal, so after one it logs in again, or
// turns to the other password, and repeats the request, even if that is a write.
func (v *conversation) send(r request) (*reply, *failure) {
	if v.access.Username == "" {
		return v.exchange(r)
	}
	tries := 2
	if v.other != nil {
		// The change of the password may end the session that has just been renewed.
		tries++
	}
	for try := 1; ; try++ {
		current, f := v.session()
		if f != nil {
			return nil, f
		}
		if current.basic {
			if answer, f := v.sendBasic(r); try == tries || r.setsPassword || !v.turnsToOther(f) {
				return answer, f
			}
			continue
		}
		answer, f := v.exchange(r.with("X-Auth-Token", current.token))
		switch {
		case f == nil:
			return answer, nil
		case f.rejectsToken() && r.setsPassword:
			v.closeSession(current)
			return nil, mayHaveSetPassword(f)
		case f.rejectsToken() && try == 1:
			// The session has expired, so there is nothing to log out of.
			v.discard(current)
		case f.rejectsToken(), try == 1 && v.newSessionMayHelp(r, f):
			// The BMC may have kept the session that it does not honour.
			v.closeSession(current)
		default:
			return nil, v.holdForPasswordChange(f)
		}
		if try == tries {
			return nil, fail(driver.Temporary,
				"the BMC accepted the login and then refused its own session; check the user's role if this goes on%s", f.words)
		}
	}
}

func (f *failure) rejectsToken() bool {
	return f.status == http.StatusUnauthorized && !f.mentions(passwordChangeRequired)
}

// newSessionMayHelp is true of the refusals, other than a plain 401, that may be the session's fault.
func (v *conversation) newSessionMayHelp(r request, f *failure) bool {
	// A session stays restricted after the password that the BMC demanded has been set.
	restricted := f.mentions(passwordChangeRequired)
	// Some BMCs answer a dead token with 403, which shows on a system that the user could read before.
	forbidden := f.status == http.StatusForbidden && v.readsSystem(r)
	return !r.setsPassword && (restricted || forbidden)
}

func (v *conversation) readsSystem(r request) bool {
	return r.method == http.MethodGet && r.path == v.access.SystemURI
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
	answer, f := v.exchange(v.withBasic(r))
	if f != nil && f.status == http.StatusUnauthorized && r.setsPassword {
		// It need not be about the password, but the BMC may have counted it.
		v.charge()
		return nil, mayHaveSetPassword(f)
	}
	if f == nil || f.status != http.StatusForbidden || v.forbiddenMeansRefused(r) {
		v.recordLogin(f)
	}
	if f != nil && f.status == http.StatusUnauthorized {
		// The BMC may have come to insist on sessions.
		v.discard(session{basic: true})
	}
	return answer, v.holdForPasswordChange(f)
}

// forbiddenMeansRefused says whether a 403 under Basic authentication is about the password. To a
// user who has got in before, it is about the resource.
func (v *conversation) forbiddenMeansRefused(r request) bool {
	v.service.mu.Lock()
	defer v.service.mu.Unlock()
	if v.other == nil {
		return !v.login.proven
	}
	// A BMC that gave the other password a 401 would have given one to this.
	return v.readsSystem(r) || !v.login.proven && !v.other.unauthorized
}

func (v *conversation) withBasic(r request) request {
	return r.with("Authorization", "Basic "+v.basicCredentials())
}

func (v *conversation) basicCredentials() string {
	return base64.StdEncoding.EncodeToString([]byte(v.access.Username + ":" + string(v.access.Password)))
}
