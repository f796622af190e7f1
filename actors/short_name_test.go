package actors

import (
	"strings"
	"testing"

	"example.com/reeve/actors/spec"
)

func TestANameOfAnyLengthIsAtHandWhole(t *testing.T) {
	for length := range spec.MaxHostNameLength {
		name := strings.Repeat("a", length) + "z"
		if got := (&mailbox{name: name, short: shorten(name)}).nameAtHand(); got != name {
			t.Errorf("%q became %q", name, got)
		}
	}
}
