package problem

import (
	"encoding/json"
	"fmt"
	"net/http"

	"example.com/reeve/api/wire"
)

// ContentType is the media type of a problem document.
const ContentType = "application/problem+json"

// Codes is every error that the API gives. The OpenAPI document lists them from here.
var Codes = []struct {
	Code    wire.Code
	Status  int
	Meaning string
}{
	{wire.CodeMalformed, http.StatusBadRequest, "The body is not JSON, or the request cannot be read."},
	{wire.CodeUnauthenticated, http.StatusUnauthorized, "The token is missing, unknown, expired or revoked."},
	{wire.CodeForbidden, http.StatusForbidden, "The token's role does not allow this."},
	{wire.CodeNotFound, http.StatusNotFound, "There is no such thing, it has ended, or it is another tenant's."},
	{wire.CodeMethodNotAllowed, http.StatusMethodNotAllowed, "The route does not take this method."},
	{wire.CodeTimeout, http.StatusRequestTimeout, "The body did not arrive in time."},
	{wire.CodeWrongState, http.StatusConflict, "The present state does not allow the request."},
	{wire.CodeTaken, http.StatusConflict, "Something else has the name, the MAC or the BMC system."},
	{wire.CodeNoFreeHost, http.StatusConflict, "No host fits, and the detail says why."},
	{wire.CodeOverQuota, http.StatusConflict,
		"The tenant would have more hosts than its quota, or store more than its limit; " +
			"or there would be too many tokens or webhooks."},
	{wire.CodePaused, http.StatusConflict, "An operator has paused the site."},
	{wire.CodeEventsExpired, http.StatusGone,
		"The stream cannot resume from this event. List again, and watch from the list's position."},
	{wire.CodePreconditionFailed, http.StatusPreconditionFailed,
		"If-Match or If-None-Match does not hold. Nothing was done."},
	{wire.CodeTooLarge, http.StatusRequestEntityTooLarge, "The body or a field is past its limit."},
	{wire.CodeInvalid, http.StatusUnprocessableEntity, "A field or a parameter is wrong or unknown."},
	{wire.CodeKeyReused, http.StatusUnprocessableEntity, "The Idempotency-Key was used for another request."},
	{wire.CodeRateLimited, http.StatusTooManyRequests, "The caller is over its request rate. Nothing was done."},
	{wire.CodeInternal, http.StatusInternalServerError, "A fault in Reeve, which its log describes."},
	{wire.CodeUnavailable, http.StatusServiceUnavailable,
		"Overload, a restart or a database outage. A change may have been stored, " +
			"so repeat it with the same Idempotency-Key."},
}

// Error is a [wire.Problem] that huma can send.
type Error struct{ wire.Problem }

// GetStatus implements huma.StatusError.
func (p *Error) GetStatus() int { return p.Status }

// ContentType implements huma.ContentTypeFilter.
func (p *Error) ContentType(string) string { return ContentType }

// GetHeaders implements huma.HeadersError.
func (p *Error) GetHeaders() http.Header {
	switch p.Code {
	case wire.CodeUnauthenticated:
		return http.Header{"Www-Authenticate": {"Bearer"}}
	case wire.CodeRateLimited, wire.CodeUnavailable:
		return http.Header{"Retry-After": {"1"}}
	default:
		return nil
	}
}

// New makes a problem with the status of its code.
func New(code wire.Code, detail string, fields ...wire.FieldError) *Error {
	status := http.StatusInternalServerError
	for _, known := range Codes {
		if known.Code == code {
			status = known.Status
		}
	}
	return &Error{wire.Problem{Type: "urn:reeve:problem:" + string(code), Title: http.StatusText(status),
		Status: status, Code: code, Detail: detail, Errors: fields}}
}

// ForField makes a problem that names one field.
func ForField(code wire.Code, field, message string) *Error {
	return ForFields(code, []wire.FieldError{{Field: field, Message: message}}, 1)
}

// Invalid says that the value of a field is wrong.
func Invalid(field, message string) *Error { return ForField(wire.CodeInvalid, field, message) }

// ForFields lists some of a request's errors, of which there are count in all.
func ForFields(code wire.Code, fields []wire.FieldError, count int) *Error {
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
	return New(code, detail, fields...)
}

// Write sends a problem from outside a huma handler.
func Write(w http.ResponseWriter, p *Error) {
	for name, values := range p.GetHeaders() {
		w.Header()[name] = values
	}
	w.Header().Set("Content-Type", ContentType)
	w.WriteHeader(p.Status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(p) // this fails only if the caller has left
}
