//go:build e2e

package compat

import (
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// patience bounds every wait. It is long, so that a slow machine fails no test.
var patience = flag.Duration("patience", 4*time.Minute, "how long to wait for anything")

// shortPauses shortens only the waits that a healthy host sits through. Deadlines keep their defaults of many minutes,
// and the lease is long, so that nothing runs out on a busy machine.
var shortPauses = map[string]string{
	"power_poll_interval": "1s", "bmc_retry_interval": "200ms", "power_down_wait": "300ms",
	"provisioning_retry_delay": "1s", "graceful_shutdown_timeout": "2s", "lease_duration": "1m",
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// await polls until check returns nil, and otherwise ends the test with its last error.
func await(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.Now().Add(*patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting: %v", err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
