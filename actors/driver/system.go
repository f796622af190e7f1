package driver

import "example.com/reeve/actors/spec"

// Access is what a BMC client needs to reach one system.
type Access struct {
	spec.Endpoint
	// SystemURI is the path that identification found; empty before it.
	SystemURI string
	// Pin is the certificate that trust-on-first-use has seen; empty before the first use.
	Pin string
	// OtherPassword is set while the account's password is being changed, when either may be the one that logs in.
	// Every call then tries the one that last did, at first the endpoint's, and the other once that is refused.
	OtherPassword spec.Secret
	// RetryLogin is an operator's word that a refused password is worth one more try now.
	RetryLogin bool
}

// System is what identification finds behind an [spec.Endpoint].
type System struct {
	ID  string `json:"id,omitzero"`
	URI string `json:"uri,omitzero"`
	// Peer is the IP address and port that answered, which two names of one BMC have in common.
	Peer   string `json:"peer,omitzero"`
	Vendor string `json:"vendor,omitzero"`
	Model  string `json:"model,omitzero"`
	Serial string `json:"serial,omitzero"`
	// UUID is in lower case, and empty when the BMC shows none, or a placeholder.
	UUID string `json:"uuid,omitzero"`
	// MACs holds the usable addresses that the BMC reports, normalised.
	MACs []spec.MAC `json:"macs,omitzero"`
	// MACsPartial says that the machine may have others, so that it is no sign of another machine if one is lacking.
	MACsPartial bool `json:"macsPartial,omitzero"`
	// DPUsOwnMACs is those of MACs that belong to a DPU's own OS, and from which its host never boots.
	DPUsOwnMACs []spec.MAC `json:"dpusOwnMacs,omitzero"`
	Pin         string     `json:"pin,omitzero"`
	// Can is read again by each identification. lifecycle.Identity gives it its stored form.
	Can Capabilities `json:"-"`
}
