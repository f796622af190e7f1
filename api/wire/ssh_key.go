package wire

import "time"

// SSHKeyFields give a public key.
type SSHKeyFields struct {
	PublicKey string `json:"publicKey" doc:"One key, as a line of an authorized_keys file without options, or in the form of RFC 4716." example:"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI… me@laptop"`
}

// SSHKey is a stored key as it is read.
type SSHKey struct {
	Tagged
	Name        string    `json:"name" example:"laptop"`
	Tenant      string    `json:"tenant" doc:"Empty for the site's, which every tenant may use."`
	PublicKey   string    `json:"publicKey" doc:"As a line of an authorized_keys file."`
	Type        string    `json:"type" example:"ssh-ed25519"`
	Fingerprint string    `json:"fingerprint" doc:"As ssh-keygen -l prints it."`
	Comment     string    `json:"comment" example:"me@laptop"`
	CreatedAt   time.Time `json:"createdAt"`
	UpdatedAt   time.Time `json:"updatedAt"`
}
