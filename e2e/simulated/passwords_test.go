//go:build e2e

package simulated

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/reeve/bmc/sim"
)

const chosenPassword = "Chosen-password-7"

func (m *subject) rotate(body object) view {
	m.t.Helper()
	m.call(http.MethodPost, m.hostPath()+"/rotate-password", body)
	return m.awaitRotation()
}

func (m *subject) awaitRotation() (host view) {
	m.t.Helper()
	m.await("the rotation to end", func() bool {
		host = m.host()
		return !host.RotatingPassword
	})
	return host
}

// expectLogins ends every session, and then has Reeve read each BMC and switch the host.
func (m *subject) expectLogins() {
	m.t.Helper()
	for _, bmc := range append(m.DPUs(), m.BMC()) {
		m.expect(!bmc.WasLocked(), "an account was locked")
		bmc.EndSessions()
	}
	m.refresh()
	for _, condition := range m.host().Conditions {
		m.expect(!condition.Blocking, "a BMC is out of reach: %+v", condition)
	}
	wanted := map[sim.PowerState]sim.PowerState{sim.On: sim.Off, sim.Off: sim.On}[m.Status().Power]
	m.call(http.MethodPatch, m.hostPath(), object{"desiredPowerState": strings.ToLower(string(wanted))})
	m.await("the host to be switched", func() bool { return m.Status().Power == wanted })
}

func (m *subject) expectRotated(host view) {
	m.t.Helper()
	m.expect(host.Problem == "", "the rotation has left a problem: %s", host.Problem)
	events, err := m.history()
	must(m.t, err)
	for _, bmc := range append(m.DPUs(), m.BMC()) {
		m.expect(bmc.Password() != sim.DefaultPassword, "a BMC has its old password")
		m.expect(!strings.Contains(fmt.Sprint(events, host, m.site.Log()), bmc.Password()), "a password has leaked")
	}
	m.expectLogins()
}

func rotates() journey {
	return journey{dpus: 2, run: func(m *subject, fault sim.FaultInfo) {
		m.Inject(sim.Lockout)
		var host view
		m.through(fault, func() { host = m.rotate(object{}) })
		m.expectRotated(host)
	}}
}

func keepsItsPassword(words string) journey {
	return journey{run: func(m *subject, fault sim.FaultInfo) {
		m.Inject(sim.Lockout)
		var problem string
		m.through(fault, func() { problem = m.rotate(object{"password": chosenPassword}).Problem })
		m.expect(strings.Contains(problem, "was not changed") && strings.Contains(problem, words) &&
			!strings.Contains(problem+m.site.Log(), chosenPassword), "the problem is %q", problem)
		m.expect(m.BMC().Password() == sim.DefaultPassword, "the password has changed")
		m.expectLogins()
	}}
}

func TestPasswords(t *testing.T) {
	t.Parallel()
	s := newSite(t, nil)
	together(t, map[string]func(*testing.T){
		"a new BMC that demands one": func(t *testing.T) {
			m := s.rack(t, sim.Config{Faults: []sim.Fault{sim.PasswordChangeRequired, sim.Lockout}})
			m.submit()
			m.awaitProblem("rotate-password")
			m.rotate(object{})
			m.awaitState("Ready")
			m.expectRotated(m.host())
		},
		"an old registration does not undo it": s.on(sim.Config{Faults: []sim.Fault{sim.Lockout}}, func(m *subject) {
			m.rotate(object{})
			m.call(http.MethodPatch, m.hostPath(), object{"bmc": m.endpoint(m.addresses.Host)})
			problem := m.awaitRotation().Problem
			m.expect(strings.Contains(problem, "refuses the password that was given"), "the problem is %q", problem)
			m.expectLogins()
		}),
		"the command shows a refusal, and then success, for a selector": func(t *testing.T) {
			rack := s.sharingABMC(t)
			for _, m := range rack {
				m.cli("host", "update", m.Name(), "--label", "rack=passwords")
			}
			rotate := func(password string) (string, error) {
				command := s.Command(t.Context(), "host", "rotate-password", "-l", "rack=passwords", "--password-file", "-", "-w")
				command.Stdin = strings.NewReader(password + "\r\n")
				out, err := command.CombinedOutput()
				return string(out), err
			}
			out, err := rotate("weakpassword")
			rack[0].expect(err != nil && strings.Contains(out, "the BMC says") && strings.Contains(out, "0 of 2 hosts") &&
				!strings.Contains(out, "weakpassword"), "%v: %s", err, out)
			out, err = rotate(chosenPassword)
			rack[0].expect(err == nil && strings.Contains(out, "2 of 2 hosts have"), "%v: %s", err, out)
			for _, m := range rack {
				m.expect(m.BMC().Password() == chosenPassword, "the BMC has another password")
				m.expectRotated(m.host())
			}
		},
	})
}

// sharingABMC registers two hosts behind one BMC, of which the first has a DPU.
func (s *site) sharingABMC(t *testing.T) []*subject {
	first := s.rack(t, sim.Config{DPUs: 1, Faults: []sim.Fault{sim.Lockout, sim.PasswordEndsSessions}})
	rack := []*subject{first, s.rack(t, sim.Config{Beside: first.Machine})}
	for _, m := range rack {
		m.systemID = m.BMC().SystemID()
		m.register()
		m.awaitFacts()
	}
	return rack
}

// The steps are those that the BMCs see: before and after each login and each change.
func TestTheNodeIsKilledAtEachStepOfARotation(t *testing.T) {
	t.Parallel()
	s := newSite(t, nil)
	killedAt := map[sim.AccountStep]int{}
	for step := int32(1); ; step++ {
		rack := s.sharingABMC(t)
		named := rack[0]
		var seen atomic.Int32
		killed := make(chan sim.AccountStep, 1)
		for _, bmc := range append(named.DPUs(), named.BMC()) {
			bmc.WatchAccount(func(event sim.AccountEvent) sim.Verdict {
				if seen.Add(1) != step {
					return sim.Proceed
				}
				s.Kill()
				killed <- event.Step
				return sim.Drop
			})
		}
		// The answer may be lost with the node, but by then the request is stored.
		named.status(http.MethodPost, named.hostPath()+"/rotate-password", object{})
		named.await("the step, or the end", func() bool {
			var first, second view
			_, err := s.Call(t.Context(), http.MethodGet, "/api/v1"+named.hostPath(), nil, &first)
			_, otherErr := s.Call(t.Context(), http.MethodGet, "/api/v1"+rack[1].hostPath(), nil, &second)
			return len(killed) > 0 || err == nil && otherErr == nil && !first.RotatingPassword && !second.RotatingPassword
		})
		if seen.Swap(step) < step {
			break
		}
		killedAt[<-killed]++
		must(t, s.Start(t.Context()))
		for _, m := range rack {
			m.awaitRotation()
		}
		for _, m := range rack {
			m.expectRotated(m.host())
			m.cli("host", "remove", m.Name(), "--yes")
		}
	}
	t.Logf("killed at: %v", killedAt)
	if killedAt[sim.BeforePasswordChange] == 0 || killedAt[sim.AfterPasswordChange] == 0 || killedAt[sim.AfterLogin] == 0 {
		t.Error("the node was not killed at every kind of step")
	}
}
