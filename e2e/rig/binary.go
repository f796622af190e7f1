//go:build e2e || bench

package rig

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Binary is the program under test: REEVE_TEST_BINARY, or bin/reeve of the checkout around the working folder.
func Binary() (string, error) {
	if path := os.Getenv("REEVE_TEST_BINARY"); path != "" {
		return filepath.Abs(path)
	}
	checkout, err := Checkout()
	if err != nil {
		return "", fmt.Errorf("%w, or set REEVE_TEST_BINARY", err)
	}
	path := filepath.Join(checkout, "bin", "reeve")
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%w: run `make build`", err)
	}
	return path, nil
}

// Checkout is the top folder of the checkout around the working folder.
func Checkout() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("run this inside the checkout")
}

// CleanEnvironment leaves out the developer's own REEVE_ variables, which may name a real site.
func CleanEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "REEVE_") })
}
