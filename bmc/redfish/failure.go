package redfish

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"syscall"

	"example.com/reeve/actors/driver"
)

// failure is a fault, with what this package needs for deciding what to try next.
type failure struct {
	driver.BMCError
	status int  // 0 without an answer
	left   bool // the request had been sent when the connection failed
	// ids and args are those of the BMC's messages.
	ids, args []string
	// words is the BMC's own message as the end of a sentence; empty when it gave none.
	words string
}

func fail(kind driver.BMCErrorKind, format string, args ...any) *failure {
	return &failure{BMCError: driver.BMCError{Kind: kind, Message: fmt.Sprintf(format, args...)}}
}

func failPermanently(kind driver.BMCErrorKind, format string, args ...any) *failure {
	f := fail(kind, format, args...)
	f.Permanent = true
	return f
}

// outcomeUnknown is the failure of a write that may have been carried out.
func outcomeUnknown(format string, args ...any) *failure {
	f := fail(driver.Temporary, format, args...)
	f.Unanswered = true
	return f
}

// mentions looks for parts of message ids, and for phrases of the BMC's message, in lower case.
func (f *failure) mentions(signs ...string) bool {
	said := strings.ToLower(strings.Join(f.ids, " ") + f.words)
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(said, sign) })
}

// final says that the BMC has surely not done it, and will not if asked in the same way again.
func (f *failure) final() bool {
	return f.status != 0 && (f.Kind == driver.Refused || f.Kind == driver.Unsupported)
}

// lacking says that the BMC has no such part, or keeps it from this user for good.
func (f *failure) lacking() bool {
	switch f.status {
	case http.StatusNotFound, http.StatusGone:
		return true
	case http.StatusForbidden:
		return !f.mentions(passwordChangeRequired) && !f.mentions(busy...)
	}
	return f.final()
}

// asksFor says that the BMC refused for the sake of a parameter. It is false of no failure.
func (f *failure) asksFor(parameter string) bool {
	return f != nil && f.final() &&
		(f.mentions(strings.ToLower(parameter)) || strings.Contains(strings.Join(f.args, " "), parameter))
}

const passwordChangeRequired = "passwordchangerequired"

// What the messages of the Redfish registries, and those that BMCs have made up, show.
var (
	sessionsFull = []string{
		"sessionlimit", "rac0218", "maximum number of user sessions", "maximum number of sessions", "too many sessions",
	}
	badLogin = []string{
		"unauthorized", "novalidsession", "invalidcredentials", "invalid credentials", "invalid username", "loginfailed",
	}
	busy = []string{
		"temporarilyunavailable", "temporarily unavailable", "notready", "not ready", "duringsystempost", "during post",
		"is in post",
		"inprogress", "in progress", "resourceinuse", "resourceinstandby", "serviceshuttingdown", "serviceinunknownstate",
		"busy", "controller in use", "is in use", "already running", "swc0700", "sys518",
	}
	notOffered = []string{
		"notsupported", "not supported", "unsupported", "notinlist", "notwritable", "propertyunknown",
		"actionparameterunknown",
		"actionparametervalue", "operationnotallowed", "futurestateuri",
	}
	badRequest = []string{"actionparameter", "propertyvalue", "propertymissing", "malformedjson", "precondition"}
)

// refusal sorts an answer that is not a success.
func (v *conversation) refusal(r request, answer *reply) *failure {
	said := readMessages(answer)
	f := &failure{status: answer.status, ids: said.ids()}
	for _, one := range said {
		f.args = append(f.args, one.Args...)
	}
	if text := v.quote(said.text(), r.header["X-Auth-Token"]); text != "" {
		f.words = " (the BMC says: " + text + ")"
	}
	what := fmt.Sprintf("%s %s got %d", r.method, v.quote(r.path), answer.status)
	describe := func(kind driver.BMCErrorKind, format string, args ...any) *failure {
		f.Kind, f.Message = kind, fmt.Sprintf(format, args...)+f.words
		return f
	}
	cause, lasting := lastingCauseOf(said)
	switch status := answer.status; {
	case f.mentions(passwordChangeRequired):
		f.WantsNewPassword = true
		return describe(driver.Credentials, "the BMC demands a new password for user %q; change it with "+
			"reeve host rotate-password, or on the BMC and then in Reeve", v.access.Username)
	case status == http.StatusUnauthorized && v.access.Username == "":
		return describe(driver.Credentials, "the BMC demands a login; give its user name and password")
	case status == http.StatusUnauthorized,
		status == http.StatusBadRequest && !r.changesMachine && f.mentions(badLogin...):
		return describe(driver.Credentials, "%s", v.refusedLogin())
	case lasting && cause.fits(r):
		// Some BMCs answer a read with a dead session as they do a missing privilege.
		f.Permanent = r.changesMachine || cause.kind != driver.Credentials
		describe(cause.kind, "%s: %s", cause.what, what).Message += "; " + cause.advice
		return f
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable,
		status == http.StatusRequestTimeout,
		status <= http.StatusInternalServerError && f.mentions(busy...):
		f.RetryAfter = retryAfter(answer.header, said, v.client.now())
		return describe(driver.Temporary, "the BMC is busy or not ready: %s", what)
	case status == http.StatusMethodNotAllowed, status == http.StatusNotImplemented,
		status <= http.StatusInternalServerError && status != http.StatusNotFound && f.mentions(notOffered...):
		return describe(driver.Unsupported, "the BMC does not support the request: %s", what)
	case status == http.StatusForbidden:
		return describe(driver.Credentials, "the BMC denies user %q access: %s; check the password and the user's role",
			v.access.Username, what)
	case status == http.StatusNotFound && r.method == http.MethodGet:
		return describe(driver.Temporary, "the BMC lacks a resource, as it may while it starts: %s", what)
	case status > http.StatusInternalServerError, status == http.StatusInternalServerError && !f.mentions(badRequest...):
		f.Unanswered, f.RetryAfter = r.changesMachine, retryAfter(answer.header, said, v.client.now())
		return describe(driver.Temporary, "the BMC failed: %s", what)
	}
	return describe(driver.Refused, "the BMC refused the request: %s", what)
}

func (v *conversation) pinChanged(pin string) *failure {
	f := fail(driver.Refused, "the BMC at %s presents certificate %s in place of the pinned %s, so nothing was sent to it",
		v.access.Address, pin, v.access.Pin)
	f.NewPin = pin
	return f
}

// transportFailure puts a request without an answer into words that stay the same while its cause
// does, which the text of a network error, with its local port, would not.
func (v *conversation) transportFailure(r request, err error) *failure {
	at := "the BMC at " + v.access.Address
	if f := v.tlsFailure(err); f != nil {
		return f
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return fail(driver.Temporary, "the name of %s cannot be resolved (%s); check the address", at, lookup.Err)
	}
	switch {
	case errors.Is(err, errReplyTooLarge):
		return fail(driver.Refused, "the reply to GET %s is larger than %d MiB; check that %s is a BMC", v.quote(r.path),
			maxReplyBytes>>20, v.access.Address)
	case isTimeout(err):
		return fail(driver.Temporary,
			"%s did not answer in time; check the network and the BMC, and raise bmc_timeout if it is only slow", at)
	case errors.Is(err, context.Canceled), v.ctx.Err() != nil:
		return fail(driver.Temporary, "the request to %s was cancelled", at)
	case errors.Is(err, syscall.ECONNREFUSED):
		return fail(driver.Temporary,
			"%s cannot be reached (connection refused); check the address, unless the BMC is restarting", at)
	case isDropped(err):
		return fail(driver.Temporary, "%s dropped the connection, as it does while it restarts", at)
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		err = operation.Err
	}
	return fail(driver.Temporary, "%s cannot be reached (%s); check the address and the network", at,
		v.quote(err.Error(), r.header["X-Auth-Token"]))
}
