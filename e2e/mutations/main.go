// Command mutations breaks Reeve's rules on purpose, one at a time in a scratch copy, and reports which of them the
// simulations alone catch. It is run from the repository's root, and fails if any is missed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

func main() {
	only := flag.String("only", "", "break only the rules whose fault contains this `text`")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *only)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "mutations:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, only string) error {
	scratch, err := os.MkdirTemp("", "reeve-mutations-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := copySource(scratch); err != nil {
		return err
	}
	var tried, missed int
	for _, sim := range simulations {
		chosen := slices.DeleteFunc(slices.Clone(sim.mutations), func(m mutation) bool {
			return !strings.Contains(m.fault, only)
		})
		if len(chosen) == 0 {
			continue
		}
		if output, err := sim.run(ctx, scratch); err != nil {
			return fmt.Errorf("%s fails with no rule broken: %w\n%s", sim.pkg, err, output)
		}
		fmt.Printf("%s, up to %d schedules\n", sim.pkg, sim.schedules)
		for _, m := range chosen {
			promise, err := sim.try(ctx, scratch, m)
			if err != nil {
				return err
			}
			if tried++; promise == "" {
				missed++
				fmt.Printf("MISSED  %s\n", m.fault)
			} else {
				fmt.Printf("caught  %s (%s)\n", m.fault, promise)
			}
		}
	}
	fmt.Printf("%d of %d caught\n", tried-missed, tried)
	switch {
	case tried == 0:
		return fmt.Errorf("no fault contains %q", only)
	case missed > 0:
		return errors.New("the simulations miss a broken rule")
	}
	return nil
}

func copySource(scratch string) error {
	for _, folder := range []string{"actors", "migrations", "persistence"} {
		if err := os.CopyFS(filepath.Join(scratch, folder), os.DirFS(folder)); err != nil {
			return err
		}
	}
	for _, file := range []string{"go.mod", "go.sum"} {
		content, err := os.ReadFile(file)
		if err == nil {
			err = os.WriteFile(filepath.Join(scratch, file), content, 0o600)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s simulation) run(ctx context.Context, scratch string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", "test", s.pkg, "-vet=off", "-count=1", "-timeout=30m", "-run=^TestSimulation$",
		"-schedules", strconv.Itoa(s.schedules))
	cmd.Dir = scratch
	return cmd.CombinedOutput()
}

// try gives the promise that the referee saw broken; it is empty if the simulation passed.
func (s simulation) try(ctx context.Context, scratch string, m mutation) (promise string, err error) {
	path := filepath.Join(scratch, s.folder, m.file)
	source, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	broken, err := m.apply(source)
	if err == nil {
		err = os.WriteFile(path, broken, 0o600)
	}
	if err != nil {
		return "", err
	}
	output, err := s.run(ctx, scratch)
	if promise = brokenPromise(output); err != nil && promise == "" {
		return "", fmt.Errorf("%s: the simulation failed, but not by its referee: %w\n%s", m.fault, err, output)
	}
	return promise, os.WriteFile(path, source, 0o600)
}

var verdict = regexp.MustCompile(`(?s)seed[ _](\d+).*?(?:promise \d is broken|broken promise): ([^\n]*)`)

// brokenPromise is empty for a failure that is not the referee's, such as a mutation that does not compile.
func brokenPromise(output []byte) string {
	if found := verdict.FindSubmatch(output); found != nil {
		return fmt.Sprintf("seed %s: %s", found[1], found[2])
	}
	return ""
}
