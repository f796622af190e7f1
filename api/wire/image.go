package wire

import "time"

// ImageFields say where a disk image is.
type ImageFields struct {
	URL      string `json:"url" doc:"An http or https URL, which the machine fetches, never Reeve. Its user, password and query are never read back." example:"http://images.example/debian-12.qcow2"`
	Checksum string `json:"checksum" doc:"Of the file as it is served: sha256: or sha512:, and its digits. A line of sha256sum or sha512sum will do." example:"sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"`
	Arch     string `json:"arch,omitzero" doc:"amd64 (or x86_64) or arm64 (or aarch64). If it is set, the agent refuses to write the image on another kind of machine." example:"amd64"`
}

// Image is a stored image as it is read.
type Image struct {
	Tagged
	Name         string    `json:"name" example:"debian-12"`
	Tenant       string    `json:"tenant" doc:"Empty for the site's, which every tenant may use."`
	URL          string    `json:"url" doc:"Without its user, password and query." example:"http://images.example/debian-12.qcow2"`
	URLHasSecret bool      `json:"urlHasSecret" doc:"The stored URL has a user, a password or a query."`
	URLDigest    string    `json:"urlDigest,omitempty" doc:"sha256: and the digest of the whole URL. Only in the answer to a GET of this one image, for a token that may change it."`
	Checksum     string    `json:"checksum" example:"sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"`
	Arch         string    `json:"arch" doc:"amd64, arm64, or empty if its owner has not said." example:"amd64"`
	CreatedAt    time.Time `json:"createdAt"`
	UpdatedAt    time.Time `json:"updatedAt"`
}

// RootDisk says which disk an image is written to. All that is set must hold.
type RootDisk struct {
	Serial     string `json:"serial,omitzero" example:"S5XANA0R412345"`
	WWN        string `json:"wwn,omitzero"`
	Model      string `json:"model,omitzero" doc:"A part of the disk's model."`
	MinGiB     int    `json:"minGiB,omitzero" example:"400"`
	Rotational *bool  `json:"rotational,omitzero" doc:"True for a spinning disk, and false for flash."`
}
