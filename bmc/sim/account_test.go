package sim

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
)

const newPassword = "A-new-password-1"

func (b *rig) askForPassword(password string, headers ...string) response {
	return b.send(b.bmc, http.MethodPatch, ownAccountPath, fmt.Sprintf(`{"Password":%q}`, password), headers...)
}

func TestPasswordChange(t *testing.T) {
	tests := []struct {
		fault           Fault
		status, session int
		atOnce, later   string
	}{
		{StrictPasswords, 204, 200, newPassword, newPassword},
		{PasswordChangeRequired, 204, 200, newPassword, newPassword},
		{PasswordEndsSessions, 204, 401, newPassword, newPassword},
		{PasswordReplyLost, 0, 200, newPassword, newPassword},
		{PasswordLate, 204, 200, DefaultPassword, newPassword},
		{PasswordIgnored, 204, 200, DefaultPassword, DefaultPassword},
		{PasswordRejected, 400, 200, DefaultPassword, DefaultPassword},
		{NoAccountService, 404, 200, DefaultPassword, DefaultPassword},
		{ETagDialects, 428, 200, DefaultPassword, DefaultPassword},
	}
	for _, tt := range tests {
		onRig(t, string(tt.fault), faulty(tt.fault), func(b *rig) {
			session := b.login(DefaultPassword)
			expect(b, "reply", b.askForPassword(newPassword).status, tt.status)
			expect(b, "at once", b.bmc.Password(), tt.atOnce)
			settle()
			expect(b, "later", b.bmc.Password(), tt.later)
			expect(b, "the earlier session", b.use(session), tt.session)
			expect(b, "the new one logs in", b.login(newPassword).status == 201, tt.later == newPassword)
			expect(b, "the old one logs in", b.login(DefaultPassword).status == 201, tt.later == DefaultPassword)
			expect(b, "refused", b.bmc.RefusedLogins(), 1)
		})
	}
	onRig(t, "an ETag is good for one change", Config{}, func(b *rig) {
		token := b.login(DefaultPassword).header.Get("X-Auth-Token")
		tag := b.get(ownAccountPath).header.Get("ETag")
		expect(b, "first", b.askForPassword(newPassword, "If-Match", tag, "X-Auth-Token", token).status, 204)
		expect(b, "second", b.askForPassword("yet-another", "If-Match", tag, "X-Auth-Token", token).status, 412)
	})
	onRig(t, "a chassis has one account, and a DPU its own", Config{DPUs: 1}, func(b *rig) {
		second := New(Config{Number: 2, Beside: b.Machine})
		defer second.Close()
		b.askForPassword(newPassword)
		expect(b, "neighbour", second.BMC().Password(), newPassword)
		expect(b, "DPU", b.dpus[0].Password(), DefaultPassword)
	})
}

func TestPasswordPolicy(t *testing.T) {
	for password, words := range map[string]string{
		"a-1":                    "8 to 40 characters",
		strings.Repeat("a1", 21): "8 to 40 characters",
		"onlylowercase":          "must have 2 of",
		"pässword-1":             "printable ASCII",
		DefaultPassword:          "differ from the current",
	} {
		onRig(t, password, Config{}, func(b *rig) {
			got := b.askForPassword(password)
			expect(b, "status", got.status, 400)
			expect(b, "says why", strings.Contains(got.body, words), true)
			expect(b, "repeats it", strings.Contains(got.body, `"MessageArgs":["`+password+`"`), true)
			expect(b, "password", b.bmc.Password(), DefaultPassword)
		})
	}
	onRig(t, "strict", faulty(StrictPasswords), func(b *rig) {
		expect(b, "stated", b.get(accountServicePath).field("MaxPasswordLength"), "20")
		expect(b, "no upper case", b.askForPassword("a-new-password-1").status, 400)
	})
}

func TestWatchAccount(t *testing.T) {
	onRig(t, "every step is told", Config{}, func(b *rig) {
		var events []AccountEvent
		b.bmc.WatchAccount(func(event AccountEvent) Verdict {
			events = append(events, event)
			return Proceed
		})
		b.use(b.login(DefaultPassword))
		b.askForPassword(newPassword)
		b.get(system)
		expect(b, "events", fmt.Sprint(events), fmt.Sprint([]AccountEvent{
			{BeforeLogin, DefaultPassword, 0},
			{AfterLogin, DefaultPassword, 201},
			{BeforePasswordChange, newPassword, 0},
			{AfterPasswordChange, newPassword, 204},
			{BeforeLogin, DefaultPassword, 0},
			{AfterLogin, DefaultPassword, 401},
		}))
	})
	for step, want := range map[AccountStep]string{
		BeforePasswordChange: DefaultPassword, AfterPasswordChange: newPassword,
	} {
		onRig(t, "held and dropped "+string(step), Config{}, func(b *rig) {
			verdict, status := make(chan Verdict), make(chan int, 1)
			b.bmc.WatchAccount(func(event AccountEvent) Verdict {
				if event.Step != step {
					return Proceed
				}
				return <-verdict
			})
			go func() { status <- b.askForPassword(newPassword).status }()
			synctest.Wait()
			expect(b, "login meanwhile", b.login(want).status, 201)
			verdict <- Drop
			expect(b, "reply", <-status, 0)
			expect(b, "password", b.bmc.Password(), want)
		})
	}
}
