package redfish

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/sim"
)

const (
	managerAccounts = "/redfish/v1/Managers/iDRAC.Embedded.1/Accounts"
	changeTarget    = ownAccountPath + "/Actions/ManagerAccount.ChangePassword"
)

func (r *rotating) slotsUnderManager() {
	r.dialect.collection("/redfish/v1/Managers", "iDRAC.Embedded.1")
	var slots []string
	for slot := range accountSlots {
		slots = append(slots, fmt.Sprint(slot+1))
		r.account(managerAccounts+"/"+slots[slot], "", `, "Enabled": false`)
	}
	r.dialect.collection(managerAccounts, slots...)
	r.account(managerAccounts+"/16", sim.DefaultUsername, "")
}

func (r *rotating) offerAction(patch http.HandlerFunc) {
	r.account(ownAccountPath, sim.DefaultUsername,
		`, "Actions": {"#ManagerAccount.ChangePassword": {"target": "`+changeTarget+`"}}`)
	r.dialect.on("PATCH "+ownAccountPath, patch)
	r.dialect.on("POST "+changeTarget, func(w http.ResponseWriter, request *http.Request) {
		var body struct{ NewPassword, SessionAccountPassword string }
		if _ = json.NewDecoder(request.Body).Decode(&body); body.SessionAccountPassword == r.bmc.Password() {
			r.bmc.SetPassword(body.NewPassword)
		}
	})
}

func TestChangeInEachDialect(t *testing.T) {
	notAllowed := respond(http.StatusMethodNotAllowed, "")
	for name, test := range map[string]struct {
		setUp  func(*rotating)
		writes int32 // 1 unless given
	}{
		"plain":               {setUp: func(*rotating) {}},
		"ETag":                {setUp: func(r *rotating) { r.machine.Inject(sim.ETagDialects) }, writes: -1},
		"change required":     {setUp: func(r *rotating) { r.machine.Inject(sim.PasswordChangeRequired) }},
		"slots of a manager":  {setUp: func(r *rotating) { r.machine.Inject(sim.NoAccountService); r.slotsUnderManager() }},
		"list is forbidden":   {setUp: func(r *rotating) { r.forbid(accountServicePath, accountsPath, accountsPath+"/1") }},
		"others' are private": {setUp: func(r *rotating) { r.forbid(accountsPath+"/1", accountsPath+"/2") }},
		"named for its user": {setUp: func(r *rotating) {
			r.forbid(accountsPath, ownAccountPath)
			r.account(accountsPath+"/"+sim.DefaultUsername, sim.DefaultUsername, `, "Locked": "no"`)
		}},
		"on a later page": {setUp: func(r *rotating) {
			r.dialect.resource(accountsPath,
				`{"Members": [{"@odata.id": "`+accountsPath+`/1"}], "Members@odata.nextLink": "/page2"}`)
			r.dialect.resource("/page2", `{"Members": [{"@odata.id": "`+ownAccountPath+`"}]}`)
		}},
		"change required, and named only in words": {setUp: func(r *rotating) {
			demand := refuse(http.StatusForbidden, "PasswordChangeRequired",
				"PATCH the Password property for this account located at the target URI '"+ownAccountPath+"'.")
			r.dialect.on("GET "+accountServicePath, demand)
			r.dialect.on("GET "+ownAccountPath, demand)
		}},
		"change required, and no session for it": {setUp: func(r *rotating) {
			r.machine.Inject(sim.PasswordChangeRequired)
			r.dialect.on("POST "+sessionsPath, func(w http.ResponseWriter, request *http.Request) {
				if r.bmc.Password() == oldPassword {
					refuse(http.StatusForbidden, "PasswordChangeRequired", "")(w, request)
					return
				}
				r.bmc.ServeHTTP(w, request)
			})
		}},
		"writable only under the manager": {writes: 2, setUp: func(r *rotating) {
			r.dialect.on("PATCH "+ownAccountPath, notAllowed)
			r.slotsUnderManager()
		}},
		"action after 405": {writes: 2, setUp: func(r *rotating) { r.offerAction(notAllowed) }},
		"action after 400": {writes: 2, setUp: func(r *rotating) {
			r.offerAction(refuse(http.StatusBadRequest, "PropertyNotWritable", ""))
		}},
		"action is required": {setUp: func(r *rotating) {
			r.offerAction(notAllowed)
			r.dialect.resource(accountServicePath, `{"RequireChangePasswordAction": true}`)
		}},
		"success worded as an error": {setUp: func(r *rotating) {
			r.dialect.on("PATCH "+ownAccountPath, r.setting("Password", respond(http.StatusOK, `{"error": {
				"code": "iLO.0.10.ExtendedInfo", "message": "See @Message.ExtendedInfo for more information.",
				"@Message.ExtendedInfo": [{"MessageId": "Base.1.4.AccountModified"}]}}`)))
		}},
		"success with the old demand": {setUp: func(r *rotating) {
			r.dialect.on("PATCH "+ownAccountPath, r.setting("Password", respond(http.StatusOK,
				`{"@Message.ExtendedInfo": [{"MessageId": "Base.1.8.PasswordChangeRequired", "Severity": "Critical"}]}`)))
		}},
		"401 because of the change": {setUp: func(r *rotating) {
			r.dialect.on("PATCH "+ownAccountPath, r.setting("Password", respond(http.StatusUnauthorized, "")))
		}},
		"401 before the change": {writes: 2, setUp: func(r *rotating) {
			r.dialect.on("PATCH "+ownAccountPath, func(w http.ResponseWriter, _ *http.Request) {
				r.dialect.on("PATCH "+ownAccountPath, nil)
				w.WriteHeader(http.StatusUnauthorized)
			})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			inBothLogins(t, func(t *testing.T, r *rotating) {
				test.setUp(r)
				ok(t, r.change(t))
				equal(t, "password", r.bmc.Password(), newPassword)
				if test.writes >= 0 {
					equal(t, "writes", r.changes.Load(), cmp.Or(test.writes, 1))
				}
				r.wantTaken(t, swapped(r.access), newPassword)
				ok(t, r.poll(t, r.only(newPassword)))
				if counts := r.bmc.Counts(); counts.FailedLogins > 1 || counts.OpenSessions > 1 {
					t.Errorf("the BMC counts %+v", counts)
				}
			})
		})
	}
}

func TestAccountIsFoundThroughTheSession(t *testing.T) {
	r := rotate(t)
	r.forbid(accountsPath, ownAccountPath)
	r.account(accountsPath+"/7f3a", sim.DefaultUsername, "")
	r.dialect.resource(sessionsPath+"/1", `{"Links": {"Account": {"@odata.id": "`+accountsPath+`/7f3a"}}}`)
	ok(t, r.change(t))
	equal(t, "password", r.bmc.Password(), newPassword)
}

func TestChangeThatFails(t *testing.T) {
	echo, _ := json.Marshal("'" + newPassword + "' is too like '" + oldPassword + "'")
	const hidden = "'***' is too like '***'"
	answering := func(status int, body string) func(*rotating) {
		return func(r *rotating) {
			r.dialect.on("PATCH "+ownAccountPath, respond(status, strings.ReplaceAll(body, "ECHO", string(echo))))
		}
	}
	saying := func(status int, id string) func(*rotating) {
		return answering(status, `{"error": {"@Message.ExtendedInfo": [{"MessageId": "`+id+`", "MessageArgs": [ECHO]}]}}`)
	}
	limits := func(fields string) func(*rotating) {
		return func(r *rotating) { r.dialect.resource(accountServicePath, "{"+fields+"}") }
	}
	for name, test := range map[string]struct {
		setUp      func(*rotating)
		kind       driver.BMCErrorKind
		words      string
		writes     int32
		unanswered bool
	}{
		"too short": {setUp: limits(`"MinPasswordLength": 17`), kind: driver.Refused, words: "fewer than 17"},
		"too long":  {setUp: limits(`"MaxPasswordLength": 15`), kind: driver.Refused, words: "more than 15"},
		"user from a directory": {
			setUp: func(r *rotating) { r.account(ownAccountPath, strings.ToUpper(sim.DefaultUsername), "") },
			kind:  driver.Unsupported, words: "no local account",
		},
		"disabled account of the same name": {
			setUp: func(r *rotating) { r.account(ownAccountPath, sim.DefaultUsername, `, "Enabled": false`) },
			kind:  driver.Unsupported, words: "no local account",
		},
		"account is not ready": {
			setUp: func(r *rotating) { r.dialect.on("GET "+ownAccountPath, respond(503, "")) },
			kind:  driver.Temporary, words: "not ready",
		},
		"format":    {saying(400, "Base.1.8.PropertyValueFormatError"), driver.Refused, hidden, 1, false},
		"in a list": {saying(400, "Base.1.8.PropertyValueNotInList"), driver.Refused, hidden, 1, false},
		"forbidden": {saying(403, "Base.1.8.InsufficientPrivilege"), driver.Refused, hidden, 1, false},
		"under 200": {saying(200, "Base.1.19.PasswordReuseTooRecent"), driver.Refused, hidden, 1, false},
		"of the property, under 200": {
			answering(200, `{"Password@Message.ExtendedInfo": [{"Message": ECHO, "Severity": "Warning"}]}`),
			driver.Refused, hidden, 1, false,
		},
		"task that has failed": {
			answering(202, `{"TaskState": "Exception", "Messages": [{"Message": ECHO}]}`), driver.Refused, hidden, 1, false,
		},
		"task that fails": {func(r *rotating) {
			r.dialect.on("PATCH "+ownAccountPath, respond(202, "", "Location", "/task"))
			r.dialect.resource("/task", `{"TaskState": "Exception", "Messages": [{"Message": `+string(echo)+`}]}`)
		}, driver.Refused, hidden, 1, false},
		"no way to write": {answering(405, ""), driver.Unsupported, "change it on the BMC", 1, false},
		"always 401":      {answering(401, ""), driver.Refused, "the user's role", 2, false},
		"busy":            {saying(503, "Base.1.8.ServiceShuttingDown"), driver.Temporary, hidden, 1, false},
		"internal error":  {saying(500, "Base.1.8.InternalError"), driver.Temporary, hidden, 1, true},
		"dropped": {
			func(r *rotating) { r.dialect.on("PATCH "+ownAccountPath, drop) }, driver.Temporary, "dropped", 1, true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inBothLogins(t, func(t *testing.T, r *rotating) {
				test.setUp(r)
				equal(t, "unanswered", wantError(t, r.change(t), test.kind, test.words).Unanswered, test.unanswered)
				equal(t, "writes", r.changes.Load(), test.writes)
				ok(t, r.poll(t, r.access))
				equal(t, "refused logins", r.bmc.RefusedLogins(), 0)
				equal(t, "at most one session", r.bmc.Counts().OpenSessions <= 1, true)
			})
		})
	}
}

func TestUnauthorizedChangeThatCannotBeLookedIntoIsUnanswered(t *testing.T) {
	inBothLogins(t, func(t *testing.T, r *rotating) {
		r.dialect.on("PATCH "+ownAccountPath, r.setting("Password", respond(http.StatusUnauthorized, "")))
		r.access = r.only(oldPassword)
		equal(t, "unanswered", wantError(t, r.change(t), driver.Temporary, "unknown").Unanswered, true)
		equal(t, "writes", r.changes.Load(), 1)
	})
}

func TestWordsInAPasswordAreNotTheBMCs(t *testing.T) {
	r := rotate(t, sim.PasswordRejected)
	err := r.ChangePassword(t.Context(), r.access, "Busy-etag-licence-1")
	wantError(t, err, driver.Refused, "rejects the new password")
	equal(t, "writes", r.changes.Load(), 1)
}

func TestEchoesAreHiddenInAnyEscaping(t *testing.T) {
	const password = `a"&/ é😀-0123456789`
	echoes := echoesOf(`a"&`, password, "", spec.Secret(strings.Repeat("&", spec.MaxCredentialLength)))
	for _, start := range []string{
		`a"&/ é😀`, `a\"\u0026\/ \u00E9\ud83d\ude00`, `a\\\"\\u0026\\\/ é😀`, `a%22%26%2F+%C3%A9%F0%9F%98%80`,
		`a%2522%26%2f%20é😀`, `a&quot;&amp;&#x2F; &eacute;&#128512;`, `a&amp;quot;&amp;amp;/ \xc3\xa9😀`,
	} {
		for _, echo := range []string{start + "-0123456789", start + "-012345"} {
			quoted, _ := json.Marshal("bad " + echo + ".")
			for _, body := range []string{"<title>bad " + echo + ".</title>", `{"error": ` + string(quoted) + `}`} {
				answer := &reply{body: []byte(body)}
				answer.hideEchoes(echoes)
				equal(t, body, readMessages(answer).text(), "bad ***.")
			}
		}
	}
}

func TestDeadTokenThatGets403HidesNoAccount(t *testing.T) {
	r := rotate(t)
	r.access.Address = serve(t, r.answeringRefusalsWith(http.StatusForbidden)).URL
	ok(t, r.poll(t, r.access))
	r.bmc.SetPassword(oldPassword) // Ends the session.
	ok(t, r.change(t))
	equal(t, "password", r.bmc.Password(), newPassword)
}
