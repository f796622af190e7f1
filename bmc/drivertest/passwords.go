package drivertest

import (
	"strings"
	"sync"
	"testing"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/sim"
)

const newPassword = "A-new-password-1"

var passwordTests = map[string]func(*testing.T, Subject){
	"password change":                        testPasswordChange,
	"password change under other nodes":      testPasswordChangeUnderOtherNodes,
	"password that is rejected":              testRejectedPassword,
	"password change that is ignored":        testIgnoredPassword,
	"password change without a reply":        testLostPasswordReply,
	"password change that the BMC demands":   testDemandedPassword,
	"every call takes either password":       testEitherPassword,
	"two wrong passwords do not lock anyone": testTwoWrongPasswords,
}

// newRotation is a rig whose BMC locks its account, and whose access has the new password as its other.
func newRotation(t *testing.T, subject Subject, faults ...sim.Fault) *rig {
	r := newRig(t, subject, sim.Config{})
	r.machine.Inject(append(faults, sim.Lockout)...)
	r.access.OtherPassword = newPassword
	return r
}

func (r *rig) changePassword() error {
	return driver.PasswordsOf(r.driver).ChangePassword(r.Context(), r.account(), newPassword)
}

// account is the rig's access without a system.
func (r *rig) account() driver.Access {
	access := r.access
	access.SystemURI = ""
	return access
}

// wantTaken checks the new password first.
func (r *rig) wantTaken(want spec.Secret) {
	r.Helper()
	access := r.account()
	access.Password, access.OtherPassword = newPassword, sim.DefaultPassword
	taken, err := driver.PasswordsOf(r.driver).CheckPassword(r.Context(), access)
	r.ok(err)
	if actual := r.machine.BMC().Password(); taken != want || actual != string(want) {
		r.Fatalf("the check gave %q and the BMC has %q, want %q", string(taken), actual, string(want))
	}
}

func (r *rig) wantAtMost(refusals, sessions int) {
	r.Helper()
	if counts := r.machine.BMC().Counts(); counts.FailedLogins > refusals || counts.OpenSessions > sessions {
		r.Errorf("the BMC has refused %d logins and holds %d sessions, want at most %d and %d",
			counts.FailedLogins, counts.OpenSessions, refusals, sessions)
	}
}

func testPasswordChange(t *testing.T, subject Subject) {
	r := newRotation(t, subject)
	r.ok(r.changePassword())
	r.wantTaken(newPassword)
	r.read()
	r.access.Password, r.access.OtherPassword = newPassword, ""
	r.read()
	r.wantAtMost(0, 1)
}

// Each node polls without a pause while another changes the password, and is told the outcome later.
func testPasswordChangeUnderOtherNodes(t *testing.T, subject Subject) {
	const others = 3
	for _, fault := range []sim.Fault{sim.Lockout, sim.PasswordEndsSessions, sim.NoSessionService} {
		r := newRotation(t, subject, fault)
		done := make(chan struct{})
		var nodes sync.WaitGroup
		for range others {
			node, access := subject.Open(t), r.access
			poll := func() {
				if _, err := node.Read(t.Context(), access); err != nil {
					t.Errorf("under %s: %v", fault, err)
				}
			}
			poll()
			nodes.Go(func() {
				for !isClosed(done) && !t.Failed() {
					poll()
				}
				poll()
				access.Password, access.OtherPassword = newPassword, ""
				poll()
			})
		}
		err := r.changePassword()
		close(done)
		nodes.Wait()
		r.ok(err)
		r.wantTaken(newPassword)
		r.wantAtMost(others, others+1)
	}
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

func testRejectedPassword(t *testing.T, subject Subject) {
	r := newRotation(t, subject, sim.PasswordRejected)
	rejection := r.wantError("ChangePassword", r.changePassword(), driver.Refused)
	if rejection.Unanswered || strings.Contains(rejection.Message, newPassword) {
		t.Errorf("the rejection is %+v, want a sure one without the password", rejection)
	}
	r.wantTaken(sim.DefaultPassword)
	r.read()
	r.wantAtMost(1, 1)
}

func testIgnoredPassword(t *testing.T, subject Subject) {
	r := newRotation(t, subject, sim.PasswordIgnored, sim.PasswordEndsSessions)
	r.ok(r.changePassword())
	r.wantTaken(sim.DefaultPassword)
	r.access.OtherPassword = ""
	r.read()
	r.wantAtMost(1, 1)
}

// The simulator rejects a password that it has already, so a second write would fail the repeat.
func testLostPasswordReply(t *testing.T, subject Subject) {
	r := newRotation(t, subject, sim.PasswordReplyLost)
	if !r.wantError("ChangePassword", r.changePassword(), driver.Temporary).Unanswered {
		t.Error("a change that was carried out is not marked Unanswered")
	}
	// The first driver still has its session, and the second is that of a node that has restarted.
	for _, r.driver = range []driver.Driver{r.driver, subject.Open(t)} {
		r.ok(r.changePassword())
		r.wantTaken(newPassword)
	}
	r.wantAtMost(2, 2)
}

func testDemandedPassword(t *testing.T, subject Subject) {
	r := newRotation(t, subject, sim.PasswordChangeRequired)
	alone := r.access
	alone.OtherPassword = ""
	r.wantError("Read", errorOf(r.driver.Read(t.Context(), alone)), driver.Credentials)
	r.ok(r.changePassword())
	r.wantTaken(newPassword)
	r.read()
	r.wantAtMost(0, 1)
}

func testEitherPassword(t *testing.T, subject Subject) {
	for i := range newRotation(t, subject).calls() {
		r := newRotation(t, subject)
		c := r.calls()[i]
		r.machine.BMC().SetPassword(newPassword)
		if err := c.run(t.Context()); err != nil {
			t.Errorf("%s: %v", c.name, err)
		}
		r.wantAtMost(1, 1)
	}
}

func testTwoWrongPasswords(t *testing.T, subject Subject) {
	r := newRotation(t, subject)
	calls := r.calls()
	r.machine.BMC().SetPassword("neither-of-the-two")
	for _, c := range calls {
		r.wantError(c.name, c.run(t.Context()), driver.Credentials)
	}
	r.wantAtMost(2, 0)
}
