package lifecycle

import (
	"crypto/subtle"

	"example.com/reeve/actors/spec"
)

// purpose is what an attempt is for. The attempt's own rules (token, serve budget, restarts, deadline) are the
// same for all. Each of its two states names the purpose in its row.
type purpose interface {
	// name is stored with the attempt's token.
	name() string
	// attempt is where the host keeps the attempt of this purpose.
	attempt(*Host) *Attempt
	// states gives the state in which the host is restarted, and the one in which the script is served.
	states() (restarting, waiting State)

	script(*turn) Script
	seed(*Host) Seed
	// limitsServes says whether the site's serve budget applies.
	limitsServes(*Host) bool

	// completedByPhoneHome says whether a phone-home would be evidence now.
	completedByPhoneHome(*Attempt) bool
	// installed hears a call to the attempt's installed-url.
	installed(*turn)

	// succeed and fail say where the end of the attempt leads.
	succeed(*turn, Evidence) decision
	fail(*turn, Failure) decision
}

// purpose is that of the running attempt; nil when none runs.
func (s *Status) purpose() purpose { return s.State.row().purpose }

// purposeOfToken finds the attempt that a URL belongs to, which may have ended.
func (h *Host) purposeOfToken(token spec.Secret) (purpose, *spec.RequestError) {
	for _, purpose := range purposes {
		issued := purpose.attempt(h).Token
		if issued != "" && subtle.ConstantTimeCompare([]byte(token), []byte(issued)) == 1 {
			return purpose, nil
		}
	}
	return nil, &spec.RequestError{
		Code: spec.CodeStaleToken, Message: "this is not the token of the host's current attempt",
	}
}
