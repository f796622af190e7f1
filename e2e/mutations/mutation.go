package main

import (
	"bytes"
	"fmt"
)

// mutation breaks one rule, by replacing text that a source file has exactly once.
type mutation struct {
	fault, file string
	old, new    string
}

// simulation is a package whose TestSimulation must catch some mutations.
type simulation struct {
	pkg string
	// schedules is the most that it may take.
	schedules int
	// folder is where the mutations' files are.
	folder    string
	mutations []mutation
}

var simulations = []simulation{
	{"./actors/lifecycle", 50_000, "actors/lifecycle", hostMutations},
	{"./actors/rollout", 100, ".", rolloutMutations},
}

// apply gives a source with the rule broken.
func (m mutation) apply(source []byte) ([]byte, error) {
	if n := bytes.Count(source, []byte(m.old)); n != 1 {
		return nil, fmt.Errorf("%s: %s has %q %d times, and must have it once", m.fault, m.file, m.old, n)
	}
	return bytes.Replace(source, []byte(m.old), []byte(m.new), 1), nil
}
