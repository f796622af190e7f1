package api

import (
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"

	"github.com/gin-gonic/gin"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/wire"
)

const problemType = "application/problem+json"

// codes is every error that the API gives. The OpenAPI document lists them from here.
var codes = []struct {
	code    wire.Code
	status  int
	meaning string
}{
	{wire.CodeMalformed, http.StatusBadRequest, "The body is not JSON, or the request cannot be read."},
	{wire.CodeUnauthenticated, http.StatusUnauthorized, "The token is missing, unknown or revoked."},
	{wire.CodeForbidden, http.StatusForbidden, "The token's role does not allow this."},
	{wire.CodeNotFound, http.StatusNotFound, "There is no such thing, it has ended, or it is another tenant's."},
	{wire.CodeMethodNotAllowed, http.StatusMethodNotAllowed, "The route does not take this method."},
	{wire.CodeTimeout, http.StatusRequestTimeout, "The body did not arrive in time."},
	{wire.CodeWrongState, http.StatusConflict, "The present state does not allow the request."},
	{wire.CodeTaken, http.StatusConflict, "Something else has the name, the MAC or the BMC system."},
	{wire.CodeNoFreeHost, http.StatusConflict, "No host fits, and the detail says why."},
	{wire.CodeOverQuota, http.StatusConflict, "The tenant would have more hosts than its quota."},
	{wire.CodePaused, http.StatusConflict, "An operator has paused the site."},
	{wire.CodeEventsExpired, http.StatusGone,
		"The stream cannot resume from this event. List again, and watch from the list's position."},
	{wire.CodeTooLarge, http.StatusRequestEntityTooLarge, "The body or a field is past its limit."},
	{wire.CodeInvalid, http.StatusUnprocessableEntity, "A field or a parameter is wrong or unknown."},
	{wire.CodeKeyReused, http.StatusUnprocessableEntity, "The Idempotency-Key was used for another request."},
	{wire.CodeRateLimited, http.StatusTooManyRequests, "The token is over its request rate. Nothing was done."},
	{wire.CodeInternal, http.StatusInternalServerError, "A fault in Reeve, which its log describes."},
	{wire.CodeUnavailable, http.StatusServiceUnavailable,
		"Overload, a restart or a database outage. A change may have been stored, " +
			"so repeat it with the same Idempotency-Key."},
}

// problem is a [wire.Problem] that huma can send.
type problem struct{ wire.Problem }

func (p *problem) GetStatus() int            { return p.Status }
func (p *problem) ContentType(string) string { return problemType }

func (p *problem) GetHeaders() http.Header {
	switch p.Code {
	case wire.CodeUnauthenticated:
		return http.Header{"Www-Authenticate": {"Bearer"}}
	case wire.CodeRateLimited, wire.CodeUnavailable:
		return http.Header{"Retry-After": {"1"}}
	}
	return nil
}

func newProblem(code wire.Code, detail string, fields ...wire.FieldError) *problem {
	status := http.StatusInternalServerError
	for _, known := range codes {
		if known.code == code {
			status = known.status
		}
	}
	return &problem{wire.Problem{Type: "urn:reeve:problem:" + string(code), Title: http.StatusText(status),
		Status: status, Code: code, Detail: detail, Errors: fields}}
}

func fieldProblem(code wire.Code, field, message string) *problem {
	return fieldsProblem(code, []wire.FieldError{{Field: field, Message: message}}, 1)
}

func invalid(field, message string) *problem { return fieldProblem(wire.CodeInvalid, field, message) }

// fieldsProblem lists some of a request's faults, of which there are count in all.
func fieldsProblem(code wire.Code, fields []wire.FieldError, count int) *problem {
	first := fields[0]
	detail := first.Message
	if first.Field != "" {
		detail = first.Field + ": " + detail
	}
	if first.Line > 0 {
		detail = fmt.Sprintf("line %d: %s", first.Line, detail)
	}
	if count > 1 {
		detail += fmt.Sprintf(" (and %d more)", count-1)
	}
	return newProblem(code, detail, fields...)
}

// problemOf turns a handler's error into the answer.
func (s *Server) problemOf(c *call, err error) *problem {
	if known, ok := errors.AsType[*problem](err); ok {
		return known
	}
	if refusal, ok := errors.AsType[*spec.RequestError](err); ok {
		if refusal.Field == "" {
			return newProblem(wire.Code(refusal.Code), refusal.Message)
		}
		return fieldProblem(wire.Code(refusal.Code), refusal.Field, refusal.Message)
	}
	s.warnThrottled("a request could not be served", err)
	// The cause may name nodes and the database, which is for operators.
	if c.Tenant || c.Name == "" {
		return newProblem(wire.CodeUnavailable, "Reeve cannot serve this right now; try again shortly")
	}
	const shown = 500
	return newProblem(wire.CodeUnavailable, "Reeve cannot serve this right now: "+spec.Printable(err.Error(), shown))
}

// writeProblem answers where huma does not.
func writeProblem(w http.ResponseWriter, p *problem) {
	for name, values := range p.GetHeaders() {
		w.Header()[name] = values
	}
	w.Header().Set("Content-Type", problemType)
	w.WriteHeader(p.Status)
	_ = writeJSON(w, p)
}

// recoverPanics stands in for gin's own, which logs the request's headers.
func (s *Server) recoverPanics(c *gin.Context) {
	defer func() {
		if reason := recover(); reason != nil {
			s.log.Error("a request panicked", "route", c.FullPath(), "panic", fmt.Sprint(reason), "stack", string(debug.Stack()))
			if c.Abort(); !c.Writer.Written() {
				writeProblem(c.Writer, newProblem(wire.CodeInternal,
					"Reeve failed on this request; an operator can find the cause in its log"))
			}
		}
	}()
	c.Next()
}
