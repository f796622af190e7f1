package lifecycle

import (
	"fmt"
	"strings"

	"example.com/reeve/actors/spec"
)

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

// Limits on an instance's keys and hints.
const (
	MaxSSHKeys       = 64
	MaxDiskHintBytes = 128
	maxDiskGiB       = 1 << 20
)

func (h RootDiskHints) check() *spec.RequestError {
	for _, hint := range []struct{ field, text string }{{"serial", h.Serial}, {"wwn", h.WWN}, {"model", h.Model}} {
		if hint.text != "" && strings.TrimSpace(hint.text) == "" || len(hint.text) > MaxDiskHintBytes ||
			!spec.IsPrintable(hint.text) {
			return spec.Invalid("rootDisk."+hint.field, fmt.Sprintf("must be one line of at most %d bytes", MaxDiskHintBytes))
		}
	}
	if h.MinGiB < 0 || h.MinGiB > maxDiskGiB {
		return spec.Invalid("rootDisk.minGiB", fmt.Sprintf("must be from 0 to %d", maxDiskGiB))
	}
	return nil
}

// checkImage checks what concerns an image or the keys.
func (s *InstanceSpec) checkImage() *spec.RequestError {
	switch {
	case len(s.SSHKeys) > MaxSSHKeys:
		return spec.Invalid("sshKeys", fmt.Sprintf("has %d keys, and may have %d", len(s.SSHKeys), MaxSSHKeys))
	case s.Image == nil && s.RootDisk != RootDiskHints{}:
		return spec.Invalid("rootDisk", "goes only with an image, since a script chooses its own disk")
	case s.Image == nil:
		return nil
	case s.Script != "":
		return spec.Invalid("image", "takes the place of ipxeScript; give only one of them")
	case s.AlwaysPXE:
		return spec.Invalid("image", "is written to a disk, so it does not go with alwaysBootWithCustomIpxe")
	}
	return s.RootDisk.check()
}

func sameImage(a, b *Image) bool { return a == b || a != nil && b != nil && *a == *b }

// HostKeys is the public SSH keys of an installed OS, each as its type and its base64.
type HostKeys []string

// List is empty for nil.
func (k *HostKeys) List() []string { return itemsOf(k) }
