package lifecycle

import "example.com/reeve/actors/spec"

// wrongState refuses a request that the host's state does not allow.
func wrongState(message string) *spec.RequestError {
	return &spec.RequestError{Code: spec.CodeWrongState, Message: message}
}

// The refusals that several of a tenant's requests share.
var (
	errDeleting     = wrongState("the instance is being deleted")
	errUpdateFailed = wrongState("the host's firmware update failed; reboot with applyUpdatesOnReboot to try it again, " +
		"or ask an operator to recover the host")
)
