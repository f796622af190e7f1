package redfish

import (
	"net/http"
	"testing"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/sim"
)

func TestCheckBelievesNoOpenSession(t *testing.T) {
	r := rotate(t)
	ok(t, r.poll(t, r.access))
	ok(t, newClient(t, driver.Options{}).ChangePassword(t.Context(), r.only(oldPassword), "A-third-password-3"))
	wantError(t, errorOf(r.CheckPassword(t.Context(), r.access)), driver.Credentials, "refused the login")
	equal(t, "refused logins", r.bmc.RefusedLogins(), 2)
	// The session may now be the only way in.
	ok(t, r.poll(t, r.access))
}

func TestCheckBelievesNoOpenResource(t *testing.T) {
	r := rotate(t, sim.NoSessionService)
	r.dialect.system("On", "")
	r.wantTaken(t, swapped(r.access), oldPassword)

	r.dialect.collection("/redfish/v1/Managers")
	r.dialect.resource(accountServicePath, "{}")
	wantError(t, errorOf(r.CheckPassword(t.Context(), r.access)), driver.Unsupported, "answers without a login")
}

func TestCheckMakesRoomInAFullTable(t *testing.T) {
	r := rotate(t, sim.SessionExhaustion)
	r.dialect.on("GET "+systemPath, func(w http.ResponseWriter, request *http.Request) {
		request.Header.Del("Authorization")
		r.bmc.ServeHTTP(w, request)
	})
	ok(t, r.poll(t, r.access))
	r.wantTaken(t, r.access, oldPassword)
	ok(t, r.poll(t, r.access))
}

func TestCheckThatIsNotAnsweredGivesNoVerdict(t *testing.T) {
	inBothLogins(t, func(t *testing.T, r *rotating) {
		r.bmc.WatchAccount(func(event sim.AccountEvent) sim.Verdict {
			if event.Password == newPassword {
				return sim.Drop
			}
			return sim.Proceed
		})
		wantError(t, errorOf(r.CheckPassword(t.Context(), swapped(r.access))), driver.Temporary, "dropped")
	})
}

func TestCheckTakesAPasswordThatMustBeChanged(t *testing.T) {
	inBothLogins(t, func(t *testing.T, r *rotating) {
		wantError(t, r.poll(t, r.only(oldPassword)), driver.Credentials, "demands a new password")
		r.wantTaken(t, r.only(oldPassword), oldPassword)
	}, sim.PasswordChangeRequired)
}

func TestChangeThatLandsBetweenTheTwoTries(t *testing.T) {
	check := func(t *testing.T, r *rotating) error {
		ok(t, r.change(t))
		r.bmc.WatchAccount(func(event sim.AccountEvent) sim.Verdict {
			if event.Status == http.StatusUnauthorized {
				r.bmc.SetPassword(newPassword)
			}
			return sim.Proceed
		})
		return errorOf(r.CheckPassword(t.Context(), swapped(r.access)))
	}
	inBothLogins(t, func(t *testing.T, r *rotating) { ok(t, check(t, r)) }, sim.PasswordIgnored)

	t.Run("a strict lockout leaves no spare try", func(t *testing.T) {
		r := rotate(t, sim.PasswordIgnored)
		r.dialect.resource(accountServicePath, `{"AccountLockoutThreshold": 3}`)
		wantError(t, check(t, r), driver.Credentials, "the next try is at")
		equal(t, "refused logins", r.bmc.RefusedLogins(), 2)
	})
}
