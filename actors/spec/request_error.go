package spec

import (
	"fmt"
)

// Code is the stable name of a refusal.
type Code string

// The codes.
const (
	// CodeInvalid is bad input; the refusal names the field.
	CodeInvalid Code = "invalid"
	// CodeTooLarge is a field past its stated limit.
	CodeTooLarge Code = "too-large"
	CodeNotFound Code = "not-found"
	// CodeWrongState is a request that the host's state does not allow.
	CodeWrongState Code = "wrong-state"
	// CodeTaken is a name, MAC or BMC system that another host or instance has.
	CodeTaken      Code = "already-taken"
	CodeNoFreeHost Code = "no-free-host"
	CodeOverQuota  Code = "over-quota"
	CodePaused     Code = "site-paused"
	// CodePreconditionFailed refuses a change of something that is not as its caller last read it.
	CodePreconditionFailed Code = "precondition-failed"
	// CodeUnavailable is a request that will be taken later, as it is.
	CodeUnavailable Code = "unavailable"
	// CodeStaleToken is a boot token that is not the current attempt's.
	CodeStaleToken Code = "stale-boot-token"
)

// RequestError is a request that was not carried out, with the cause and the next step in words.
type RequestError struct {
	Code Code
	// Field is the JSON path of the input at fault, if one is.
	Field   string
	Message string
}

func (r *RequestError) Error() string {
	if r.Field == "" {
		return r.Message
	}
	return r.Field + ": " + r.Message
}

func Invalid(field, message string) *RequestError {
	return &RequestError{Code: CodeInvalid, Field: field, Message: message}
}

func TooLarge(field string, size, limit int) *RequestError {
	return &RequestError{
		Code: CodeTooLarge, Field: field, Message: fmt.Sprintf("is %d bytes, and the limit is %d", size, limit),
	}
}
