package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestEveryMutationStillFitsItsSource(t *testing.T) {
	for _, sim := range simulations {
		for _, m := range sim.mutations {
			source, err := os.ReadFile(filepath.Join("../..", sim.folder, m.file))
			if err == nil {
				_, err = m.apply(source)
			}
			if err != nil {
				t.Error(err)
			}
		}
	}
}

func TestOnlyABrokenPromiseIsACatch(t *testing.T) {
	for output, want := range map[string]string{
		"--- FAIL\n    a_test.go:1: seed 7: promise 2 is broken: a lock was ignored\n":       "seed 7: a lock was ignored",
		"--- FAIL: TestSimulation/seed_3 (1s)\n  a_test.go:1: broken promise: two at once\n": "seed 3: two at once",
		"./serve.go:1:2: declared and not used: attempt\nFAIL [build failed]\n":              "",
		"--- FAIL\n    a_test.go:1: seed 7: panic: nil map\n":                                "",
	} {
		if got := brokenPromise([]byte(output)); got != want {
			t.Errorf("%q gives %q, want %q", output, got, want)
		}
	}
}
