package redfish

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/internal/lockout"
	"example.com/reeve/bmc/sim"
)

// pollAsHosts has twenty hosts poll at once, with the passwords in either order.
func (r *rotating) pollAsHosts(t *testing.T) (failed int) {
	var failures atomic.Int32
	inParallel(20, func(i int) {
		access := r.access
		if access.SystemID = fmt.Sprint(i); i%2 == 1 {
			access = swapped(access)
		}
		if r.poll(t, access) != nil {
			failures.Add(1)
		}
	})
	return int(failures.Load())
}

func TestEachChangeCostsOneRefusal(t *testing.T) {
	inBothLogins(t, func(t *testing.T, r *rotating) {
		ok(t, r.poll(t, r.access))
		for changes, password := range []string{newPassword, oldPassword, newPassword, oldPassword, newPassword} {
			equal(t, "failed polls before the change", r.pollAsHosts(t), 0)
			r.bmc.SetPassword(password)
			equal(t, "failed polls after it", r.pollAsHosts(t), 0)
			equal(t, "refused logins", r.bmc.RefusedLogins(), changes+1)
		}
		before := r.bmc.Counts().Requests
		ok(t, r.poll(t, r.access))
		ok(t, r.poll(t, r.only(newPassword)))
		equal(t, "requests of two polls", r.bmc.Counts().Requests-before, 2)
	})
}

func TestWriteIsSentOnceAcrossAChange(t *testing.T) {
	inBothLogins(t, func(t *testing.T, r *rotating) {
		var changed atomic.Bool
		r.dialect.on("POST "+resetPath, func(w http.ResponseWriter, request *http.Request) {
			if !changed.Swap(true) {
				r.bmc.SetPassword(newPassword)
			}
			r.bmc.ServeHTTP(w, request)
		})
		ok(t, errorOf(r.Reset(t.Context(), r.access, driver.PowerOn)))
		eventually(t, "the start", func() bool { return r.machine.Status().Boots == 1 })
		equal(t, "refused logins", r.bmc.RefusedLogins(), 1)
	})
}

func TestTwoWrongPasswordsGetTheTriesOfOne(t *testing.T) {
	inBothLogins(t, func(t *testing.T, r *rotating) {
		ok(t, r.poll(t, r.access))
		r.bmc.SetPassword("neither")
		for pauses := range 3 {
			equal(t, "failed polls", r.pollAsHosts(t), 20)
			wantError(t, r.change(t), driver.Credentials, "the next try is at")
			wantError(t, errorOf(r.CheckPassword(t.Context(), r.access)), driver.Credentials, "the next try is at")
			equal(t, "refused logins", r.bmc.RefusedLogins(), triesPerPassword*(pauses+1))
			r.skip(lockout.MaxPause)
			// Stands for the time after which the BMC forgets the refusals.
			ok(t, errorOf(newClient(t, driver.Options{}).Read(t.Context(), r.only("neither"))))
		}
		r.bmc.SetPassword(newPassword)
		equal(t, "failed polls once one is right", r.pollAsHosts(t), 0)
	})
}

func TestHoldOfOnePasswordSparesTheOther(t *testing.T) {
	inBothLogins(t, func(t *testing.T, r *rotating) {
		r.bmc.SetPassword(newPassword)
		for range 3 {
			wantError(t, r.poll(t, r.only(oldPassword)), driver.Credentials, "refused")
		}
		ok(t, r.poll(t, r.access))
		equal(t, "refused logins", r.bmc.RefusedLogins(), triesPerPassword)
	})
}

func TestRefusalsBeforeAChangeAreNotHeldAgainstTheNewPassword(t *testing.T) {
	inBothLogins(t, func(t *testing.T, r *rotating) {
		for range 6 {
			r.wantTaken(t, swapped(r.access), oldPassword)
		}
		r.bmc.SetPassword(newPassword)
		ok(t, r.poll(t, r.access))
		equal(t, "locked", r.bmc.WasLocked(), false)
	})
}

func TestWinnerIsTriedAtOnceAfterBothWereRefused(t *testing.T) {
	inBothLogins(t, func(t *testing.T, r *rotating) {
		r.bmc.SetPassword("neither")
		wantError(t, r.poll(t, r.access), driver.Credentials, "refused")
		r.bmc.SetPassword(newPassword)
		ok(t, r.poll(t, r.only(newPassword)))
	})
}

func TestRotationKeepsOneSessionAndThenOneLogin(t *testing.T) {
	for _, fault := range []sim.Fault{sim.Lockout, sim.PasswordEndsSessions, sim.SessionExhaustion} {
		t.Run(string(fault), func(t *testing.T) {
			r := rotate(t, fault)
			sessions := func() int { return r.bmc.Counts().OpenSessions }
			neighbour := r.access
			neighbour.SystemID = "2"
			ok(t, r.poll(t, r.only(oldPassword)))
			ok(t, r.poll(t, neighbour))
			ok(t, r.change(t))
			r.wantTaken(t, swapped(r.access), newPassword)
			for range 3 {
				ok(t, r.poll(t, r.only(newPassword)))
				ok(t, r.poll(t, neighbour))
				equal(t, "sessions", sessions(), 1)
			}
			neighbour.Password, neighbour.OtherPassword = newPassword, ""
			ok(t, r.poll(t, neighbour))
			r.sweep(t.Context())
			equal(t, "logins that are kept", len(r.services[r.access.Address].logins), 1)
			equal(t, "sessions at rest", sessions(), 1)
			equal(t, "refused logins", r.bmc.RefusedLogins(), 0)
			r.Close(t.Context())
			equal(t, "sessions after Close", sessions(), 0)
		})
	}
}

func TestOtherNodeFollowsAChangeThatTheBMCDemanded(t *testing.T) {
	for name, carriesBoth := range map[string]bool{"told late": true, "told at once": false} {
		t.Run(name, func(t *testing.T) {
			inBothLogins(t, func(t *testing.T, r *rotating) {
				node := newClient(t, driver.Options{})
				poll := func(access driver.Access) error { return errorOf(node.Read(t.Context(), access)) }
				wantError(t, poll(r.only(oldPassword)), driver.Credentials, "demands a new password")
				wantError(t, poll(r.access), driver.Credentials, "demands a new password")
				equal(t, "refused logins", r.bmc.RefusedLogins(), 0)
				ok(t, r.change(t))
				if carriesBoth {
					ok(t, poll(r.access))
				}
				ok(t, poll(r.only(newPassword)))
			}, sim.PasswordChangeRequired)
		})
	}
}

func TestSessionThatStaysRestrictedIsReplaced(t *testing.T) {
	r := rotate(t, sim.PasswordChangeRequired)
	var restricted atomic.Value
	r.dialect.on("PATCH "+ownAccountPath, func(w http.ResponseWriter, request *http.Request) {
		restricted.Store(request.Header.Get("X-Auth-Token"))
		r.bmc.ServeHTTP(w, request)
	})
	r.dialect.on("GET "+systemPath, func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("X-Auth-Token") == restricted.Load() {
			refuse(http.StatusForbidden, "PasswordChangeRequired", "")(w, request)
			return
		}
		r.bmc.ServeHTTP(w, request)
	})
	ok(t, r.change(t))
	r.wantTaken(t, swapped(r.access), newPassword)
	ok(t, r.poll(t, r.only(newPassword)))
	equal(t, "sessions", r.bmc.Counts().OpenSessions, 1)
}

func TestRefusalWithAnotherStatusTurnsToTheOtherPassword(t *testing.T) {
	for name, setUp := range map[string]func(*rotating){
		"400 for a session": func(r *rotating) {
			r.dialect.on("POST "+sessionsPath, func(w http.ResponseWriter, request *http.Request) {
				answer := httptest.NewRecorder()
				if r.bmc.ServeHTTP(answer, request); answer.Code == http.StatusUnauthorized {
					w.WriteHeader(http.StatusBadRequest)
					return
				}
				respond(answer.Code, "", "X-Auth-Token", answer.Header().Get("X-Auth-Token"))(w, request)
			})
		},
		"403 for a session": func(r *rotating) {
			r.dialect.on("POST "+sessionsPath, r.answeringRefusalsWith(http.StatusForbidden))
		},
		"403 under Basic": func(r *rotating) {
			r.machine.Inject(sim.NoSessionService)
			r.dialect.on("GET "+systemPath, r.answeringRefusalsWith(http.StatusForbidden))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := rotate(t)
			setUp(r)
			ok(t, r.poll(t, r.access))
			r.bmc.SetPassword(newPassword)
			equal(t, "failed polls", r.pollAsHosts(t), 0)
			equal(t, "refused logins", r.bmc.RefusedLogins(), 1)
		})
	}
}

func TestUploadIsRepeatedWithTheOtherPassword(t *testing.T) {
	for _, faults := range [][]sim.Fault{nil, {sim.NoSessionService}} {
		s := simulate(t, sim.Config{OnlyUpdateMethod: sim.MultipartPush, Faults: faults})
		s.access.OtherPassword = newPassword
		var changed atomic.Bool
		// The image is opened after the last read, just before the upload.
		images := serve(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if !changed.Swap(true) {
				s.machine.BMC().SetPassword(newPassword)
			}
			new(sim.Images).ServeHTTP(w, request)
		}))
		task, err := s.StartUpdate(t.Context(), s.access,
			driver.Update{ImageURI: sim.FirmwareURL(images.URL, sim.HostFirmware, "2.0")})
		ok(t, err)
		equal(t, "task", awaitTask(t, s.testClient, s.access, task).State, driver.TaskDone)
		equal(t, "refused logins", s.machine.BMC().RefusedLogins(), 1)
	}
}
