package lifecycle

import "example.com/reeve/actors/spec"

// Image is a disk image as it was when an instance was given it. Later changes to the stored image do not reach it.
type Image struct {
	Name string `json:"name"`
	// URL may hold a password or a signature.
	URL      spec.Secret `json:"url"`
	Checksum string      `json:"checksum"`
	// Arch is amd64, arm64, or empty if the image's owner has not said.
	Arch string `json:"arch,omitzero"`
}

// RootDiskHints say which disk an image is written to. All that are set must hold.
type RootDiskHints struct {
	Serial     string              `json:"serial,omitzero"`
	WWN        string              `json:"wwn,omitzero"`
	Model      string              `json:"model,omitzero"`
	MinGiB     int                 `json:"minGiB,omitzero"`
	Rotational spec.Optional[bool] `json:"rotational,omitzero"`
}

// SSHKey is a public key as one line of an authorized_keys file, without options.
type SSHKey string
