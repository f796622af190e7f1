//go:build e2e

// Package compat holds the built binary against each earlier release, which it builds from the git history. What a
// release offered must still be there, what it stored must open and run to its end, and a site must survive a rolling
// upgrade from it. The tests see only the binaries, HTTP and simulated machines.
package compat
