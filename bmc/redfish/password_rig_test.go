package redfish

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/sim"
)

const (
	oldPassword = sim.DefaultPassword
	newPassword = `N3w "pass"/<&>-1`

	accountServicePath = "/redfish/v1/AccountService"
	accountsPath       = accountServicePath + "/Accounts"
	ownAccountPath     = accountsPath + "/3"
	sessionsPath       = "/redfish/v1/SessionService/Sessions"
)

// rotating is a simulated BMC that locks its account, with a client that carries both passwords. The
// routes of dialect answer in the simulator's place.
type rotating struct {
	*testClient
	machine *sim.Machine
	bmc     *sim.BMC
	dialect *plain
	access  driver.Access
	changes atomic.Int32 // writes to any account
}

func rotate(t *testing.T, faults ...sim.Fault) *rotating {
	r := &rotating{
		machine: sim.New(sim.Config{Faults: append(faults, sim.Lockout)}),
		dialect: &plain{routes: map[string]http.HandlerFunc{}},
	}
	r.bmc = r.machine.BMC()
	server := serve(t, r)
	t.Cleanup(r.machine.Close)
	r.testClient, r.access = newClient(t, driver.Options{}), accessTo(server.URL)
	r.access.OtherPassword = newPassword
	return r
}

func (r *rotating) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if request.Method != http.MethodGet && strings.Contains(request.URL.Path, "/Accounts/") {
		r.changes.Add(1)
	}
	r.dialect.mu.Lock()
	handler := r.dialect.routes[request.Method+" "+request.URL.RequestURI()]
	r.dialect.mu.Unlock()
	if handler == nil {
		handler = r.bmc.ServeHTTP
	}
	handler(w, request)
}

func inBothLogins(t *testing.T, test func(*testing.T, *rotating), faults ...sim.Fault) {
	t.Run("session", func(t *testing.T) { test(t, rotate(t, faults...)) })
	t.Run("basic", func(t *testing.T) { test(t, rotate(t, append(faults, sim.NoSessionService)...)) })
}

func (r *rotating) only(password spec.Secret) driver.Access {
	access := r.access
	access.Password, access.OtherPassword = password, ""
	return access
}

func (r *rotating) poll(t *testing.T, access driver.Access) error {
	return errorOf(r.Read(t.Context(), access))
}

func (r *rotating) change(t *testing.T) error {
	return r.ChangePassword(t.Context(), r.access, newPassword)
}

func (r *rotating) wantTaken(t *testing.T, access driver.Access, want spec.Secret) {
	t.Helper()
	taken, err := r.CheckPassword(t.Context(), access)
	ok(t, err)
	equal(t, "the password that was taken", string(taken), string(want))
}

// setting takes the password from a field of the request, and then answers.
func (r *rotating) setting(field string, answer http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		var body map[string]string
		data, _ := io.ReadAll(request.Body)
		_ = json.Unmarshal(data, &body)
		r.bmc.SetPassword(body[field])
		answer(w, request)
	}
}

// account offers one whose password a PATCH sets. Its further fields each follow a comma.
func (r *rotating) account(path, user, fields string) {
	r.dialect.resource(path, `{"UserName": "`+user+`"`+fields+`}`)
	if user == sim.DefaultUsername {
		r.dialect.on("PATCH "+path, r.setting("Password", respond(http.StatusNoContent, "")))
	}
}

func (r *rotating) forbid(paths ...string) {
	for _, path := range paths {
		r.dialect.on("GET "+path, refuse(http.StatusForbidden, "InsufficientPrivilege", "Insufficient privileges."))
	}
}

// answeringRefusalsWith gives the simulator's 401 another status.
func (r *rotating) answeringRefusalsWith(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) { r.bmc.ServeHTTP(otherRefusal{w, status}, request) }
}

type otherRefusal struct {
	http.ResponseWriter
	status int
}

func (w otherRefusal) WriteHeader(status int) {
	if status == http.StatusUnauthorized {
		status = w.status
	}
	w.ResponseWriter.WriteHeader(status)
}
