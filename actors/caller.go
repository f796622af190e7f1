package actors

import (
	"slices"

	"example.com/reeve/actors/spec"
)

// Caller is who asks for a change, and what of the request is checked and stored in the change's own commit.
type Caller struct {
	// By is who asked, for the events and the audit trail.
	By string
	// Origin is nil unless the change is a request of the API.
	Origin       *Origin
	Idempotency  *IdempotencyRecord
	Precondition *Precondition
}

// Origin is a request of the API, as the audit trail describes it.
type Origin struct {
	// Action is the route's operation id.
	Action string
	// Address is the caller's, as far as trusted proxies tell it. ForwardedFor is all that the request claims.
	Address, ForwardedFor string
	// OfInstance says that the request is about a host's instance, and not about the host.
	OfInstance bool
}

// ETag names one version of what callers have set on something. It includes its quotes, and is empty for something that
// does not exist.
type ETag string

// AnyETag matches whatever exists.
const AnyETag ETag = "*"

// Precondition is a request's If-Match and If-None-Match. A list is empty if its header was not given.
type Precondition struct{ IfMatch, IfNoneMatch []ETag }

// Check refuses a change of something that is not as the caller expects.
func (p *Precondition) Check(current ETag) error {
	matches := func(tags []ETag) bool {
		return current != "" && (slices.Contains(tags, current) || slices.Contains(tags, AnyETag))
	}
	var cause string
	switch {
	case matches(p.IfNoneMatch):
		cause = "it exists already, which If-None-Match rules out; read it, or choose another name"
	case len(p.IfMatch) == 0 || matches(p.IfMatch):
		return nil
	case current == "":
		cause = "it does not exist, which If-Match rules out"
	default:
		cause = "it has been changed since the ETag in If-Match was read; read it again"
	}
	return &spec.RequestError{Code: spec.CodePreconditionFailed, Message: "nothing was done: " + cause}
}

// IdempotencyRecord is an idempotency key, committed with the change that it stands for.
type IdempotencyRecord struct {
	// Scope is whose key it is. Fingerprint tells a retry from another request with the same key.
	Scope, Key  string
	Fingerprint []byte
}
