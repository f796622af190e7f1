package driver

import (
	"time"

	"example.com/reeve/actors/spec"
)

// BMCErrorKind sorts BMC errors by what helps.
type BMCErrorKind string

// The kinds of fault.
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

func (f *BMCError) Error() string { return f.Message }

func (f *BMCError) Text() string {
	if f == nil {
		return ""
	}
	return spec.Printable(f.Message, spec.MaxMessageBytes)
}

// Harmless says that the write was surely not carried out, and that trying again may work.
func (f *BMCError) Harmless() bool {
	return f != nil && f.Kind == Temporary && !f.Unanswered
}

// Lasting says that sending the same again is of no use.
func (f *BMCError) Lasting() bool {
	return f != nil && (f.Permanent || f.Kind == Unsupported)
}
