package redfish

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/internal/lockout"
	"example.com/reeve/bmc/sim"
)

func inParallel(n int, job func(i int)) {
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { job(i) })
	}
	group.Wait()
}

func TestHostsShareOneSessionAndPollWithOneRequest(t *testing.T) {
	s := simulate(t, sim.Config{Faults: []sim.Fault{sim.SessionExhaustion}})
	t.Cleanup(sim.New(sim.Config{Number: 1, Beside: s.machine}).Close)
	inParallel(16, func(i int) {
		access := s.access
		access.SystemID, access.SystemURI = fmt.Sprint(1+i%2), ""
		if found, err := s.Identify(t.Context(), access); err != nil || found.ID != access.SystemID {
			t.Errorf("got %+v, %v", found, err)
		}
	})
	before := s.machine.BMC().Counts()
	ok(t, s.read(t))
	equal(t, "requests of a reading", s.machine.BMC().Counts().Requests-before.Requests, 1)
	equal(t, "logins", before.Logins, 1)

	s.Close(t.Context())
	equal(t, "sessions after Close", s.machine.BMC().Counts().OpenSessions, 0)
	wantError(t, s.read(t), driver.Temporary, "stopping")
}

func TestForgottenSessionIsRenewed(t *testing.T) {
	s := simulate(t, sim.Config{Faults: []sim.Fault{sim.SessionExpiry}})
	for range 50 {
		ok(t, s.read(t))
	}
	equal(t, "logins", s.machine.BMC().Counts().Logins, 3)
}

func TestFullSessionTableFallsBackOnBasic(t *testing.T) {
	s := simulate(t, sim.Config{Faults: []sim.Fault{sim.SessionExhaustion}})
	ok(t, errorOf(newClient(t, driver.Options{}).Read(t.Context(), s.access)))
	ok(t, s.read(t))
	equal(t, "logins", s.machine.BMC().Counts().Logins, 1)
}

func TestBrokenSessionServiceFallsBackOnBasic(t *testing.T) {
	for _, status := range []int{200, 204, 400, 404, 405, 501} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			p := newPlain(t)
			p.resource(rootPath, `{"Vendor": 7, "Links": {"Sessions": {"@odata.id": "/sessions"}}}`)
			p.on("POST /sessions", respond(status, ""))
			for range 3 {
				ok(t, errorOf(p.Identify(t.Context(), p.access)))
			}
			equal(t, "logins tried", len(p.written()), 1)
		})
	}
}

func TestUnusedSessionIsClosedAndForgotten(t *testing.T) {
	s := simulate(t, sim.Config{})
	ok(t, s.read(t))
	s.sweep(t.Context())
	equal(t, "sessions in use", s.machine.BMC().Counts().OpenSessions, 1)
	s.skip(idleLogin)
	s.sweep(t.Context())
	equal(t, "idle sessions", s.machine.BMC().Counts().OpenSessions, 0)
	s.sweep(t.Context())
	equal(t, "BMCs remembered", len(s.services), 0)
	ok(t, s.read(t))
}

func TestSupersededSessionIsClosed(t *testing.T) {
	s := simulate(t, sim.Config{})
	ok(t, s.read(t))
	s.access.Password = "another"
	wantError(t, s.read(t), driver.Credentials, "refused the login")
	equal(t, "sessions", s.machine.BMC().Counts().OpenSessions, 0)
}

func withAndWithoutSessions(t *testing.T, test func(*testing.T, *simulated)) {
	t.Run("session", func(t *testing.T) { test(t, simulate(t, sim.Config{Faults: []sim.Fault{sim.Lockout}})) })
	t.Run("basic", func(t *testing.T) {
		test(t, simulate(t, sim.Config{Faults: []sim.Fault{sim.Lockout, sim.NoSessionService}}))
	})
}

func TestWrongPasswordNeverLocks(t *testing.T) {
	withAndWithoutSessions(t, func(t *testing.T, s *simulated) {
		ok(t, s.read(t))
		s.machine.BMC().SetPassword("changed")
		failed := func() int { return s.machine.BMC().Counts().FailedLogins }
		hammer := func() {
			inParallel(20, func(int) { _, _ = s.Identify(t.Context(), s.access) })
			s.sweep(t.Context())
		}
		hammer()
		wantError(t, s.read(t), driver.Credentials, "as soon as the credentials change")
		equal(t, "refused logins", failed(), triesPerPassword)

		s.skip(lockout.Pause)
		hammer()
		equal(t, "refused logins after the pause", failed(), triesPerPassword+1)
		s.skip(lockout.Pause)
		hammer()
		equal(t, "refused logins within the doubled pause", failed(), triesPerPassword+1)

		s.access.Password = "changed"
		ok(t, s.read(t))
	})
}

func TestRetryLoginLiftsTheHoldWithinTheBudget(t *testing.T) {
	withAndWithoutSessions(t, func(t *testing.T, s *simulated) {
		s.machine.BMC().SetPassword("changed")
		retry := s.access
		retry.RetryLogin = true
		refusedAfter := func(times int, access driver.Access) int {
			for range times {
				wantError(t, errorOf(s.Read(t.Context(), access)), driver.Credentials, "refused")
			}
			return s.machine.BMC().Counts().FailedLogins
		}
		equal(t, "refused logins", refusedAfter(5, s.access), triesPerPassword)
		equal(t, "after a retry", refusedAfter(1, retry), triesPerPassword+1)
		equal(t, "under the new hold", refusedAfter(5, s.access), triesPerPassword+1)
		equal(t, "after many retries", refusedAfter(5, retry), lockout.MaxRefusals)

		s.skip(lockout.Pause)
		s.machine.BMC().SetPassword(sim.DefaultPassword)
		ok(t, errorOf(s.Read(t.Context(), retry)))
		ok(t, s.read(t))
	})
}

func TestLoginOfALongCallIsNotIdle(t *testing.T) {
	p := newPlain(t)
	system := p.routes["GET "+systemPath]
	p.on("GET "+systemPath, func(w http.ResponseWriter, r *http.Request) {
		p.skip(idleLogin)
		ended, cancel := context.WithCancel(t.Context())
		cancel() // A logout would wait for this very request.
		p.sweep(ended)
		system(w, r)
	})
	ok(t, errorOf(p.Reset(t.Context(), p.access, driver.ForceOff)))
}

func TestManyWrongPasswordsShareOneBudget(t *testing.T) {
	withAndWithoutSessions(t, func(t *testing.T, s *simulated) {
		inParallel(40, func(i int) {
			access := s.access
			access.SystemID, access.Password = fmt.Sprint(i%10), spec.Secret(fmt.Sprint("wrong", i%10))
			_, _ = s.Read(t.Context(), access)
		})
		equal(t, "refused logins", s.machine.BMC().Counts().FailedLogins, lockout.MaxRefusals)
		equal(t, "locked", s.machine.BMC().Locked(), false)
		wantError(t, s.read(t), driver.Credentials, "could lock the account")
		s.skip(lockout.Pause)
		ok(t, s.read(t))
	})
}

func TestNeighboursWrongPasswordHarmsNobody(t *testing.T) {
	withAndWithoutSessions(t, func(t *testing.T, s *simulated) {
		neighbour := s.access
		neighbour.SystemID, neighbour.Password = "2", "wrong"
		for range 10 {
			wantError(t, errorOf(s.Read(t.Context(), neighbour)), driver.Credentials, "refused the login")
			ok(t, s.read(t))
		}
		equal(t, "refused logins", s.machine.BMC().Counts().FailedLogins, triesPerPassword)
	})
}

func TestGoodPasswordRefusedOnce(t *testing.T) {
	withAndWithoutSessions(t, func(t *testing.T, s *simulated) {
		s.machine.Inject(sim.GoodLoginRefused)
		wantError(t, s.read(t), driver.Credentials, "refused the login")
		ok(t, s.read(t))
	})
}

func TestPasswordChangeRequiredIsNotRetried(t *testing.T) {
	withAndWithoutSessions(t, func(t *testing.T, s *simulated) {
		s.machine.Inject(sim.PasswordChangeRequired)
		wantError(t, s.read(t), driver.Credentials, "demands a new password")
		before := s.machine.BMC().Counts().Requests
		fault := wantError(t, s.read(t), driver.Credentials, "demands a new password")
		equal(t, "further requests", s.machine.BMC().Counts().Requests, before)
		equal(t, "times that the pause is named", strings.Count(fault.Message, "next try"), 1)

		s.machine.BMC().SetPassword("new")
		s.access.Password = "new"
		ok(t, s.read(t))
	})
}

func TestCredentialsFollowNothingToAnotherHost(t *testing.T) {
	var visits atomic.Int32
	other := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { visits.Add(1) })).URL
	p, ctx := newPlain(t), t.Context()
	p.resource(rootPath, `{"Links": {"Sessions": {"@odata.id": "`+other+`/sessions"}}}`)

	p.on("POST "+resetPath, respond(http.StatusTemporaryRedirect, "", "Location", other+resetPath))
	equal(t, "unanswered", wantError(t, errorOf(p.Reset(ctx, p.access, driver.ForceOff)), driver.Refused,
		"sends no credentials").Unanswered, false)
	p.on("GET "+systemPath, respond(http.StatusFound, "", "Location", other+systemPath))
	wantError(t, errorOf(p.Read(ctx, p.access)), driver.Refused, "sends no credentials")
	p.access.SystemURI = ""
	for _, link := range []string{other + "/x", strings.TrimPrefix(other, "http:") + "/x"} {
		p.resource("/redfish/v1/Systems", `{"Members": [{"@odata.id": "`+link+`"}]}`)
		wantError(t, errorOf(p.Identify(ctx, p.access)), driver.Refused, "sends no credentials")
		wantError(t, errorOf(p.Task(ctx, p.access, link)), driver.Refused, "sends no credentials")
	}
	wantError(t, errorOf(p.Task(ctx, p.access, "@"+strings.TrimPrefix(other, "http://"))), driver.Temporary,
		"unusable link")
	equal(t, "requests to the other host", visits.Load(), 0)
}

func TestEchoedSecretsAreHidden(t *testing.T) {
	p := newPlain(t)
	p.on("GET "+systemPath, func(w http.ResponseWriter, r *http.Request) {
		refuse(400, "Oops", sim.DefaultPassword+` \u001b[2J `+r.Header.Get("Authorization"))(w, r)
	})
	wantError(t, errorOf(p.Read(t.Context(), p.access)), driver.Refused, "the BMC says: ***  [2J Basic ***)")
}

func TestDeadTokenThatGets403IsRenewed(t *testing.T) {
	p := newPlain(t)
	p.resource(rootPath, `{"Links": {"Sessions": {"@odata.id": "/sessions"}}}`)
	for _, token := range []string{"first", "second"} {
		p.on("POST /sessions", respond(http.StatusCreated, "", "X-Auth-Token", token))
		p.on("GET "+systemPath, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("X-Auth-Token") != token {
				w.WriteHeader(http.StatusForbidden)
			}
			_, _ = w.Write([]byte("{}"))
		})
		ok(t, errorOf(p.Read(t.Context(), p.access)))
	}
	p.on("GET "+systemPath, respond(http.StatusForbidden, ""))
	wantError(t, errorOf(p.Read(t.Context(), p.access)), driver.Credentials, "the user's role")
}
