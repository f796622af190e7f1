package redfish

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/stmcginnis/gofish"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

const (
	// passwordTaskWait is how long the task of a change is waited for.
	passwordTaskWait  = 30 * time.Second
	passwordTaskPause = time.Second
	theNewPassword    = "the new password"
)

// ChangePassword sets the password of the account that it logs in with.
func (c *Client) ChangePassword(ctx context.Context, access driver.Access, password spec.Secret) error {
	_, err := callToWrite(ctx, c, access, func(v *conversation) (struct{}, *failure) {
		v.aboutPassword = true
		return struct{}{}, v.changePassword(password)
	})
	return err
}

func (v *conversation) changePassword(password spec.Secret) *failure {
	if password == "" {
		return failPermanently(driver.Refused, "the new password is empty")
	}
	_, _ = v.currentSession() // Turns to the likelier password; the login gives any refusal.
	// An open session may be older than a change whose reply was lost, so it shows nothing.
	if f := v.proveEither(); f != nil || v.access.Password == password {
		return f
	}
	root, f := v.root()
	if f != nil {
		return f
	}
	own, f := v.findAccount(root)
	if open := v.openToken(); f != nil && f.Kind == driver.Unsupported && open.token != "" {
		// Some BMCs answer a dead token with 403, which looks like accounts that the user may not read.
		v.closeSession(open)
		own, f = v.findAccount(root)
	}
	if f != nil {
		return f
	}
	if f := own.checkLength(password); f != nil {
		return f
	}
	v.echoes = echoesOf(v.access.Password, v.access.OtherPassword, password)
	for repeated := false; ; repeated = true {
		f := v.setPassword(root, own, password)
		if f == nil || f.Unanswered {
			v.noteChange(own, password, f == nil)
		}
		if f == nil || !f.Unanswered || f.status != http.StatusUnauthorized {
			return f
		}
		// Only a login tells whether the 401 came before the change or because of it.
		switch {
		case v.proveEither() != nil:
			return f
		case v.access.Password == password:
			return nil
		case repeated:
			return fail(driver.Refused, "the BMC takes the login of user %q, but not for a change of its password; "+
				"check the user's role%s", v.access.Username, f.words)
		}
	}
}

// mayHaveSetPassword is for a 401, which some BMCs send because the change has just ended the login.
func mayHaveSetPassword(unauthorized *failure) *failure {
	f := outcomeUnknown("the BMC answered the new password with 401, so whether it was set is unknown%s",
		unauthorized.words)
	f.status, f.words = unauthorized.status, unauthorized.words
	return f
}

// noteChange readies the new password's login for a change that the BMC has confirmed or may have made.
func (v *conversation) noteChange(own account, password spec.Secret, confirmed bool) {
	v.service.mu.Lock()
	defer v.service.mu.Unlock()
	if v.other == nil || v.access.OtherPassword != password {
		return
	}
	// A threshold of 0 promises nothing: such BMCs may block the client's address instead.
	v.other.spareTry = gofish.Deref(own.service.AccountLockoutThreshold) > triesPerPair
	if confirmed {
		v.other.forgive()
		v.other.takeOver(v.login)
	}
}

// checkLength refuses what a BMC might cut short without a word. Those that do count bytes.
func (a account) checkLength(password spec.Secret) *failure {
	shortest, longest := a.service.MinPasswordLength, a.service.MaxPasswordLength
	switch {
	case uint(utf8.RuneCountInString(string(password))) < shortest:
		return failPermanently(driver.Refused, "the BMC takes no password of fewer than %d characters; choose a longer one",
			shortest)
	case longest > 0 && longest >= shortest && uint(len(password)) > longest:
		return failPermanently(driver.Refused, "the BMC takes no password of more than %d characters; choose a shorter one",
			longest)
	}
	return nil
}

// setPassword goes on to another way only after a sure refusal of the way itself.
func (v *conversation) setPassword(root serviceRoot, own account, password spec.Secret) *failure {
	if own.changeTarget != "" && own.service.RequireChangePasswordAction {
		return explainRejection(v.postPassword(own, password))
	}
	f := v.patchPassword(own, password)
	switch {
	case f == nil || f.Unanswered || !f.refusesTheWay() && f.status != http.StatusForbidden:
	case own.changeTarget != "":
		f = v.postPassword(own, password)
	case f.status == http.StatusMethodNotAllowed:
		// Where accounts are listed twice, only those of the manager may be writable.
		if twin, _ := v.accountUnderManagers(root); twin.path != "" && twin.path != own.path {
			f = v.patchPassword(twin, password)
		}
	}
	return explainRejection(f)
}

func (v *conversation) patchPassword(own account, password spec.Secret) *failure {
	r := jsonRequest(http.MethodPatch, own.path, struct{ Password string }{string(password)})
	r.setsPassword = true
	tagged, f := v.readSystem(own.path) // Of which only the ETag is used.
	if f != nil && (f.lacking() || f.mentions(passwordChangeRequired)) {
		tagged, f = &system{path: own.path}, nil
	}
	if f != nil {
		return f
	}
	answer, f := v.sendWithETag(tagged, r)
	if f != nil {
		return f
	}
	return v.outcomeOfChange(answer)
}

func (v *conversation) postPassword(own account, password spec.Secret) *failure {
	path, f := v.resolve(own.changeTarget)
	if f != nil {
		return f
	}
	r := jsonRequest(http.MethodPost, path,
		struct{ NewPassword, SessionAccountPassword string }{string(password), string(v.access.Password)})
	r.setsPassword = true
	answer, f := v.send(r)
	if f != nil {
		return f
	}
	return v.outcomeOfChange(answer)
}

// outcomeOfChange reads a success, which may hold a refusal or start a task.
func (v *conversation) outcomeOfChange(answer *reply) *failure {
	if said := rejectionUnderSuccess(answer); len(said) > 0 {
		f := fail(driver.Refused, "the BMC rejects %s", theNewPassword)
		f.status, f.ids, f.words = answer.status, said.ids(), " (the BMC says: "+v.quote(said.text())+")"
		return f
	}
	task, f := v.startedTask(answer, theNewPassword)
	for began := time.Now(); f == nil && task != ""; {
		if time.Since(began) >= passwordTaskWait || !v.pause(passwordTaskPause) {
			return outcomeUnknown("the BMC accepted %s, and its task has not ended", theNewPassword)
		}
		task, f = v.stillRunning(task, theNewPassword)
	}
	return f
}

// rejectionUnderSuccess gives the messages that refuse the password, if any do.
func rejectionUnderSuccess(answer *reply) messages {
	var body struct {
		Password messages `json:"Password@Message.ExtendedInfo"`
	}
	_ = answer.decode(&body) // The body is optional.
	said := slices.DeleteFunc(slices.Concat(body.Password, readMessages(answer)), func(m message) bool {
		// The first is left over from before the change, and the second says that one was made.
		return m.name() == "PasswordChangeRequired" || m.name() == "PropertyValueModified" || m.words() == ""
	})
	refuses := func(m message) bool {
		return m.doubtful() && (strings.HasPrefix(m.name(), "Property") || strings.HasPrefix(m.name(), "Password") ||
			slices.ContainsFunc(body.Password, func(own message) bool { return own.words() == m.words() }))
	}
	if !said.tellOfError() && !slices.ContainsFunc(said, refuses) {
		return nil
	}
	return slices.DeleteFunc(said, func(m message) bool { return m.name() == "Success" })
}

// refusesTheWay is true of a refusal that any password would have got.
func (f *failure) refusesTheWay() bool {
	return f.status == http.StatusMethodNotAllowed || f.status == http.StatusNotImplemented ||
		f.final() && f.mentions("notwritable", "read-only", "read only", "propertyunknown", "actionnotsupported",
			"operationnotallowed", "changepassword action")
}

// explainRejection sorts a failed change anew, since a BMC refuses a value in the words that it has
// for what it does not support, or with the status of a wrong login.
func explainRejection(f *failure) *failure {
	switch {
	case f == nil || f.Unanswered || f.status == 0 || f.status == http.StatusUnauthorized:
	case f.refusesTheWay():
		f.Kind, f.Message = driver.Unsupported,
			"the BMC does not let a password be changed through Redfish; change it on the BMC, and then in Reeve"+f.words
	case f.status == http.StatusForbidden && f.Kind != driver.Temporary:
		f.Kind, f.Message = driver.Refused,
			"the BMC forbids the change of the password; check the user's role and the BMC's rules for passwords"+f.words
	case f.final() && !f.Permanent && !f.wantsOtherETag() && f.status != http.StatusNotFound:
		f.Kind, f.Message = driver.Refused, "the BMC rejects the new password"+f.words
	}
	return f
}
