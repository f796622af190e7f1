package lifecycle

import (
	"cmp"

	"example.com/reeve/actors/spec"
)

// BootToken is the one token that is stored: that of the instance's attempt, or of the wipe, which begins only
// after the instance has ended. An attempt that runs beside another needs a place of its own.
func (h *Host) BootToken() spec.Secret { return cmp.Or(h.Instance.Attempt.Token, h.Wipe.Token) }

// RestoreBootToken gives a stored token back to its attempt, once the host's instance has been read.
func (h *Host) RestoreBootToken(token spec.Secret) {
	if h.HasInstance() {
		h.Instance.Attempt.Token = token
	} else {
		h.Wipe.Token = token
	}
}
