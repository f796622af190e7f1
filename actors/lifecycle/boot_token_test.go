package lifecycle_test

import (
	"cmp"
	"testing"

	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// bootToken is that of the install or the wipe, whichever the host has.
func bootToken(h Host) spec.Secret {
	return cmp.Or(h.Instance.Attempt.Token, h.Wipe.Token, h.Inspection.Token)
}

func TestEachTokenReturnsToItsOwnAttempt(t *testing.T) {
	for _, c := range []struct {
		format                      Format
		instance                    string
		install, wipe, wantedStored spec.Secret
	}{
		{FormatCurrent, "i", "a", "b", "install=a wipe=b"},
		{FormatCurrent, "", "", "b", "wipe=b"},
		{FormatCurrent, "i", "", "", ""},
		{FormatFirstRelease, "i", "a", "", "a"},
		{FormatFirstRelease, "", "", "b", "b"},
	} {
		read := Host{Instance: Instance{ID: c.instance}}
		written := read
		written.Instance.Attempt.Token, written.Wipe.Token = c.install, c.wipe
		stored := written.EncodeBootTokens(c.format)
		if read.DecodeBootTokens(stored); stored != c.wantedStored || !read.SameRecord(&written) {
			t.Errorf("in format %d, %q is stored as %q, or does not come back", c.format, string(c.wantedStored), string(stored))
		}
	}
}
