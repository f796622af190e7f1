package lifecycle

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"example.com/reeve/actors/spec"
)

// UpdateKind is whose firmware an update replaces.
type UpdateKind string

// The kinds of update.
const (
	UpdateDPUs UpdateKind = "dpu"
	UpdateHost UpdateKind = "host"
)

// Limits on updates.
const (
	MaxComponents     = 64
	MaxImageURILength = 4096
	MaxDestinations   = 64
	MaxQueuedUpdates  = 8
)

// Rollout names the revision of a baseline that an update belongs to.
type Rollout struct {
	Baseline string `json:"baseline"`
	Revision int64  `json:"revision"`
}

// Update is one image, and the versions that must run once it is in.
type Update struct {
	Kind     UpdateKind        `json:"kind"`
	ImageURI string            `json:"imageUri"`
	Versions map[string]string `json:"versions"`
	// Destinations are Redfish's Targets: the resources that take the image, for a BMC that must be told.
	Destinations []string `json:"targets,omitempty"`
	// Rollout is zero for an update that an operator asked for.
	Rollout Rollout `json:"rollout,omitzero"`
	// Slot says that the update holds one of its roll-out's slots while it is queued.
	Slot bool `json:"slot,omitzero"`
	// Canary says that the slot was granted while the roll-out wanted canaries.
	Canary bool `json:"canary,omitzero"`
	// Begun says that a BMC has been sent the image, so that the update can no longer be withdrawn.
	Begun bool `json:"begun,omitzero"`
	// Staged says that the image is written, and only the cold cycle and the check are left.
	Staged bool `json:"staged,omitzero"`
}

// offered says that a baseline has queued the update for a tenant to apply.
func (u *Update) offered() bool { return u.Rollout.Baseline != "" && !u.Slot }

// Check accepts what can be judged without a host.
func (u *Update) Check() *spec.RequestError {
	if u.Kind != UpdateDPUs && u.Kind != UpdateHost {
		return spec.Invalid("kind", spec.Quoted(string(u.Kind))+" is neither dpu nor host")
	}
	image, err := url.Parse(u.ImageURI)
	switch {
	case u.ImageURI == "":
		return spec.Invalid("imageUri", "is required")
	case err != nil || len(u.ImageURI) > MaxImageURILength || image.Hostname() == "" || !spec.IsPrintable(u.ImageURI) ||
		strings.Contains(u.ImageURI, " "):
		return spec.Invalid("imageUri", "is not a URL that a BMC can fetch, such as http://images.example/nic.bin")
	case !slices.Contains([]string{"http", "https", "ftp", "sftp", "tftp", "scp", "nfs", "cifs"}, image.Scheme):
		return spec.Invalid("imageUri", "must use http, https, ftp, sftp, tftp, scp, nfs or cifs")
	case image.User != nil:
		return spec.Invalid("imageUri", "must not hold credentials, because operators and BMCs both see it")
	case len(u.Versions) == 0 || len(u.Versions) > MaxComponents:
		return spec.Invalid("versions",
			fmt.Sprintf("must name 1 to %d components, because only a running version shows success", MaxComponents))
	}
	for component, version := range u.Versions {
		for _, text := range [...]string{component, version} {
			if text == "" || len(text) > spec.MaxLabelValueLength || !spec.IsPrintable(text) {
				return spec.Invalid("versions",
					fmt.Sprintf("components and versions must be 1 to %d bytes of printable text", spec.MaxLabelValueLength))
			}
		}
	}
	return checkDestinations(u.Destinations)
}

// checkDestinations allows a path without its first slash, which is how BlueField's BMC is commonly given it.
func checkDestinations(paths []string) *spec.RequestError {
	if len(paths) > MaxDestinations {
		return spec.Invalid("targets", fmt.Sprintf("has %d entries, and the limit is %d", len(paths), MaxDestinations))
	}
	for i, path := range paths {
		if !strings.HasPrefix(strings.TrimPrefix(path, "/"), "redfish/v1/") || len(path) > spec.MaxLabelValueLength ||
			!spec.IsPrintable(path) {
			return spec.Invalid(fmt.Sprintf("targets[%d]", i), fmt.Sprintf(
				"must be a path on the BMC of at most %d bytes, such as /redfish/v1/UpdateService/FirmwareInventory/BIOS",
				spec.MaxLabelValueLength))
		}
	}
	return nil
}

// Components lists the update's components in order.
func (u *Update) Components() []string { return slices.Sorted(maps.Keys(u.Versions)) }

// Targets lists the BMCs of a host that take the image.
func (u *Update) Targets(registered *spec.Host) []spec.Target {
	if u.Kind == UpdateHost {
		return []spec.Target{spec.HostTarget}
	}
	var targets []spec.Target
	for target := spec.Target(1); target < registered.Targets(); target++ {
		targets = append(targets, target)
	}
	return targets
}

// Disagrees names a component of which the two updates want different versions.
func (u *Update) Disagrees(other *Update) (component string, found bool) {
	for _, component := range u.Components() {
		if version, ok := other.Versions[component]; ok && u.Kind == other.Kind && version != u.Versions[component] {
			return component, true
		}
	}
	return "", false
}

// Same says whether the two ask for the same, whoever asked.
func (u *Update) Same(other *Update) bool {
	return u.Kind == other.Kind && u.ImageURI == other.ImageURI && maps.Equal(u.Versions, other.Versions) &&
		slices.Equal(u.Destinations, other.Destinations)
}

// describe leaves out the image's URI, whose query may be a signature.
func (u *Update) describe() string {
	var parts []string
	for _, component := range u.Components() {
		parts = append(parts, component+" "+u.Versions[component])
	}
	text := string(u.Kind) + " update to " + strings.Join(parts, ", ")
	if u.Rollout.Baseline != "" {
		text += " of baseline " + u.Rollout.Baseline
	}
	return text
}
