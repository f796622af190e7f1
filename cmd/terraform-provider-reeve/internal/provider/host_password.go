package provider

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/wire"
)

// After a rotation only Reeve may know a BMC's password. So a change from outside is shown, and never undone: the
// configured password is sent only for a new BMC, and when its version changes.

const firstPasswordVersion = 1

// The values of bmc_password_source.
const (
	fromConfiguration = "configuration"
	fromImport        = "import"
	fromOutside       = "outside"
)

func isRotated(h *wire.Host) bool { return h.PasswordRotatedAt != nil || h.RotatingPassword }

// mayHaveOtherPassword says that a password which has just been sent may be gone already: Reeve has gone back to the
// rotated one, or has rotated it since.
func (m host) mayHaveOtherPassword(found *wire.Host, target string) bool {
	return !m.PasswordRotated && isRotated(found) || slices.ContainsFunc(found.Conditions, func(c wire.Condition) bool {
		return c.Code == string(lifecycle.PasswordNotChanged) && c.Target == target
	})
}

// withPassword takes a reading of the password's digest, which a read-only token is not given. The first one after a
// password was sent has nothing to be compared with, so mayBeOther decides.
func (b bmc) withPassword(found wire.BMC, mayBeOther bool) bmc {
	if b.PasswordSource == "" {
		b.PasswordSource, b.PasswordVersion = fromImport, firstPasswordVersion
	}
	changed := mayBeOther
	if b.PasswordDigest != "" {
		changed = found.PasswordDigest != "" && found.PasswordDigest != b.PasswordDigest
	}
	if changed && b.PasswordSource == fromConfiguration {
		b.PasswordSource = fromOutside
	}
	b.PasswordDigest = cmp.Or(found.PasswordDigest, b.PasswordDigest)
	return b
}

// registering is a BMC that takes the configured password.
func (b bmc) registering() bmc {
	b.PasswordSource, b.PasswordDigest = fromConfiguration, ""
	return b
}

// onlyRecordsVersion is true where another version need not be a request: an import cannot know which version the
// configuration has reached.
func (b bmc) onlyRecordsVersion(wanted bmc, rotated bool) bool {
	return rotated && b.PasswordSource == fromImport && wanted.PasswordVersion != b.PasswordVersion
}

// changedTo gives the wanted BMC, which keeps its password only if that is to be sent.
func (b bmc) changedTo(wanted bmc, rotated bool) bmc {
	wanted.PasswordSource, wanted.PasswordDigest = b.PasswordSource, b.PasswordDigest
	switch {
	case b.onlyRecordsVersion(wanted, rotated):
		wanted.PasswordSource = fromOutside
	case wanted.PasswordVersion != b.PasswordVersion && wanted.Password != nil:
		return wanted.registering()
	}
	wanted.Password = nil
	return wanted
}

func (m host) dpuNamed(name string) (dpu, bool) {
	if i := slices.IndexFunc(m.DPUs, func(d dpu) bool { return d.Name == name }); i >= 0 {
		return m.DPUs[i], true
	}
	return dpu{}, false
}

// mayHoldOnlyCopy says that removing one of the host's BMCs from Reeve may lose its password for good.
func (m host) mayHoldOnlyCopy(of bmc) bool {
	return m.PasswordRotated && of.PasswordSource != fromConfiguration
}

func (m host) onlyCopyError(what, command string) error {
	return fmt.Errorf("the password of %s has been rotated, so Reeve may have the only copy. "+
		"Rotate to one that you know, remove it yourself, and apply again:\n\n"+
		"  reeve host rotate-password %s --password-file FILE --wait\n  %s", what, m.Name, command)
}
