package api

import (
	"net/http"
	"strings"
	"testing"

	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

func TestARotationIsStoredOnEveryHostOfTheBMCBeforeItIsSent(t *testing.T) {
	t.Parallel()
	const password = "Chosen-password-7"
	s, ctx := newSite(t, Options{}), t.Context()
	first, registration := s.machine(sim.Config{})
	second, neighbour := s.machine(sim.Config{Beside: first})
	registration.BMC.SystemID, neighbour.BMC.SystemID = new(first.BMC().SystemID()), new(second.BMC().SystemID())
	// The same BMC under another name.
	neighbour.BMC.Address = new(strings.Replace(*neighbour.BMC.Address, "127.0.0.1", "localhost", 1))
	for _, host := range []wire.NewHost{registration, neighbour} {
		must(s.admin.AddHost(ctx, host))(t)
		s.awaitHost(host.Name, "read", hasFacts)
	}
	bystander := s.rack(1, sim.Config{})[0]

	must(s.admin.PauseSite(ctx))(t)
	path, body := wire.BasePath+"/hosts/"+first.Name()+"/rotate-password", `{"password": "`+password+`"}`
	accepted := s.send(adminToken, http.MethodPost, path, body, keyHeader, "rotation")
	s.restart()
	for machine, want := range map[*sim.Machine]bool{first: true, second: true, bystander: false} {
		if got := must(s.admin.Host(ctx, machine.Name()))(t).RotatingPassword; got != want {
			t.Errorf("%s has two passwords: %t", machine.Name(), got)
		}
	}
	refused(s.admin.RotatePassword(ctx, second.Name(), wire.PasswordRotation{Password: new("Another-password-8")}))(t,
		wire.CodeWrongState)
	inTheClear := s.count(`SELECT count(*) FROM hosts h WHERE strpos(h::text || encode(bmc_passwords, 'escape'), $1) > 0`,
		password)
	if accepted.status != http.StatusAccepted || inTheClear > 0 || first.BMC().Password() != sim.DefaultPassword {
		t.Fatalf("got %d; %d rows hold the password in the clear, or it was sent in a pause", accepted.status, inTheClear)
	}

	must(s.admin.ResumeSite(ctx))(t)
	for _, machine := range []*sim.Machine{first, second} {
		host := s.awaitHost(machine.Name(), "rotated", func(h wire.Host) bool { return !h.RotatingPassword })
		if host.PasswordRotatedAt == nil || host.Problem != "" || machine.BMC().Password() != password {
			t.Errorf("%s has ended with %+v", machine.Name(), host)
		}
	}
	replay := s.send(adminToken, http.MethodPost, path, body, keyHeader, "rotation")
	if replay.body != accepted.body || strings.Contains(replay.body, password) {
		t.Errorf("the retry got %s", replay.body)
	}
}
