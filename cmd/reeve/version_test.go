package main

import (
	"os"
	"testing"
)

func TestTheReleaseHasItsDump(t *testing.T) {
	if _, err := os.Stat("../../migrations/testdata/" + release + ".backup"); err != nil {
		t.Errorf("%v: run `go test ./migrations -keep-dump %s`", err, release)
	}
}
