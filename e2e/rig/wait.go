//go:build e2e || bench

package rig

import (
	"context"
	"fmt"
	"testing"
	"time"
)

const (
	// waitTimeout bounds every wait whose context does not. It is long, so that a slow machine fails no test.
	waitTimeout  = 3 * time.Minute
	pollInterval = 20 * time.Millisecond
)

// Eventually ends the test unless a condition comes to hold.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if err := poll(t.Context(), what, func(context.Context) (bool, error) { return holds(), nil }); err != nil {
		t.Fatal(err)
	}
}

func poll(ctx context.Context, what string, done func(context.Context) (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, waitTimeout)
	defer cancel()
	for {
		if ok, err := done(ctx); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("wait for %s: %w", what, ctx.Err())
		case <-time.After(pollInterval):
		}
	}
}
