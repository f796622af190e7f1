package actors

import (
	"strings"
	"testing"

	"example.com/reeve/actors/lifecycle"
)

func TestANameOfAnyLengthIsAtHandWhole(t *testing.T) {
	for length := range lifecycle.MaxHostNameLength {
		name := strings.Repeat("a", length) + "z"
		if got := (&mailbox{name: name, short: shorten(name)}).nameAtHand(); got != name {
			t.Errorf("%q became %q", name, got)
		}
	}
}
