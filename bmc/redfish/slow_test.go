package redfish

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
)

var slowest = pace{connecting: 20 * time.Second, replying: 20 * time.Second}

func TestSlowBMCServesEveryoneInTurn(t *testing.T) {
	onFakeTime(t, slowest, func(t *testing.T, p *plain) {
		inParallel(5, func(int) {
			if _, err := p.Reset(t.Context(), p.access, driver.ForceOff); err != nil {
				t.Error(err)
			}
		})
	})
}

func TestSlowBMCIsLoggedInToAndOutOf(t *testing.T) {
	onFakeTime(t, slowest, func(t *testing.T, p *plain) {
		var open atomic.Int32
		p.resource(rootPath, `{"Links": {"Sessions": {"@odata.id": "/sessions"}}}`)
		p.on("POST /sessions", func(w http.ResponseWriter, r *http.Request) {
			open.Add(1)
			respond(http.StatusCreated, "", "X-Auth-Token", "token", "Location", "/sessions/1")(w, r)
		})
		p.on("DELETE /sessions/1", func(http.ResponseWriter, *http.Request) { open.Add(-1) })
		inParallel(3, func(int) {
			if _, err := p.Read(t.Context(), p.access); err != nil {
				t.Error(err)
			}
		})
		equal(t, "sessions", open.Load(), 1)
		p.Close(t.Context())
		equal(t, "sessions after Close", open.Load(), 0)
	})
}

func TestSilentBMCFailsItsWholeQueueInOneTimeout(t *testing.T) {
	onFakeTime(t, pace{replying: time.Hour}, func(t *testing.T, p *plain) {
		began, errs := time.Now(), make([]error, 5)
		inParallel(len(errs), func(i int) { errs[i] = errorOf(p.Read(t.Context(), p.access)) })
		for _, err := range errs {
			wantError(t, err, driver.Temporary, "in time")
		}
		equal(t, "time taken", time.Since(began), defaultTimeout)
	})
}

func TestSlowBMCGetsOneOverride(t *testing.T) {
	onFakeTime(t, slowest, func(t *testing.T, p *plain) {
		p.boots(boot{"None", "Disabled", "UEFI"}, "", 0, honest)
		ok(t, errorOf(p.SetBoot(t.Context(), p.access, driver.BootNetwork, "")))
		equal(t, "writes", p.patches(), "Pxe/Once")
	})
}
