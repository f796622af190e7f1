package spec_test

import (
	"testing"

	"example.com/reeve/actors/spec"
)

func TestPrintable(t *testing.T) {
	if got := spec.Printable(" a\x1b[0m\nb ééé", 13); got != "a [0m b é..." {
		t.Errorf("got %q", got)
	}
}
