//go:build e2e

package compat

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"example.com/reeve/e2e/rig"
)

// releases has a line for each release. Every test runs once for each.
var releases = []release{
	{version: "0.1.0", commit: "a5143b8708d80017dbc60662efa0212cb8a43630", format: 1},
}

type release struct {
	version, commit string
	// format is the newest in which it stores a host.
	format int
}

// binaries are the paths of a release and of the program under test.
type binaries struct {
	release
	released, current string
}

// building keeps parallel tests from each building the same release.
var building sync.Mutex

func forEachRelease(t *testing.T, test func(*testing.T, binaries)) {
	t.Parallel()
	current, err := rig.Binary()
	must(t, err)
	checkout, err := rig.Checkout()
	must(t, err)
	for _, r := range releases {
		t.Run(r.version, func(t *testing.T) {
			building.Lock()
			released, err := r.build(checkout)
			building.Unlock()
			must(t, err)
			test(t, binaries{release: r, released: released, current: current})
		})
	}
}

// build returns the release's binary, which it keeps in the checkout's .cache.
func (r release) build(checkout string) (string, error) {
	cache := filepath.Join(checkout, ".cache", "releases")
	binary := filepath.Join(cache, "reeve-"+r.commit)
	if _, err := os.Stat(binary); err == nil {
		return binary, nil
	}
	if err := runIn(checkout, "git", "cat-file", "-e", r.commit+"^{commit}"); err != nil {
		return "", fmt.Errorf("release %s is built from commit %s, which this checkout lacks: "+
			"run `git fetch --unshallow`, or clone the repository with its history (%w)", r.version, r.commit, err)
	}
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return "", err
	}
	source, err := os.MkdirTemp(cache, "source-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(source)
	for _, line := range [][]string{
		{"git", "-C", checkout, "archive", "--output", filepath.Join(source, "source.tar"), r.commit},
		{"tar", "-xf", "source.tar"},
		{"go", "build", "-buildvcs=false", "-o", "reeve", "./cmd/reeve"},
	} {
		if err := runIn(source, line...); err != nil {
			return "", fmt.Errorf("build release %s: %w", r.version, err)
		}
	}
	// The binary gets its name last, so that a build that is cut short leaves none.
	return binary, os.Rename(filepath.Join(source, "reeve"), binary)
}

func runIn(folder string, line ...string) error {
	cmd := exec.Command(line[0], line[1:]...)
	cmd.Dir = folder
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", strings.Join(line, " "), err, strings.TrimSpace(string(out)))
	}
	return nil
}

func TestACloneWithoutTheReleaseSaysWhatToRun(t *testing.T) {
	clone := t.TempDir()
	must(t, runIn(clone, "git", "init"))
	if _, err := releases[0].build(clone); err == nil || !strings.Contains(err.Error(), "git fetch --unshallow") {
		t.Errorf("got %v", err)
	}
}
