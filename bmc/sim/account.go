package sim

import (
	"slices"
	"time"
)

const lockoutThreshold = 5

// account is the one that can log in. All systems behind a BMC share it.
type account struct {
	password    string
	sessions    []*session
	badLogins   int
	lockedUntil time.Time
	revision    int // makes the ETag
	watcher     func(AccountEvent) Verdict
}

// Password gives the password that logs in now.
func (b *BMC) Password() string {
	b.m.mu.Lock()
	defer b.m.mu.Unlock()
	return b.front().currentPassword()
}

// SetPassword changes the password, as an operator would on the BMC itself. It ends every session.
func (b *BMC) SetPassword(password string) {
	b.m.mu.Lock()
	defer b.m.mu.Unlock()
	b.front().changePassword(password)
	b.front().endSessions()
}

// EndSessions has every client log in again.
func (b *BMC) EndSessions() {
	b.m.mu.Lock()
	defer b.m.mu.Unlock()
	b.front().endSessions()
}

// RefusedLogins counts the logins that were refused, whether for a session or with Basic authentication.
func (b *BMC) RefusedLogins() int {
	b.m.mu.Lock()
	defer b.m.mu.Unlock()
	return b.front().counts.FailedLogins
}

// Locked reports whether bad logins have locked the account, which they do only under [Lockout].
func (b *BMC) Locked() bool {
	b.m.mu.Lock()
	defer b.m.mu.Unlock()
	return b.front().locked()
}

// WasLocked reports whether the account has been locked at any time.
func (b *BMC) WasLocked() bool {
	b.m.mu.Lock()
	defer b.m.mu.Unlock()
	return !b.front().lockedUntil.IsZero()
}

func (b *BMC) locked() bool { return time.Now().Before(b.lockedUntil) }

func (b *BMC) currentPassword() string {
	if b.isDPU() && b.faults.has(DPUOtherPassword) {
		return OtherPassword
	}
	return b.password
}

func (b *BMC) changePassword(password string) {
	b.password = password
	b.revision++
	delete(b.faults, PasswordChangeRequired)
	delete(b.faults, DPUOtherPassword)
	if b.faults.has(PasswordEndsSessions) {
		b.endSessions()
	}
}

func (b *BMC) checkPassword(username, password string) bool {
	right := username == b.m.config.Username && password == b.currentPassword()
	if !b.locked() && right && !b.faults.strikes(GoodLoginRefused) {
		b.badLogins = 0
		return true
	}
	b.counts.FailedLogins++
	b.badLogins++
	b.lockAfterBadLogins()
	return false
}

func (b *BMC) lockAfterBadLogins() {
	if b.faults.has(Lockout) && (b.locked() || b.badLogins >= lockoutThreshold) {
		b.lockedUntil, b.badLogins = time.Now().Add(b.m.config.Timing.Lockout), 0
	}
}

func (b *BMC) endSessions() {
	b.sessions = nil
	if b.lan != nil {
		for id := range b.lan.sessions {
			b.lan.endSession(id)
		}
	}
}

func (b *BMC) findSession(token string) int {
	b.expireSessions()
	return slices.IndexFunc(b.sessions, func(s *session) bool { return s.token == token })
}
