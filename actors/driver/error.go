package driver

import (
	"time"

	"example.com/reeve/actors/spec"
)

// BMCErrorKind sorts BMC errors by what helps.
type BMCErrorKind string

// The kinds of error.
const (
	Temporary   BMCErrorKind = "temporary"
	Credentials BMCErrorKind = "credentials"
	Unsupported BMCErrorKind = "unsupported"
	Refused     BMCErrorKind = "refused"
)

// BMCError is the only error that a BMC client returns.
type BMCError struct {
	Kind BMCErrorKind
	// Message tells an operator what happened, in the BMC's own words too, and what to do.
	Message string
	// Unanswered marks a write that left and may have been carried out.
	Unanswered bool
	// Permanent marks a refusal that no retry mends, such as for a missing licence.
	Permanent bool
	// RetryAfter is the pause that the BMC asked for.
	RetryAfter time.Duration
	// NewPin is the certificate that was presented in place of the pinned one.
	NewPin string
	// WantsNewPassword marks a login that is right, and good for nothing but changing the password.
	WantsNewPassword bool
	// MayBeUsedUp marks a one-time boot override that the BMC of a running host accepted, and then did not show.
	// Either the BMC has dropped it, or a boot has used it up.
	MayBeUsedUp bool
	// SystemGone says that the system is no longer at the path that identification found.
	SystemGone bool
	// Announced marks the end of a console that the BMC itself told of, so that the console was alive until then.
	Announced bool
}

func (e *BMCError) Error() string { return e.Message }

// Text is the message made fit to be stored and shown; empty for nil.
func (e *BMCError) Text() string {
	if e == nil {
		return ""
	}
	return spec.Printable(e.Message, spec.MaxMessageBytes)
}

// Harmless says that the write was surely not carried out, and that trying again may work.
func (e *BMCError) Harmless() bool {
	return e != nil && e.Kind == Temporary && !e.Unanswered
}

// Lasting says that sending the same again is of no use.
func (e *BMCError) Lasting() bool {
	return e != nil && (e.Permanent || e.Kind == Unsupported)
}
