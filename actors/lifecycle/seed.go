package lifecycle

import "example.com/reeve/actors/spec"

// Seed is what an attempt's NoCloud documents are made from.
type Seed struct {
	// InstanceID is new with every attempt, so that cloud-init runs as on a new machine.
	InstanceID    string
	Hostname      string
	UserData      spec.Secret
	NetworkConfig spec.Secret
	PhoneHome     bool
	SSHKeys       []SSHKey
	// Tenant pays for serving the seed. It is empty for a wipe, and from a node of 0.1.0.
	Tenant string
}

// Seed gives an attempt's seed to the holder of its token.
func (h *Host) Seed(token spec.Secret) (Seed, *spec.RequestError) {
	purpose, err := h.purposeOfToken(token)
	if err != nil {
		return Seed{}, err
	}
	return purpose.seed(h), nil
}
