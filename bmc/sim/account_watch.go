package sim

import (
	"encoding/json"
	"net/http"
)

// AccountStep is a moment in a login or in a change of password.
type AccountStep string

// Before a step, the request has arrived and has done nothing. After it, the BMC has acted and has not yet replied.
const (
	BeforeLogin          AccountStep = "before-login"
	AfterLogin           AccountStep = "after-login"
	BeforePasswordChange AccountStep = "before-password-change"
	AfterPasswordChange  AccountStep = "after-password-change"
)

// AccountEvent is what [BMC.WatchAccount] is told.
type AccountEvent struct {
	Step AccountStep
	// Password is the one that the login tries, or that the change asks for.
	Password string
	// Status is that of the reply, and zero before the step.
	Status int
}

// Verdict is what a watcher does with a request.
type Verdict int

const (
	// Proceed lets the request go on, even if its sender has gone meanwhile.
	Proceed Verdict = iota
	// Drop closes the connection: before a step the request is lost, and after it the reply.
	Drop
)

// WatchAccount has watcher called before and after each password PATCH and each login. A login is the creation of a
// session, or any other request that has a password and no valid token. The request waits while watcher runs, and the
// BMC goes on serving others, so watcher may block, may call the machine, and may run twice at once. Nil ends it.
func (b *BMC) WatchAccount(watcher func(AccountEvent) Verdict) {
	b.m.mu.Lock()
	defer b.m.mu.Unlock()
	b.front().watcher = watcher
}

// watch is one request under a watcher. The zero value tells nobody.
type watch struct {
	watcher       func(AccountEvent) Verdict
	before, after AccountStep
	password      string
}

func (b *BMC) watchOf(c call) watch {
	b.m.mu.Lock()
	defer b.m.mu.Unlock()
	if b.watcher == nil {
		return watch{}
	}
	var body struct{ Password string }
	_ = json.Unmarshal(c.body, &body) // A body that is not JSON names no password.
	_, basicPassword, basic := c.BasicAuth()
	switch {
	case c.changesPassword():
		return watch{b.watcher, BeforePasswordChange, AfterPasswordChange, body.Password}
	case c.path == sessionsPath && c.Method == http.MethodPost:
		return watch{b.watcher, BeforeLogin, AfterLogin, body.Password}
	case basic && c.path != "/redfish" && c.path != rootPath && b.findSession(c.Header.Get("X-Auth-Token")) < 0:
		return watch{b.watcher, BeforeLogin, AfterLogin, basicPassword}
	default:
		return watch{}
	}
}

// tell drops the connection if the watcher says so.
func (w watch) tell(step AccountStep, status int) {
	if w.watcher != nil && w.watcher(AccountEvent{step, w.password, status}) == Drop {
		panic(http.ErrAbortHandler)
	}
}
